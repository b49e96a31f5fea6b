"""Fan-out and release, when their work kills the process that does it."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from notifications import dispatcher
from notifications.features import dead_letters, outcomes
from notifications.models import AudienceChunk, DeliveryRecord, Recipient, conditions
from notifications.pipeline import people
from tests.factories import RecipientFactory, TenantFactory, make_type, many_recipients
from tests.support.timeline import choose
from tests.support.work import drain, fan_out, inbox, outcome


class Killed(BaseException):
    """Nothing catches it, and its transaction is rolled back."""


def kill(*args):
    raise Killed


def restart_for(time, seconds):
    """Starts a worker every five seconds. Returns how many of them were killed."""
    deaths = 0
    for _ in range(seconds // 5):
        time.clock.shift(timedelta(seconds=5))
        try:
            drain()
        except Killed:
            deaths += 1
    return deaths


@pytest.fixture
def fatal_type(time, monkeypatch):
    monkeypatch.setitem(conditions.registered, "fatal", kill)
    make_type("bill", condition="fatal")


@pytest.fixture
def cursed(monkeypatch):
    """Loading anyone whose id is in this dict raises what it gives."""
    errors, load = {}, people.load

    def load_or_fail(ids):
        for id_ in errors.keys() & set(ids):
            raise errors[id_]
        return load(ids)

    monkeypatch.setattr(people, "load", load_or_fail)
    return errors


def test_a_chunk_that_kills_workers_ends_with_an_outcome_and_blocks_nothing(time, fatal_type, ana):
    time.accept(ana, "Before")
    event = time.accept(ana, "Bill", "bill")
    time.accept(ana, "After")
    assert restart_for(time, 45) == 2
    assert {item["title"] for item in inbox(ana)} == {"Before", "After"}
    assert restart_for(time, 300) == 3
    assert outcome(event, ana, "in_app") == outcome(event, ana, "email") == ("skipped", "crashed")
    assert outcomes.progress(event) == "done"

    conditions.registered["fatal"] = lambda asked: asked
    dispatcher.resend(event)
    drain()
    assert inbox(ana)[-1]["title"] == "Bill"


def test_only_the_fatal_chunk_of_a_large_audience_is_given_up(time, fatal_type, monkeypatch):
    monkeypatch.setattr("notifications.infra.db.chunk_size", lambda: 50)
    everyone = many_recipients(150)
    conditions.registered["fatal"] = lambda asked: [
        kill() if each.recipient_id == everyone[75].pk else each for each in asked
    ]
    event = time.accept(everyone, type="bill")
    assert restart_for(time, 300) == 6
    assert outcomes.counts(event)["in_app"] == {"sent": 100, "skipped": 50}


def test_a_chunk_that_cannot_even_be_given_up_is_tried_ever_more_rarely(time, cursed, ana):
    event = time.accept(ana)
    cursed[ana.pk] = Killed
    assert restart_for(time, 1200) == 11
    cursed.clear()
    time.wait(hours=1)
    assert outcome(event, ana, "in_app") == ("skipped", "crashed")


def test_waiting_or_raising_is_not_counted_as_a_crash(time, fatal_type, ana):
    conditions.registered["fatal"] = lambda asked: 1 / 0
    raising, paused = time.accept(ana, type="bill"), time.accept(ana)
    paused.is_paused = True
    paused.save()
    assert restart_for(time, 300) == 0
    assert raising.chunks.get().failures > 5
    assert set(AudienceChunk.objects.values_list("crashes", "stop")) == {(0, "")}


def test_a_chunk_that_is_taken_on_time_is_not_marked(time, ana):
    time.accept(ana)
    with CaptureQueriesContext(connection) as queries:
        fan_out()
    assert inbox(ana)
    assert not [q for q in queries if q["sql"].startswith('UPDATE "notifications_audiencechunk"')]


@pytest.mark.parametrize(("error", "deaths"), [(Killed, 5), (ValueError, 0)])
def test_held_messages_that_cannot_be_released_end_dead_and_spoil_no_other_digest(
    time, cursed, smtp, ana, error, deaths
):
    others = [RecipientFactory(), RecipientFactory()]
    for person in Recipient.objects.all():
        choose(person, digest="daily")
    event, _ = (time.send([ana, *others], title) for title in ("One", "Two"))
    cursed[ana.pk] = error
    time.clock.shift(timedelta(days=1))
    assert restart_for(time, 300) == deaths
    assert sorted(mail.to for mail in smtp.received) == sorted(each.email for each in others)
    assert outcome(event, ana, "email") == ("dead", "crashed")

    cursed.clear()
    assert dead_letters.retry(DeliveryRecord.objects.all()) == 2
    drain()
    assert [mail.to for mail in smtp.received[2:]] == [ana.email]


def test_someone_with_a_message_from_a_crash_behind_a_newer_one_gets_both(time, cursed, smtp, ana):
    make_type("late", per_channel={"email": {"delay": timedelta(seconds=60)}})
    time.send(ana, "One", "late")
    time.wait(seconds=10)
    time.send(ana, "Two", "late")
    cursed[ana.pk] = Killed
    time.clock.shift(timedelta(seconds=50))
    assert restart_for(time, 5) == 1

    cursed.clear()
    time.clock.shift(timedelta(minutes=5))  # the worker stays down until both are due
    restart_for(time, 60)
    assert sorted(mail.subject for mail in smtp.received) == ["One", "Two"]


def test_one_tenants_release_that_raises_delays_no_other(time, cursed, smtp, ana):
    stranger = RecipientFactory(tenant=TenantFactory())
    for person in (ana, stranger):
        choose(person, digest="daily")
        time.send(person, type="message", data={"body": "Hi"}, tenant=person.tenant)
    cursed[ana.pk] = ValueError
    time.clock.shift(timedelta(days=1))
    drain()
    assert [mail.to for mail in smtp.received] == [stranger.email]
