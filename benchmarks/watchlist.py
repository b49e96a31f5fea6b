"""A watchlist tick, from a list of prices to its commit, beside a loop over people."""

import random
import time
from collections import defaultdict
from decimal import Decimal
from statistics import median

from django.db import connection, transaction
from django.utils import timezone

from alerts import calendar
from alerts.market import quotes
from alerts.models import Instrument, MoveAlert, Quote, WatchlistEntry
from alerts.models.prices import percentage, stamp_of
from alerts.notification_types import WatchlistMove10
from alerts.triggers import moves
from alerts.triggers.sending import Person
from benchmarks import inside
from config.worker import collect_garbage_rarely
from notifications import dispatcher, models
from notifications.infra import db

TICKERS, WATCHED, TICKS = 2000, 20, 3
CLOSE = Decimal(100)

dice = random.Random(1)
tickers = [f"T{number}" for number in range(TICKERS)]


def seed(size):
    tenant = models.Tenant.default()
    people = models.Recipient.objects.bulk_create(
        models.Recipient(tenant=tenant, external_id=f"u{number}") for number in range(size)
    )
    choices = {"categories": {"watchlist_price_alert_10": {"enabled": False}}}
    models.Preference.objects.bulk_create(
        models.Preference(recipient=each, choices=choices) for each in people[::5]
    )
    ids = sorted(Instrument.ids(tickers).values())
    rows = [(each.pk, id_) for each in people for id_ in dice.sample(ids, WATCHED)]
    db.insert_rows(WatchlistEntry, ["recipient", "instrument"], rows)
    collect_garbage_rarely()


def prices(moved):
    """Every price changes. `moved` gives those that change by more than 1%, in percent."""
    changes = {ticker: Decimal(dice.randint(-99, 99)) / 100 for ticker in tickers} | moved
    return {ticker: CLOSE + change for ticker, change in changes.items()}


def ticks(priced):
    return [quotes.Tick(name, price, timezone.now(), CLOSE, 1000) for name, price in priced.items()]


def ours(tick):
    quotes.record(tick)


def query_each():
    for person in map(Person._make, models.Recipient.objects.values_list("id", "tenant")):
        entries = WatchlistEntry.objects.filter(recipient=person.id)
        yield person, entries.values_list("instrument", flat=True)


def query_once():
    watched = defaultdict(list)
    entries = WatchlistEntry.objects.values_list("recipient", "recipient__tenant", "instrument")
    for recipient_id, tenant_id, instrument_id in entries:
        watched[recipient_id, tenant_id].append(instrument_id)
    return ((Person(*person), ids) for person, ids in watched.items())


@transaction.atomic
def theirs(tick, watchlists=query_each):
    """Only the walk differs: each move is worked out once, and all reads and writes are bulk."""
    day, ids = calendar.trading_day(timezone.now()), Instrument.ids(tickers)
    db.insert_rows(
        Quote,
        ["instrument", "price", "stamp"],
        [(ids[each.ticker], each.price, stamp_of(each.quoted_at)) for each in tick],
        same={"day": day, "is_live": True, "is_checked": True, "price_before": CLOSE, "band": 0},
        on_conflict="ON CONFLICT (instrument_id) DO UPDATE "
        "SET price = excluded.price, stamp = excluded.stamp",
    )
    moved = {
        ids[each.ticker]: moves.Move(ids[each.ticker], each.ticker, change)
        for each in tick
        if abs(change := percentage(each.price - CLOSE, CLOSE)) >= moves.SMALL
    }
    told = set(
        MoveAlert.objects.filter(day=day).values_list("recipient", "instrument", "threshold")
    )
    found = [
        (person, moved[id_]) for person, watched in watchlists() for id_ in watched if id_ in moved
    ]
    asked = {person.id for person, move in found if abs(move.change) >= moves.LARGE}
    want_large, lists = dispatcher.wanted_by(WatchlistMove10, asked), defaultdict(list)
    for person, move in found:
        is_large = abs(move.change) >= moves.LARGE and person.id in want_large
        threshold = moves.LARGE if is_large else moves.SMALL
        if (person.id, move.instrument_id, threshold) not in told:
            lists[person, threshold].append(move)
    moves.tell(lists, day)


def theirs_in_one_query(tick):
    theirs(tick, query_once)


def measure(side, priced):
    """The seconds, and the alerts that were found. Each side starts from the same calm market."""
    for model in (MoveAlert, models.AudienceChunk, models.Window):
        model.objects.all().delete()
    quotes.record(ticks(prices({})))
    connection.cursor().execute("VACUUM ANALYZE")
    tick, started = ticks(priced), time.perf_counter()
    side(tick)
    seconds = time.perf_counter() - started
    return seconds, set(MoveAlert.objects.values_list("recipient", "instrument", "threshold"))


def quiet_tick(people, loop):
    """Seconds, when one ticker in 400 crosses a threshold. `loop` names the other side."""
    seed(people)
    pairs = []
    for _ in range(TICKS + 1):  # the first warms both sides up
        movers = dice.sample(tickers, TICKERS // 400)
        priced = prices(dict(zip(movers, [-11, 4, -3, 5, 3], strict=True)))
        (ours_took, found), (theirs_took, same) = (
            measure(s, priced) for s in (ours, globals()[loop])
        )
        assert found == same != set()
        pairs.append((ours_took, theirs_took))
    return [median(side) for side in zip(*pairs[1:], strict=True)]


def crash_day(people):
    """Seconds up to the last inbox item, when every ticker crosses."""

    def to_the_inbox(tick):
        ours(tick)
        while inside.is_busy():
            time.sleep(0.02)

    seed(people)
    priced = prices({ticker: -Decimal(dice.randint(300, 1900)) / 100 for ticker in tickers})
    seconds, alerts = measure(to_the_inbox, priced)
    notifications = {(recipient, threshold) for recipient, _, threshold in alerts}
    assert len(alerts) == people * WATCHED
    assert models.Notification.objects.filter(in_inbox=True).count() == len(notifications)
    return seconds
