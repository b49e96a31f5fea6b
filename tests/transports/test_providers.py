"""Failover, the breaker, rate limits, and keeping one sick thing from delaying another."""

import threading
import time
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import connection

from notifications import dispatcher
from notifications.infra.wake import stopping
from notifications.models import DeliveryRecord, Priority, Provider, Recipient
from notifications.pipeline import delivery, outlet, providers, rates, sweep
from notifications.types import Payload
from tests import factories
from tests.fakes.http import FakeHttp
from tests.fakes.smtp import FakeSmtp
from tests.support.services import wait_until
from tests.support.threads import at_once
from tests.support.work import accept, drain, fan_out, inbox


def statuses(**where):
    return set(DeliveryRecord.objects.filter(**where).values_list("status", flat=True))


@contextmanager
def workers(*fakes):
    """A thread for each lane that is due. Leaving cuts off the fakes that hang."""

    def work(lane):
        try:
            delivery.drain(lane)
        finally:
            connection.close()

    threads = [threading.Thread(target=work, args=[lane]) for lane in sweep.due_lanes()]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for fake in fakes:
            fake.stop()
        for thread in threads:
            thread.join()
        stopping.clear()


@pytest.fixture
def second(smtp):
    with FakeSmtp() as fake:
        factories.smtp_provider(fake, name="Second", priority=200)
        yield fake


def test_the_second_provider_delivers_until_the_first_is_back(smtp, second, tenant, clock):
    people = factories.many_recipients(30)
    smtp.stop()
    accept(people)
    drain()
    assert (len(second.received), statuses()) == (30, {"sent"})
    assert [each.state for each in providers.health([tenant.pk])] == ["down", "up"]

    smtp.start()
    clock.shift(timedelta(minutes=1))
    accept(people[0], "A probe")
    drain()
    accept(people, "Afterwards")
    drain()
    assert (len(smtp.received), len(second.received)) == (31, 30)
    assert [each.state for each in providers.health([tenant.pk])] == ["up", "up"]


def test_a_probe_that_fails_goes_on_to_the_second_provider_at_once(smtp, second, ana, clock):
    smtp.stop()
    for title in ("One", "Two"):
        accept(ana, title)
        drain()
        clock.shift(timedelta(minutes=1))
    assert [mail.subject for mail in second.received] == ["One", "Two"]


def test_a_message_that_failed_at_one_provider_is_retried_at_the_next(smtp, second, ana, clock):
    smtp.refuse("550 5.7.1 Sender not verified", "sender")
    accept(ana)
    drain()
    assert not Provider.objects.filter(down_since__isnull=False)  # others' senders may be fine
    clock.shift(timedelta(minutes=1))
    drain()
    assert len(second.received) == 1


def test_a_tenant_with_its_own_provider_never_fails_over_to_a_shared_one(smtp, tenant, ana):
    with FakeSmtp() as own:
        factories.smtp_provider(own, tenant=tenant)
    accept(ana)
    drain()
    assert (smtp.received, statuses()) == ([], {"pending"})


@pytest.mark.parametrize(("priority", "status"), [(1, "sent"), (200, "pending")])
def test_a_sandbox_sends_nothing_and_is_never_a_second_choice(smtp, ana, priority, status):
    Provider.objects.create(channel="email", kind="sandbox", name="Sandbox", priority=priority)
    smtp.refuse("421 Closing", "greeting")
    accept(ana)
    drain()
    assert (smtp.received, statuses()) == ([], {status})


def test_a_provider_that_is_down_gets_only_probes_from_any_worker(smtp, clock):
    smtp.refuse("421 Closing", "greeting")
    accept(factories.many_recipients(200))
    drain()
    assert smtp.sessions_opened <= 10
    outlet._outlets.clear()  # as in another process
    before = smtp.sessions_opened
    accept(factories.many_recipients(20), "More")
    drain()
    assert smtp.sessions_opened == before

    clock.shift(timedelta(minutes=30))
    drain()
    assert 0 < smtp.sessions_opened - before <= outlet.STRIKES
    due = sorted(DeliveryRecord.objects.values_list("due_at", flat=True))
    assert due[-1] - due[0] > timedelta(minutes=2)  # so the backlog will not return at once
    smtp.recover()
    clock.shift(timedelta(minutes=10))
    drain()
    assert (len(smtp.received), statuses()) == (220, {"sent"})


def test_an_urgent_message_is_tried_even_while_the_queue_is_held(smtp, ana, clock):
    smtp.refuse("421 Closing", "greeting", times=1)
    accept(ana)
    drain()
    factories.make_type("code", ["email"], is_urgent=True)
    dispatcher.dispatch(Payload("code", {"title": "Urgent"}), to=ana)
    drain()
    assert [mail.subject for mail in smtp.received] == ["Urgent"]
    assert Provider.objects.get().down_since is None


def test_an_hour_of_internal_errors_is_an_outage_and_kills_nothing(fcm, clock):
    fcm.refuse(500)
    accept([factories.DeviceFactory().recipient for _ in range(5)])
    for _ in range(12):
        drain()
        clock.shift(timedelta(minutes=5))
    assert statuses() == {"pending"}
    fcm.recover()
    clock.shift(timedelta(minutes=5))
    drain()
    assert statuses() == {"sent"}


def test_an_hour_of_a_mail_servers_own_trouble_is_an_outage_and_kills_nothing(smtp, clock):
    smtp.refuse("451 4.3.0 Error: queue file write error", "message")
    accept(factories.many_recipients(20))
    for _ in range(12):
        drain()
        clock.shift(timedelta(minutes=5))
    assert (statuses(), bool(Provider.objects.get().down_since)) == ({"pending"}, True)
    smtp.recover()
    clock.shift(timedelta(minutes=5))
    drain()
    assert statuses() == {"sent"}


def test_a_message_is_dead_after_three_days_of_outage(smtp, ana, clock):
    smtp.stop()
    accept(ana)
    drain()
    clock.shift(timedelta(hours=73))
    drain()
    assert statuses(reason="provider_down") == {"dead"}


def test_push_and_the_inbox_go_on_while_the_mail_server_hangs(transactional_db, smtp, fcm):
    smtp.hang()
    people = [factories.DeviceFactory().recipient for _ in range(40)]
    accept(people)
    fan_out()
    with workers(smtp):
        wait_until(lambda: statuses(channel="push") == {"sent"} and smtp.attempts)
        assert statuses(channel="email") <= {"pending", "queued"}
        assert not DeliveryRecord.objects.filter(channel="email", attempts__gt=0)
    assert (len(fcm.received), len(inbox(people[-1]))) == (40, 1)


def test_a_hanging_endpoint_with_a_backlog_delays_no_other(transactional_db, loopback_allowed):
    factories.make_type("note", ["webhook"])
    with FakeHttp() as server:
        server.hang(to="/sick")
        sick, well = factories.many_recipients(2)
        for person, path in ((sick, "sick"), (well, "well")):
            factories.destination(f"{server.url}/{path}", recipient=person)
        dispatcher.dispatch_many(
            dispatcher.Personal(Payload("note", {"title": str(number)}), sick)
            for number in range(3)
        )
        fan_out()
        first = DeliveryRecord.objects.values(*("tenant_id", "event_id", "recipient_id", "lane"))[0]
        more = {"channel": "webhook", "destination": sick.destinations.get(), **first}
        due_at = DeliveryRecord.objects.first().due_at
        DeliveryRecord.objects.bulk_create(
            DeliveryRecord(due_at=due_at, **more) for _ in range(600)
        )
        dispatcher.dispatch(Payload("note", {"title": "Well"}), to=well)
        fan_out()
        with workers(server):
            wait_until(lambda: statuses(recipient=well) == {"sent"})
            assert sorted(call.path for call in server.attempts) == ["/sick", "/well"]
            assert DeliveryRecord.objects.filter(status="queued").count() < 300


def test_an_endpoint_that_asks_for_a_pause_gets_one_and_others_do_not(db, loopback_allowed, clock):
    factories.make_type("note", ["slack"])
    with FakeHttp() as server:
        server.refuse(429, headers={"Retry-After": "60"}, to="/busy", times=1)
        for path in ("busy", "idle"):
            factories.destination(f"{server.url}/{path}", "slack", ["note"])
        for number in range(5):
            dispatcher.dispatch(Payload("note", {"title": str(number)}))
        drain()
        assert [call.path for call in server.received] == ["/idle"] * 5
        assert len(server.attempts) == 6
        clock.shift(timedelta(seconds=90))
        drain()
    assert statuses() == {"sent"}
    assert sorted(DeliveryRecord.objects.values_list("attempts", flat=True)) == [1] * 10


def test_a_rate_limit_paces_the_sending(smtp):
    Provider.objects.update(rate_limit=40)
    accept(factories.many_recipients(40))
    started = time.monotonic()
    drain()
    assert time.monotonic() - started >= 39 / 40 - rates.BURST
    assert set(DeliveryRecord.objects.values_list("status", "attempts")) == {("sent", 1)}


def limited(rate):
    return Provider.objects.create(channel="sms", kind="sandbox", name="Limited", rate_limit=rate)


def test_workers_share_one_rate_limit(transactional_db, clock):
    provider = limited(100)
    granted = at_once(16, lambda: rates.take(provider, Priority.REQUEST, 5).messages)
    assert sum(granted) == 100 * rates.BURST + 1


def test_bulk_leaves_a_fifth_of_the_rate_to_the_rest(db, clock):
    provider, taken = limited(10), {Priority.BULK: 0, Priority.REQUEST: 0}
    for _ in range(100):
        clock.shift(timedelta(seconds=0.1))
        for priority in taken:
            taken[priority] += rates.take(provider, priority, 100).messages
    assert 79 <= taken[Priority.BULK] <= 83
    assert 99 <= sum(taken.values()) <= 103


def test_an_urgent_message_takes_the_next_turn(db, clock):
    provider = limited(1)
    wanting = (Priority.REQUEST, Priority.REQUEST, Priority.URGENT, Priority.URGENT)
    assert [rates.take(provider, priority, 1).messages for priority in wanting] == [1, 0, 1, 0]


def test_a_secret_can_come_from_the_environment(sms, clock, monkeypatch):
    Provider.objects.update(sealed_secrets="", secret_variables={"auth_token": "TWILIO_TOKEN"})
    factories.make_type("text", ["sms"])
    dispatcher.dispatch(Payload("text", {"title": "Hi"}), to={"phone": "+351912345678"})
    drain()
    assert "TWILIO_TOKEN is not set" in Provider.objects.get().last_error
    monkeypatch.setenv("TWILIO_TOKEN", sms.token)
    clock.shift(timedelta(minutes=1))
    drain()
    assert len(sms.received) == 1


def test_a_tenants_own_provider_cannot_reach_a_private_address(smtp, sms):
    Provider.objects.update(is_trusted=False)
    factories.make_type("both", ["email", "sms"])
    factories.RecipientFactory(phone="+351912345678")
    dispatcher.dispatch(Payload("both", {"title": "Hi"}), to=Recipient.objects.all())
    drain()
    assert (smtp.sessions_opened, sms.attempts) == (0, [])
    assert ["private" in each.last_error for each in Provider.objects.all()] == [True, True]
