from datetime import timedelta

import pytest
from django.utils import timezone

from notifications import dispatcher
from notifications.features import dead_letters, old_messages, retention
from notifications.inbox import changes, cursors, state
from notifications.infra import retention as declared
from notifications.infra.wake import stopping
from notifications.models import (
    DeliveryRecord,
    Event,
    Notification,
    RetentionPeriod,
    Template,
    Window,
)
from notifications.models.audit import AuditEntry
from notifications.models.recipient_import import RecipientImport
from notifications.pipeline import release
from notifications.tasks import upkeep
from notifications.types import Payload
from tests.factories import RecipientFactory, TenantFactory, make_type, many_recipients
from tests.support.staff import signed_in
from tests.support.work import accept, drain, fan_out, inbox, outcome

DAY = timedelta(days=1)


@pytest.fixture
def after(clock):
    def wait_and_run(days):
        clock.shift(days * DAY)
        upkeep.remove_old_data()

    return wait_and_run


@pytest.fixture
def mail(clock, smtp):
    return make_type("mail", channels=["email"])


def keep(key, days, **lookup):
    assert retention.periods().filter(key=f"notifications.{key}", **lookup).update(days=days)


def rows():
    return [model.objects.count() for model in (Event, Notification, DeliveryRecord)]


def test_a_message_goes_with_its_deliveries_and_event_after_ninety_days(mail, ana, after):
    accept(ana, type="mail", attachments=[dispatcher.Attachment("a.txt", "text/plain", b"A")])
    drain()
    after(89)
    assert rows() == [1, 1, 1]
    after(2)
    assert rows() == [0, 0, 0]


def test_a_read_item_leaves_open_feeds_before_its_row_goes(transactional_db, ana, after):
    accept(ana)
    drain()
    state.mark_read(ana.notifications.all())

    def told():
        reader = changes.Reader(ana.pk, cursors.Cursor.parse(cursor))
        return [frame["type"] for frame in changes.catch_up([reader])[0].frames]

    after(89.75)
    cursor = str(cursors.Cursor.now())
    after(0.5)
    after(6)
    assert told() == ["removed"]
    after(2)
    assert (rows(), told()) == ([0, 0, 0], ["reset"])


def test_unread_items_stay_until_staff_say_otherwise_and_snoozed_ones_even_then(clock, ana, after):
    reader, sleeper = many_recipients(2)
    accept([ana, reader, sleeper])
    drain()
    state.mark_read(reader.notifications.all())
    sleeper.notifications.update(snoozed_until=timezone.now() + 1000 * DAY)
    after(400)
    after(8)
    assert ([item["title"] for item in inbox(ana)], rows()) == (["Hello"], [1, 2, 0])
    keep("unread", 365)
    after(0)
    after(8)
    assert Notification.objects.get().recipient == sleeper


def test_what_is_scheduled_or_awaits_a_worker_is_still_sent(mail, smtp, ana, after):
    accept(ana, "Awaits sending", type="mail")
    fan_out()
    accept(ana, "Awaits fan-out", type="mail")
    accept(ana, "Scheduled", type="mail", send_at=timezone.now() + 200 * DAY)
    after(100)
    after(200)
    drain()
    assert len(smtp.received) == 3
    after(1)
    assert rows() == [3, 3, 3]  # since they have only just gone


def test_a_dead_letter_that_staff_retry_between_two_batches_is_sent(mail, smtp, ana, clock):
    accept([ana, *many_recipients(declared.BATCH)], type="mail")
    fan_out()
    DeliveryRecord.objects.update(status="dead", due_at=None)
    clock.shift(100 * DAY)
    batches = old_messages.remove(timezone.now() - 90 * DAY, ana.tenant_id)
    next(batches)
    assert dead_letters.retry(DeliveryRecord.objects.all()) == 1
    list(batches)
    drain()
    assert len(smtp.received) == 1


def test_a_digest_keeps_its_members_while_it_waits_and_goes_with_them(mail, smtp, api, ana, after):
    api.patch("recipients/ana/preferences", {"digest": "daily"})
    accept(ana, "First", type="mail")
    accept(ana, "Second", type="mail")
    fan_out()
    after(1)
    release.drain()
    after(100)
    assert rows() == [2, 2, 3]
    drain()
    assert len(smtp.received) == 1
    after(1)
    assert rows() == [2, 2, 3]  # the link in the digest still works
    after(90)
    assert rows() == [0, 0, 0]


def test_a_nudge_still_knows_that_the_first_message_was_read(mail, ana, after):
    make_type("first", channels=["in_app"]).nudges.create(follow_up=mail, after=200 * DAY)
    first = accept(ana, type="first")
    drain()
    state.mark_read(ana.notifications.all())
    after(100)
    after(101)
    drain()
    assert outcome(first.nudges[0][0], ana, "email") == ("skipped", "already_read")


def test_a_nudge_stays_while_the_event_that_it_follows_awaits_fan_out(
    mail, smtp, ana, after, clock
):
    make_type("first", channels=["in_app"]).nudges.create(follow_up=mail, after=DAY)
    accept(ana, type="first")
    after(100)
    drain()
    clock.shift(DAY)
    drain()
    assert len(smtp.received) == 1


def test_a_threshold_longer_than_the_period_still_throttles(smtp, clock, ana, after):
    make_type("rare", channels=["email"], per_channel={"email": {"threshold": 365 * DAY}})
    accept(ana, type="rare", entity="plan")
    drain()
    after(100)
    second = accept(ana, type="rare", entity="plan")
    drain()
    assert outcome(second, ana, "email") == ("skipped", "throttled")


def test_a_personal_key_lasts_as_long_as_its_message(clock, ana, after):
    def is_sent():
        message = Payload("message", {"title": "Once", "body": "B"})
        return bool(dispatcher.dispatch_many([dispatcher.Personal(message, ana, "once")]))

    assert is_sent()
    drain()
    after(400)
    assert not is_sent()
    state.remove(ana.notifications.all())
    after(8)
    assert not Window.objects.exists()
    assert is_sent()


def test_each_tenant_has_its_own_period_which_is_never_under_the_least(mail, ana, after):
    other = RecipientFactory(tenant=TenantFactory())
    keep("messages", 1, tenant=ana.tenant)
    keep("messages", None, tenant=other.tenant)
    accept(ana, type="mail")
    accept(other, type="mail")
    drain()
    after(29)
    assert rows() == [2, 2, 2]
    after(1000)
    assert Event.objects.get().tenant == other.tenant


def test_a_large_event_goes_in_batches_and_a_stopped_run_is_finished_by_the_next(clock, db, after):
    make_type("mail", channels=["email"])
    accept(many_recipients(declared.BATCH + 20), type="mail")
    drain()
    clock.shift(91 * DAY)
    batches = old_messages.remove(timezone.now() - 90 * DAY, Event.objects.get().tenant_id)
    assert next(batches) == declared.BATCH
    stopping.set()
    try:
        after(0)
    finally:
        stopping.clear()
    assert rows() == [1, 20, 0]
    after(0)
    assert rows() == [0, 0, 0]
    assert RetentionPeriod.objects.get(key="notifications.messages").removed == 21


def test_one_failing_kind_does_not_stop_the_others(clock, tenant, after, monkeypatch, caplog):
    broken = declared.Kind("Broken", "", 1, 1, True, lambda before, tenant_id: 1 / 0)
    monkeypatch.setitem(declared.kinds, "app.broken", broken)
    RetentionPeriod.objects.create(key="app.broken", days=1)
    for each in ("done", "importing"):
        RecipientImport.objects.create(tenant=tenant, state=each)
    AuditEntry.objects.create(username="sam")
    keep("audit_trail", 30)
    after(91)
    assert "app.broken" in caplog.text
    assert (RecipientImport.objects.get().state, AuditEntry.objects.count()) == ("importing", 0)


def test_an_administrator_sets_their_own_tenants_periods_within_the_limits(tenant):
    client = signed_in("Administrator")
    TenantFactory()
    url = "/admin/notifications/retentionperiod/"
    assert {each.tenant for each in client.get(url).context["cl"].result_list} == {tenant}
    period = RetentionPeriod.objects.get(tenant=tenant, key="notifications.messages")
    for typed, stored in [("29", 90), ("99999999", 90), ("30", 30), ("", None)]:
        client.post(f"{url}{period.pk}/change/", {"days": typed})
        period.refresh_from_db()
        assert period.days == stored
    assert client.post(f"{url}{period.pk}/delete/", {"post": "yes"}).status_code == 403


def test_periods_do_not_stop_a_tenant_being_deleted(db):
    unused = TenantFactory()
    retention.periods()
    response = signed_in().post(f"/admin/notifications/tenant/{unused.pk}/delete/", {"post": "yes"})
    assert response.status_code == 302


def test_a_broadcast_keeps_its_report_when_its_messages_have_gone(mail, api, ana, after):
    event = accept([ana, RecipientFactory(email="")], type="mail")
    broadcast = ana.tenant.broadcasts.create(
        name="News", category=mail.category, channels=["email"], event=event
    )
    drain()
    before = api.get(f"broadcasts/{broadcast.pk}").json()
    after(91)
    after(1)
    assert rows() == [1, 0, 0]
    assert api.get(f"broadcasts/{broadcast.pk}").json() == before
    assert before["counts"]["email"] == {"sent": 1, "skipped": 1}


def test_the_text_of_a_test_goes_with_the_last_event_that_uses_it(mail, ana, api, after):
    def one_offs():
        found = Template.with_one_offs.filter(is_one_off=True)
        return set(found.values_list("versions__title", flat=True))

    listed = set(Template.objects.all())
    for title in ("Once", "Resent"):
        asked = {"type": "mail", "channel": "email", "to": ana.external_id, "title": title}
        event_id = api.post("templates/test", asked).json()["event"]
    draft = {"name": "News", "audience": {"kind": "everyone"}, "channels": ["email"]}
    broadcast = api.post("broadcasts", draft | {"texts": [{"title": "News", "body": "B"}]}).json()
    api.post(f"broadcasts/{broadcast['id']}/send")
    drain()
    after(89)
    assert one_offs() == {"Once", "Resent", "News"}
    dispatcher.resend(Event.objects.get(pk=event_id))
    drain()
    after(2)
    assert one_offs() == {"Resent", "News"}
    after(90)
    assert one_offs() == {"News"}
    assert set(Template.objects.all()) == listed
