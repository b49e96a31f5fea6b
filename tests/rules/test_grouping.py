"""Requests that share a transaction end as they would have one after another."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from notifications.dispatcher import Payload, Refused, dispatch, dispatch_each
from notifications.infra import carpool
from notifications.models import AudienceChunk, Event, Recipient, Window
from notifications.pipeline import intake, submissions
from tests import factories
from tests.support.services import wait_until
from tests.support.threads import at_once
from tests.support.timeline import at

ids = st.sampled_from(["ana", "ben", "cy"])
emails = st.sampled_from(["ana@example.org", "x@example.org"])
contacts = st.one_of(
    ids,
    st.fixed_dictionaries({"id": ids}, optional={"email": emails, "name": ids}),
    st.fixed_dictionaries({"email": emails}),
)
calls = st.fixed_dictionaries(
    {
        "message": st.sampled_from(["One", "Two", "Three", None]).map(
            lambda title: Payload("comment", {"title": title})
        ),
        "to": st.lists(contacts, min_size=1, max_size=2),
        "idempotency_key": st.sampled_from(["", "", "", "a", "b"]),
        "topic": st.sampled_from([""] * 5 + ["unknown"]),
    }
)


def to(contact):
    return {"message": Payload("comment", {"title": "One"}), "to": [contact]}


def in_turn(calls):
    for call in calls:
        try:
            yield dispatch(**call)
        except Refused as refusal:
            yield refusal


def trace(send, calls):
    """All that the calls gave and left behind, without the ids that differ from run to run."""
    with transaction.atomic():
        results = list(send(calls))
        order = list(Event.objects.order_by("type", "id").values_list("id", flat=True))
        names = dict(Recipient.objects.values_list("id", "external_id"))
        seen = (
            [
                str(each) if isinstance(each, Refused) else (order.index(each[0].pk), each[1])
                for each in results
            ],
            [
                (each.data, each.recipient_count, len(each.nudges))
                for each in Event.objects.order_by("type", "id")
            ],
            [
                (order.index(each.event_id), sorted(map(names.get, each.recipient_ids)))
                for each in AudienceChunk.objects.order_by("event")
            ],
            sorted(Recipient.objects.values_list("external_id", "name", "email")),
            sorted(map(order.index, Window.objects.values_list("holder", flat=True))),
        )
        transaction.set_rollback(True)
    return seen


@pytest.fixture
def comment(ana):
    reminder = factories.make_type("reminder")
    factories.make_type().nudges.create(follow_up=reminder, after=timedelta(hours=1))


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(calls, min_size=2, max_size=7), st.booleans())
@example([to({"id": "ben", "email": "x@example.org"}), to({"email": "x@example.org"})], True)
@example([to("ben"), to({"id": "ben"})], True)
def test_together_is_the_same_as_in_turn(comment, calls, may_update):
    calls = [{**call, "update_recipients": may_update} for call in calls]
    assert trace(dispatch_each, calls) == trace(in_turn, calls)


def message(number, **fields):
    return {"type": "message", "data": {"title": f"No. {number}", "body": "Hi"}, **fields}


def test_a_bulk_call_and_its_retry_make_no_query_for_each_event(api):
    def queries(numbers):
        events = [message(n, to=[{"id": f"u{n}", "email": f"u{n}@example.org"}]) for n in numbers]
        with CaptureQueriesContext(connection) as made:
            assert api.post("events/bulk", {"events": events}).json()["refused"] == 0
        return len(made)

    queries([0])  # loads the type
    assert queries(range(1, 3)) == queries(range(3, 43))
    assert queries(range(1, 3)) == queries(range(3, 43))
    assert Event.objects.count() == 43


def test_of_requests_that_coincide_each_gets_its_own_answer(transactional_db, api, ana):
    numbers = itertools.count()

    def post():
        number = next(numbers)
        reply = api.post("events", message(number, to=["ana" if number % 3 else "nobody"]))
        return number, reply.status_code, reply.json().get("id")

    answers = [each for _ in range(3) for each in at_once(8, post)]
    assert all(status == (202 if number % 3 else 422) for number, status, _ in answers)
    stored = {str(event.pk): event.data["title"] for event in Event.objects.all()}
    assert stored == {id_: f"No. {number}" for number, _, id_ in answers if id_}


def test_a_query_does_not_find_someone_whom_a_later_call_creates(comment, ana):
    everyone = {**to(ana), "to": Recipient.objects.all()}
    first, _ = dispatch_each([everyone, to({"id": "ben"})])
    assert first.event.chunks.get().recipient_ids == [ana.pk]


def test_the_two_times_that_a_clock_shows_when_it_goes_back_stay_apart(time, ana):
    moments = [at("10-31 00:30"), at("10-31 01:30")]
    local = [each.astimezone(ZoneInfo("Europe/London")) for each in moments]
    dispatch_each({**to(ana), "send_at": each} for each in local)
    assert sorted(Event.objects.values_list("send_at", flat=True)) == moments


@pytest.fixture
def coincide(transactional_db, tenant, monkeypatch):
    """Dispatches calls from a thread each, so that they reach the carpool in this order."""
    monkeypatch.setattr(carpool, "PATIENCE", 20)
    pool = submissions._carpool(tenant.pk)

    def send(call):
        try:
            return dispatch(**call)
        finally:
            connection.close()

    def start(*calls):
        sent = []

        def have_arrived():
            boarded = len(pool._boarding[0]) if pool._boarding else 0
            return boarded + sum(each.done() for each in sent) == len(sent)

        with pool._road:
            for call in calls:
                sent.append(threads.submit(send, call))
                wait_until(have_arrived)
        return sent

    with ThreadPoolExecutor(8) as threads:
        yield start


def test_an_error_in_one_request_fails_none_that_came_with_it(coincide, ana, monkeypatch):
    factories.make_type(is_mandatory=True)  # a caller's retry of one that was stored would repeat
    rehearse = intake.rehearse
    monkeypatch.setattr(
        intake, "rehearse", lambda plan, own: 1 / 0 if plan.event.entity else rehearse(plan, own)
    )
    renamed = to({"id": "ana", "name": "Anna"})  # which starts a second group
    sent = coincide(to(ana), renamed, {**to(ana), "entity": "faulty"})
    assert [repr(each.exception()) for each in sent[:2]] == ["None", "None"]
    assert isinstance(sent[2].exception(), ZeroDivisionError)
    assert set(Event.objects.all()) == {each.result().event for each in sent[:2]}


@pytest.mark.postgres
def test_an_urgent_request_does_not_wait_for_a_lock_that_another_needs(coincide, ana):
    factories.make_type()
    factories.make_type("alarm", is_urgent=True)
    ben = factories.RecipientFactory()
    alarm = {"message": Payload("alarm", {"title": "Now"}), "to": ben}
    with transaction.atomic():
        Recipient.objects.filter(pk=ana.pk).update(name="Locked")
        blocked, urgent = coincide(to({"id": "ana", "name": "Anna"}), alarm)
        assert not urgent.result(timeout=3).duplicate
        assert not blocked.done()
    assert not blocked.result().duplicate
