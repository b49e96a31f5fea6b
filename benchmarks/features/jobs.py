"""The features that Python code, a task or a command starts. No worker runs beside them."""

import sys
from contextlib import contextmanager
from datetime import UTC, date, datetime, time

import time_machine
from django.core.management import call_command
from django.utils import timezone

from alerts import calendar
from alerts.models import DailyPrice, Instrument
from benchmarks import rig
from benchmarks.features import FEATURES, seeds
from benchmarks.features.seeds import DAY
from benchmarks.features.stopwatch import time_feature
from benchmarks.inside import DATA, EVERYONE
from competitions import tasks as competitions
from competitions.models import Entry
from config.worker import collect_garbage_rarely
from learning import tasks as learning
from learning.days import monday_of
from notifications import dispatcher
from notifications.models import AudienceChunk, DeliveryRecord, Event, Notification, Tenant
from notifications.pipeline import holds
from notifications.tasks import sending
from portfolios import tasks as portfolios
from portfolios.models import Portfolio
from tenders import tasks as tenders
from tenders.models import TenderMatch


def run(sizes):
    # A Monday evening in all of the people's zones, when every job has something to send.
    evening = datetime.combine(monday_of(timezone.now().date()) + 7 * DAY, time(21, 30), UTC)
    seconds = {}
    with time_machine.travel(evening):
        for name, size in sizes.items():
            if FEATURES[name].interface == "task":
                collect_garbage_rarely()
            seconds[name] = time_feature(sys.modules[__name__], name, size)
    return seconds


@contextmanager
def accepting(size, *type_keys):
    """Checks that a message of these types comes to wait for each person."""
    yield
    chunks = AudienceChunk.objects.filter(event__type__key__in=type_keys)
    reached = [id_ for ids in chunks.values_list("recipient_ids", flat=True) for id_ in ids]
    assert sorted(reached) == seeds.people(size), len(reached)
    AudienceChunk.objects.all().only("id").delete()


def dispatch_many(size, timed):
    messages = [
        dispatcher.Personal(
            dispatcher.Payload("message", {**DATA, "title": f"Invoice {person.pk}"}),
            person,
            key="invoice",
        )
        for person in EVERYONE.only("tenant")[:size]
    ]
    with accepting(size, "message"), timed():
        dispatcher.dispatch_many(messages)


def cancel(size, timed):
    now = timezone.now()
    waiting = {"lane": holds.lane_of(Tenant.default().pk), "due_at": now + DAY}
    [id_] = seeds.messages([seeds.people(size)], now, {"in_inbox": True}, waiting)
    with timed():
        assert dispatcher.cancel(Event.objects.get(pk=id_)).deliveries == size


def price_import(size, timed):
    """A hundred trading days of each ticker."""
    days = [day for n in range(200) if calendar.is_trading_day(day := date(2025, 1, 2) + n * DAY)]
    rows = (f"P{n // 100},{days[n % 100]},{50 + n % 7}.25,{1000 + n}" for n in range(size))
    with rig.folder() as folder:
        (path := folder / "prices.csv").write_text("\n".join(["ticker,date,close,volume", *rows]))
        with timed():
            call_command("import_prices", path)
    imported = Instrument.objects.filter(ticker__regex=r"^P\d+$")
    assert DailyPrice.objects.filter(instrument__in=imported).count() == size
    imported.delete()  # or the portfolios would hold them


def portfolio_summaries(size, timed):
    close = seeds.portfolios(seeds.people(size))
    with time_machine.travel(close + DAY / 24), accepting(size, "portfolio_summary"), timed():
        portfolios.send_summaries()


def competition_results(size, timed):
    now = timezone.now()
    cup = Tenant.default().competitions.create(
        name="Cup", status="running", starts_at=now - 7 * DAY, ends_at=now
    )
    seeds.portfolios(ids := seeds.people(size))
    newest = Portfolio.objects.order_by("-id").values_list("recipient", "id")[: len(ids)]
    seeds.insert(Entry, ["recipient", "portfolio"], newest, competition=cup.pk, value=0, rank=1)
    with accepting(size, "competition_update"), timed():
        competitions.advance_competitions()


def learning_reminders(size, timed):
    seeds.learners(seeds.people(size), timezone.now().date() - DAY)
    with accepting(size, "learning_reminder", "learning_streak_alert"), timed():
        learning.send_reminders()


def learning_summaries(size, timed):
    seeds.learners(seeds.people(size), timezone.now().date() - DAY)
    seeds.lessons(seeds.people(size), timezone.now() - 2 * DAY)
    with accepting(size, "learning_summary"), timed():
        learning.send_summaries()


def tender_digests(size, timed):
    seeds.tender_matches(seeds.people(size), timezone.now() - DAY)
    with accepting(size, "tender_digest"), timed():
        tenders.send_digests()
    assert not TenderMatch.objects.filter(notified_at=None).exists()


def retention(size, timed):
    """Half leave the inbox, and half left it long ago and go. A tenth have their own event."""
    ids, then = seeds.people(size), timezone.now() - 100 * DAY

    def audiences(some):
        return [some[len(some) // 10 :], *([id_] for id_ in some[: len(some) // 10])]

    read = seeds.sent_messages(audiences(ids[::2]), then, in_inbox=True, read_at=then)
    seeds.sent_messages(audiences(ids[1::2]), then, deleted_at=then)
    with timed():
        source = "from notifications.features import retention; retention.run()"
        call_command("shell", command=source, no_imports=True)
    assert set(Event.objects.filter(created_at=then).values_list("id", flat=True)) == set(read)
    left = Notification.objects.filter(created_at=then, in_inbox=False)
    assert left.count() == DeliveryRecord.objects.filter(created_at=then).count() == len(ids[::2])


def digests(size, timed):
    """Two emails wait for each person's daily digest."""
    ids, now = seeds.people(size), timezone.now()
    seeds.choose(ids, {"digest": "daily"})
    lane = holds.lane_of(Tenant.default().pk)
    held = {"lane": lane, "reason": "digest", "ready_at": now - DAY, "due_at": now}
    seeds.messages([ids, ids], now - DAY, {"in_inbox": True}, held)
    with timed():
        sending.release_held()
    queued = DeliveryRecord.objects.filter(event=None, due_at__isnull=False).exclude(lane=lane)
    assert sorted(queued.values_list("recipient", flat=True)) == ids
    assert DeliveryRecord.objects.filter(merged_into__isnull=False).count() == 2 * size
