"""What every transport must do. A new one joins by adding a rig."""

from datetime import timedelta

import pytest
from django.utils import timezone

from notifications.models import Channel
from notifications.transports import TRANSPORTS
from tests.support.work import drain
from tests.transports.rigs import ALL, TEXT, Hook, Smtp, Teams, Twilio, through

HOSTILE = "<!channel> AT&T &amp; <b>bold</b> {{ 7*7 }} *a* _b_ [c](http://d) é😀\n.\nBcc: e@f.org"


def state(record):
    record.refresh_from_db()
    return record.status, record.reason, record.attempts


def later(clock, **time):
    clock.shift(timedelta(**time))
    drain()


def test_every_outside_channel_has_a_rig():
    assert {rig.channel for rig in ALL} == set(TRANSPORTS) == set(Channel) - {Channel.IN_APP}


@through(*ALL)
def test_a_message_arrives_and_is_recorded(rig):
    record = rig.send()
    [request] = rig.fake.received
    assert "It works" in rig.shown(request)
    assert state(record) == ("sent", "", 1)
    assert record.sent_at
    assert bool(record.provider_message_id) == (rig.provider is not None)


@through(*ALL)
def test_a_temporary_error_is_retried_as_the_same_message(rig, clock):
    rig.fake.refuse(*rig.temporary, times=1)
    record = rig.send()
    assert state(record) == ("pending", "temporary_error", 1)
    later(clock, minutes=1)
    first, second = map(rig.reference, rig.fake.attempts)
    assert first == second
    assert state(record) == ("sent", "", 2)


@through(*ALL)
def test_a_message_that_fails_while_others_arrive_ends_dead(rig, clock, settings):
    settings.NOTIFICATION_MAX_RETRIES = 1
    rig.fake.refuse(*rig.temporary, times=1)
    record = rig.send()
    later(clock, seconds=1)
    assert state(rig.send("Another")) == ("sent", "", 1)
    rig.fake.refuse(*rig.temporary)
    later(clock, hours=1)
    assert state(record) == ("dead", "temporary_error", 2)
    assert len(rig.fake.attempts) == 3
    assert not rig.is_retired()


@through(*ALL)
def test_a_lone_message_outlasts_an_hour_of_internal_errors(rig, clock):
    rig.send("Before")
    rig.fake.refuse(*rig.temporary)
    record = rig.send()
    for _ in range(6):
        later(clock, minutes=10)
    assert state(record) == ("pending", "provider_down", 4)
    rig.fake.recover()
    later(clock, minutes=30)
    assert state(record) == ("sent", "", 5)


@through(Smtp, Hook)
def test_a_lone_message_outlasts_an_hours_hang(rig, clock, settings):
    settings.NOTIFICATION_SEND_TIMEOUT, settings.NOTIFICATION_MAX_RETRIES = 0.4, 1
    rig.fake.hang()
    record = rig.send()
    for _ in range(2):
        later(clock, minutes=30)
    assert state(record)[:2] == ("pending", "provider_down")


@through(Hook)
def test_a_lone_message_in_trouble_is_repeated_few_times_in_its_three_days(rig, clock):
    rig.fake.refuse(500)
    record, started = rig.send(), timezone.now()
    while state(record)[0] == "pending" and len(rig.fake.attempts) <= 25:
        later(clock, seconds=(record.due_at - timezone.now()).total_seconds() + 1)
    assert state(record) == ("dead", "provider_down", 4)
    assert timezone.now() - started > timedelta(hours=72)


@through(*(rig for rig in ALL if rig.limited))
def test_retry_after_is_honoured(rig, clock):
    rig.fake.refuse(*rig.limited, headers={"Retry-After": "600"}, times=1)
    record = rig.send()
    assert record.due_at >= timezone.now() + timedelta(seconds=600)
    later(clock, seconds=599)
    assert len(rig.fake.attempts) == 1
    later(clock, seconds=200)
    assert (len(rig.fake.received), state(record)) == (1, ("sent", "", 1))


@through(*ALL)
def test_an_hour_of_throttling_uses_no_attempts_though_some_messages_get_through(rig, clock):
    throttled = rig.throttled
    rig.fake.refuse(*throttled)
    record = rig.send()
    for number in range(6):
        rig.fake.recover()
        clock.shift(timedelta(seconds=2))
        assert rig.send(f"Lucky {number}").status == "sent"
        rig.fake.refuse(*throttled)
        later(clock, minutes=10)
    assert state(record) == ("pending", "provider_down", 0)
    rig.fake.recover()
    later(clock, minutes=10)
    assert state(record) == ("sent", "", 1)


@through(Hook)
def test_three_days_of_throttling_end_a_message_and_those_behind_it(rig, clock):
    rig.fake.refuse(429)
    records = [rig.send(f"Number {number}") for number in range(3)]
    later(clock, hours=73)
    assert {state(record) for record in records} == {("dead", "provider_down", 0)}


@through(Smtp)
def test_a_mailbox_that_stays_full_uses_up_the_attempts(rig, clock):
    rig.fake.refuse("452 4.2.2 Over quota")
    record = rig.send()
    for _ in range(6):
        later(clock, minutes=10)
    assert state(record) == ("dead", "temporary_error", 5)


@through(*ALL)
def test_a_permanent_error_is_final_and_keeps_the_address(rig, clock):
    rig.fake.refuse(*rig.permanent)
    record = rig.send()
    later(clock, hours=1)
    assert (len(rig.fake.attempts), state(record)) == (1, ("failed", "rejected", 1))
    assert record.errors[0]["detail"]
    assert not rig.is_retired()


@through(*(rig for rig in ALL if rig.dead))  # Mailgun tells of these only in a callback
def test_a_dead_address_is_not_sent_to_again(rig):
    rig.fake.refuse(*rig.dead, times=1)
    assert state(rig.send()) == ("failed", "dead_address", 1)
    assert rig.is_retired()
    assert rig.send("Again") is None
    assert not rig.fake.received


@through(Twilio)
@pytest.mark.parametrize("code", [21606, 21661, 21701])
def test_a_text_waits_while_its_sender_is_refused(rig, code):
    rig.fake.refuse(400, code)
    assert state(rig.send()) == ("pending", "provider_down", 0)


@through(Twilio)
def test_a_landline_is_a_dead_address(rig):
    rig.fake.refuse(400, 21635)
    assert state(rig.send()) == ("failed", "dead_address", 1)


@through(Smtp)
def test_an_email_waits_while_the_server_takes_no_envelope(rig):
    rig.fake.refuse("452 4.3.1 Insufficient system storage", "sender")
    assert state(rig.send()) == ("pending", "provider_down", 0)


@through(Teams)
@pytest.mark.parametrize(("flow", "status"), [("Disabled", "pending"), ("Deleted", "failed")])
def test_a_flow_that_is_off_is_waited_for_unless_it_was_deleted(rig, flow, status):
    said = f"Could not execute workflow 'a' trigger 'manual' with state '{flow}'"
    error = f'{{"error": {{"code": "WorkflowTriggerIsNotEnabled", "message": "{said}"}}}}'
    rig.fake.refuse(400, error)
    assert (rig.send().status, rig.is_retired()) == (status, status == "failed")


@through(*ALL)
def test_a_hang_times_out_and_is_retried(rig, clock, settings):
    rig.send("To open the connection")
    settings.NOTIFICATION_SEND_TIMEOUT = 0.4
    rig.fake.stop()  # an open SMTP session would keep its earlier timeout
    rig.fake.start()
    rig.fake.hang(times=1)
    record = rig.send()
    assert state(record) == ("pending", "temporary_error", 1)
    settings.NOTIFICATION_SEND_TIMEOUT = 30
    rig.fake.stop()
    rig.fake.start()
    later(clock, minutes=1)
    assert state(record) == ("sent", "", 2)


@through(*ALL)
def test_bad_credentials_use_no_attempts_and_stay_secret(rig, clock, caplog):
    rig.spoil_credentials()
    record = rig.send()
    for _ in range(6):
        later(clock, minutes=10)
    assert state(record) == ("pending", "provider_down", 0)
    assert not rig.fake.received
    assert not rig.is_retired()
    assert "secret" not in f"{record.errors} {caplog.text}"


@through(*ALL)
def test_nothing_is_dead_after_an_hours_outage(rig, clock):
    rig.fake.stop()
    records = [rig.send(f"Number {number}") for number in range(2)]
    for _ in range(6):
        later(clock, minutes=10)
    assert {state(record) for record in records} == {("pending", "provider_down", 0)}
    rig.fake.start()
    later(clock, minutes=10)
    assert {state(record) for record in records} == {("sent", "", 1)}
    assert len(rig.fake.received) == 2


@through(*ALL)
def test_data_arrives_as_the_text_that_it_is(rig):
    rig.send(HOSTILE, HOSTILE)
    assert HOSTILE in rig.shown(rig.fake.received[0])


@through(*(rig for rig in ALL if rig.channel in ("email", "slack", "teams")))
def test_data_inside_markdown_arrives_as_the_text_that_it_is(rig):
    rig.send("Hello", HOSTILE, TEXT | {"body": "**Note:** {{ body }}", "format": "markdown"})
    assert f"Note: {HOSTILE}" in rig.shown(rig.fake.received[0])


@through(*ALL)
def test_a_huge_message_is_fitted_to_the_services_limits(rig):
    record = rig.send("T&é😀" * 2000, "It works <😀>\n" * 9000)
    assert state(record) == ("sent", "", 1)
    assert "It works <😀>" in rig.shown(rig.fake.received[0])
