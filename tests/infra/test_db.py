"""Each of these runs on SQLite, and again on PostgreSQL."""

import threading
import uuid
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from notifications.features import defaults
from notifications.infra import db as database
from notifications.infra.db.sqlite.base import FirstComeLock
from notifications.models import AudienceChunk, Notification, Recipient, Window
from tests.factories import many_recipients
from tests.support.services import wait_until
from tests.support.threads import at_once
from tests.support.work import accept, drain

text = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=20)
text |= st.sampled_from(["null", "007", "1e3", "true", "[1]", '"', "%s", "\\", "{a,b}", "NULL"])
documents = st.dictionaries(text, text | st.integers(-(2**62), 2**62) | st.booleans(), max_size=3)
cursors = st.builds(database.Cursor, st.integers(0, 9), st.frozensets(st.integers(0, 9)))


@pytest.fixture
def event(ana):
    return accept(ana)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(text, documents, st.booleans()), min_size=1, max_size=4))
def test_rows_come_back_as_they_were_written(tenant, values):
    names = ["name", "attributes", "is_active"]
    rows = [(uuid.uuid4().hex, *each) for each in values]
    same = {"tenant": tenant.pk}
    ids = database.insert_rows(Recipient, ["external_id", *names], rows, same=same, returning="id")
    stored = Recipient.objects.filter(id__among=ids).order_by("id")
    assert list(stored.values_list(*names)) == values
    assert stored.filter(name__among=[name for name, *_ in values]).count() == len(values)

    swapped = [(id_, *each) for id_, each in zip(sorted(ids), values[::-1], strict=True)]
    database.update_rows(Recipient, names, swapped)
    assert list(stored.values_list(*names)) == values[::-1]


def test_times_uuids_and_nulls_are_stored_as_the_orm_stores_them(db):
    moment, holder = datetime(2027, 3, 1, 9, tzinfo=UTC), uuid.uuid4()
    rows = [("a", holder, moment), ("b", holder, None)]
    database.insert_rows(Window, ["key", "holder", "expires_at"], rows, same={"taken_at": moment})
    assert Window.objects.get(holder=holder, expires_at=moment, taken_at=moment).key == "a"
    assert Window.objects.get(expires_at=None).key == "b"


def test_an_update_reports_only_the_rows_that_met_its_condition(db):
    on, off = many_recipients(1)[0], many_recipients(1, is_active=False)[0]
    rows = [(on.pk, "New"), (off.pk, "New")]
    met = database.update_rows(Recipient, ["name"], rows, where={"is_active": True})
    assert met == [on.pk] == [each.pk for each in Recipient.objects.filter(name="New")]


def test_among_takes_no_values_and_more_than_a_statement_has_parameters(ana):
    assert not Recipient.objects.filter(id__among=[]).exists()
    assert Recipient.objects.exclude(id__among=[]).get() == ana
    assert Recipient.objects.get(id__among=range(ana.pk, ana.pk + 70_000)) == ana


def test_a_queryset_is_frozen_into_full_chunks_in_order(event):
    many_recipients(database.chunk_size())
    event.chunks.all().delete()
    same = {"event": event.pk, "queue": "bulk", "due_at": timezone.now()}
    for source in (Recipient.objects.all(), Recipient.objects.none()):
        database.insert_id_lists(
            AudienceChunk, source, list_field="recipient_ids", size_field="size", same=same
        )
    first, second = event.chunks.order_by("id")
    assert (first.size, second.size) == (database.chunk_size(), 1)
    everyone = sorted(Recipient.objects.values_list("id", flat=True))
    assert first.recipient_ids + second.recipient_ids == everyone


def test_due_groups_are_those_with_a_row_due(event):
    now = timezone.now()
    event.chunks.all().delete()
    for queue, minutes in [("a", 5), ("b", 5), ("b", -5), ("c", 1), ("d", 0)]:
        event.chunks.create(queue=queue, size=0, due_at=now + timedelta(minutes=minutes))
    assert database.due_groups(AudienceChunk, "queue", now) == ["b", "d"]


def test_a_named_lock_loses_no_update(transactional_db, ana):
    @transaction.atomic
    def append():
        database.lock(["name"])
        Recipient.objects.update(name=Recipient.objects.get().name + "!")

    at_once(10, append)
    assert Recipient.objects.get().name == "Ana" + "!" * 10


@given(cursors, cursors, st.integers(0, 10))
def test_the_earliest_cursor_covers_what_both_do(one, other, change):
    both = database.Cursor.parse(str(database.Cursor.earliest([one, other])))
    assert both.covers(change) == (one.covers(change) and other.covers(change))


def test_a_cursor_does_not_cover_a_change_that_commits_after_it(transactional_db):
    with transaction.atomic():
        before = database.change_id()
    with transaction.atomic():
        late = database.change_id()
        if connection.vendor == "postgresql":
            at_once(1, transaction.atomic(database.change_id))  # a later one, which commits first
        [cursor] = at_once(1, database.current_cursor)
    assert cursor.covers(before)
    assert not cursor.covers(late)
    assert database.current_cursor().covers(late)


@pytest.mark.postgres
def test_migrating_a_restored_database_adopts_the_other_servers_change_ids(transactional_db, event):
    drain()
    Notification.objects.update(change_id=10**12)
    defaults.install()
    assert database.current_cursor().covers(Notification.objects.get().change_id)


def test_writers_are_served_in_the_order_they_came_and_one_that_gives_up_blocks_nobody():
    lock, served = FirstComeLock(), []

    def write(name):
        lock.acquire(name, 10)
        served.append(name)
        lock.release(name)

    lock.acquire("first", 1)
    with pytest.raises(OperationalError, match="locked"):
        lock.acquire("impatient", 0)
    threads = [threading.Thread(target=write, args=[number]) for number in range(5)]
    for number, thread in enumerate(threads):
        thread.start()
        wait_until(lambda number=number: number in lock._line)
    lock.release("first")
    for thread in threads:
        thread.join()
    assert served == [0, 1, 2, 3, 4]


def test_a_failed_write_does_not_keep_the_next_writer_waiting(transactional_db, ana):
    with pytest.raises(Exception, match=r"(?i)unique"):
        Recipient.objects.create(tenant=ana.tenant, external_id="ana")
    assert at_once(1, lambda: Recipient.objects.update(name="Next")) == [1]


def test_a_time_comes_back_as_the_same_moment_in_utc(ana):
    moment = datetime(2027, 7, 1, 9, 30, 0, 123456, ZoneInfo("Asia/Kathmandu"))
    type(ana).objects.update(created_at=moment)
    ana.refresh_from_db()
    assert (ana.created_at, ana.created_at.tzinfo) == (moment, UTC)
