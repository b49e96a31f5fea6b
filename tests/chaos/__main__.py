import argparse
import math
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

from tests.chaos import faults
from tests.chaos.ledger import Doubt, judge, nearest
from tests.chaos.stage import Stage
from tests.support.services import wait_until

MOST_NAMED = 5000
SMALL_EVENTS = 10
PATIENCE = 180  # seconds without any progress, after which what still waits counts as lost


def audiences(people, random):
    """Everyone once: a few small events, and the rest in large ones."""
    rest = random.sample(people, len(people))
    sizes = [random.randint(1, 8) for _ in range(SMALL_EVENTS)]
    while rest:
        size = sizes.pop() if sizes else MOST_NAMED
        yield rest[:size]
        rest = rest[size:]


def play(stage, script, people, random):
    """Sends to everyone during each fault. Returns the events, and the spans of doubt."""
    events, doubts = {}, []
    for fault in script:
        batch = {f"e{len(events) + n}": to for n, to in enumerate(audiences(people, random))}
        events |= batch
        # The large events go first, so that small ones are still being posted at the fault.
        before, share = stage.arrived, random.uniform(0.05, 0.3)
        with ThreadPoolExecutor(1) as caller:
            calls = [caller.submit(post, stage, *each) for each in reversed(batch.items())]
            under_way = before + share * len(people) * len(stage.fakes)
            wait_until(lambda least=under_way: stage.arrived >= least, PATIENCE)
            name = fault.__name__.replace("_", " ")
            print(f"{stage.arrived:>9,} arrived: {name}", flush=True)
            doubts += [Doubt(name, *span) for span in fault(stage, random)]
        for call in calls:
            call.result()
        settle(stage)
    return events, doubts


def post(stage, title, to):
    stage.send(title, to)
    time.sleep(0.1)


def settle(stage):
    """Waits while work is left and the count of it still moves."""
    waiting = (
        "SELECT (SELECT count(*) FROM notifications_deliveryrecord WHERE due_at IS NOT NULL),"
        " (SELECT count(*) FROM notifications_audiencechunk)"
    )
    last, moved_at = None, time.monotonic()
    while any(left := stage.tocsin.query(waiting)[0]) and time.monotonic() - moved_at < PATIENCE:
        if left != last:
            last, moved_at = left, time.monotonic()
        time.sleep(0.5)


def report(stage, events, doubts, grace):
    """Prints the counts, and returns whether every promise was kept."""
    items = sum(map(len, events.values()))
    expected = {(c, id_, title) for title, to in events.items() for id_ in to for c in stage.fakes}
    wrong, excused, strays = judge(expected, stage.arrivals, doubts, grace)
    late = [copies for copies in judge(expected, stage.arrivals, doubts)[2] if copies not in strays]
    [(stored, distinct)] = stage.tocsin.query(
        "SELECT sum(n), count(*) FROM (SELECT count(*) AS n FROM notifications_notification"
        " WHERE in_inbox GROUP BY event_id, recipient_id) AS items"
    )
    [(accepted,)] = stage.tocsin.query("SELECT count(*) FROM notifications_event")
    [(unsent,)] = stage.tocsin.query(
        "SELECT count(*) FROM notifications_deliveryrecord WHERE status <> 'sent'"
    )
    wrong["events lost or doubled"] = abs(accepted - len(events))
    wrong["inbox items missing"] = abs(items - distinct)
    wrong["second inbox items"] = int(stored) - distinct
    wrong["not recorded as sent"] = unsent
    # This holds however slow the machine is.
    setbacks, copies = stage.setbacks(), Counter(each.message for each in stage.arrivals)
    wrong["repeats with no lapsed lease or failed attempt"] = sum(
        max(count - 1 - len(setbacks[message]), 0) for message, count in copies.items()
    )
    counts = {"events": len(events), "inbox items": items, "deliveries": len(expected)}
    counts |= {f"arrived by {name}": len(fake.received) for name, fake in stage.fakes.items()}
    counts |= {f"repeats after: {fault}": count for fault, count in excused.items()}
    worst = max((-nearest(copies[0], doubts)[0] for copies in late), default=0)
    counts[f"of those only by the grace of {grace} s, using {worst:.2f} s at most"] = len(late)
    print()
    for name, count in (counts | wrong).items():
        print(f"{count:>9,} {name}")
    strays.sort(key=lambda copies: -abs(nearest(copies[0], doubts)[0]))
    for copies in strays[:20]:
        places = ("{:+.3f} s from '{}'".format(*nearest(each, doubts)) for each in copies)
        print(*copies[0].message, "arrived", ", then ".join(places), setbacks[copies[0].message])
    return not any(wrong.values())


def main():
    parser = argparse.ArgumentParser(prog="make chaos ARGS=")
    parser.add_argument("--deliveries", type=int, default=100_000, help="besides inbox items")
    parser.add_argument("--seed", type=int, default=Random().randrange(10**6))
    parser.add_argument("--embedded", action="store_true", help="needs no PostgreSQL or Redis")
    parser.add_argument(
        "--grace",
        type=float,
        default=0.5,
        help="seconds that a busy machine may add to the promised 250 ms for storing a result",
    )
    parser.add_argument(
        "--faults", nargs="+", choices=faults.BY_NAME, metavar="NAME", help="only these"
    )
    options = parser.parse_args()

    random, stage = Random(options.seed), Stage(options.embedded)
    script = faults.EMBEDDED if options.embedded else faults.PRODUCTION
    script = [faults.BY_NAME[name] for name in options.faults or ()] or script
    count = math.ceil(options.deliveries / len(script) / len(stage.fakes))
    folder = Path(tempfile.mkdtemp(prefix="chaos-"))
    print(f"Seed {options.seed}. The logs are in {folder}, which is kept on failure.", flush=True)
    with stage.running(folder, count):
        people = [f"u{number}" for number in range(count)]
        events, doubts = play(stage, random.sample(script, len(script)), people, random)
        passed = report(stage, events, doubts, options.grace)
    if not passed:
        sys.exit("\nA promise was broken.")
    shutil.rmtree(folder)
    print("\nEvery promise was kept.")


if __name__ == "__main__":
    main()
