"""Finding a message, learning what became of it, and acting on that."""

import re
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from notifications import dispatcher
from notifications.admin.base import url_of
from notifications.admin.paging import MOST_COUNTED
from notifications.features import preferences
from notifications.models import DeliveryRecord, Event, Notification, Recipient
from notifications.models.audit import AuditEntry
from notifications.rendering import links
from notifications.types import Payload
from tests import factories
from tests.support import work
from tests.support.staff import act, confirm, list_of, signed_in
from tests.support.work import send


@pytest.fixture
def dead_letter(ana, smtp, settings):
    settings.NOTIFICATION_MAX_RETRIES = 0
    smtp.refuse("451 Try later", times=1)
    send(ana)
    return DeliveryRecord.objects.get(status="dead")


@pytest.mark.parametrize("term", ["ana", " ANA@example.org ", "+351 912 345 678", "tok", "na Sil"])
def test_search_leads_to_the_timeline(support, ana, term):
    Recipient.objects.update(phone="+351912345678", name="Ana Silva")
    factories.DeviceFactory(recipient=ana, token="tok")
    factories.RecipientFactory(name="Diana")
    assert support.get(reverse("find"), {"q": term}).url == url_of(ana, "timeline")


def test_search_finds_an_event_several_people_or_nothing(support, ana):
    event = send(ana)
    factories.RecipientFactory(name="Bo")

    def find(term):
        return support.get(reverse("find"), {"q": term})

    assert find(str(event.pk)).url == url_of(event)
    assert len(find("example.org").context["people"]) == 2
    assert "Nothing matches “&lt;b&gt;”" in find("<b>\0").text


def test_the_timeline_says_why_a_message_did_not_go(support, ana, smtp):
    preferences.update(ana, {"channels": {"email": False}}, "test")
    send(ana, "Your report")

    page = support.get(url_of(ana, "timeline")).text
    assert "Your report" in page
    assert "In the inbox, and not yet read." in page
    assert "preferences turn this off." in page
    assert "no address or active device" in page
    assert "They have turned off: Email." in page


def test_the_timeline_pages_back_through_everything(support, ana):
    for number in range(21):
        work.accept(ana, f"Number {number}")
    work.drain()
    first = support.get(url_of(ana, "timeline")).context
    rest = support.get(url_of(ana, "timeline"), {"before": first["older"]}).context
    assert len(first["entries"]) == 20
    assert ([entry.title for entry in rest["entries"]], rest["older"]) == (["Number 0"], None)


def test_a_notification_shows_each_attempt_and_the_message(support, dead_letter):
    page = support.get(url_of(dead_letter.notification)).text
    assert "Try later" in page
    assert "No more attempts will be made." in page
    assert '<iframe class="tocsin-email" title="The email" sandbox ' in page


def test_data_stays_text_and_secrets_stay_hidden(support, ana):
    text = {"title": "{{ title }}", "body": "{{ pin }}"}
    factories.make_type("code", ["email"], text).data_fields.create(name="pin", is_secret=True)
    data = {"title": "<script>x</script>", "pin": "90210777"}
    event = dispatcher.dispatch(Payload("code", data), to=ana).event
    work.fan_out()

    for url in (list_of(Event), url_of(event), url_of(Notification.objects.get())):
        page = support.get(url).text
        assert "&lt;script&gt;x" in page
        assert "<script>x" not in page
        assert "90210777" not in page


@pytest.mark.parametrize("way", ["button", "selection", "whole list", "replay"])
def test_a_dead_letter_is_retried_and_the_trail_says_by_whom(support, dead_letter, smtp, way):
    match way:
        case "button":
            support.post(url_of(dead_letter, "retry"))
        case "selection":
            act(support, DeliveryRecord, "retry", [dead_letter])
        case "whole list":
            act(support, DeliveryRecord, "retry", [dead_letter], select_across="1", index=0)
        case "replay":
            confirm(support, list_of(DeliveryRecord, "replay"), days=1, channel="email")
    work.drain()

    assert [mail.to for mail in smtp.received] == ["ana@example.org"]
    entry = AuditEntry.objects.get(model="notifications.deliveryrecord")
    assert (entry.username, entry.tenant) == (support.user.username, dead_letter.tenant)


def test_replay_leaves_other_channels_and_older_messages(support, dead_letter):
    confirm(support, list_of(DeliveryRecord, "replay"), days=1, channel="push")
    DeliveryRecord.objects.update(created_at=timezone.now() - timedelta(days=2))
    response = confirm(support, list_of(DeliveryRecord, "replay"), days=1)
    assert "Nothing was queued" in response.text
    assert DeliveryRecord.objects.get().status == "dead"


def test_a_viewer_may_not_retry(dead_letter):
    viewer = signed_in("Viewer")
    assert viewer.post(url_of(dead_letter, "retry")).status_code == 403
    assert url_of(dead_letter, "retry") not in viewer.get(url_of(dead_letter)).text


def test_cancel_stops_a_scheduled_event(support, ana, smtp):
    event = send(ana, send_at=timezone.now() + timedelta(hours=1))
    assert "Recipients not yet reached: 1." in confirm(support, url_of(event, "cancel")).text
    work.drain()
    assert work.outcome(event, ana, "email") == ("cancelled", "cancelled")


def test_opening_a_dialog_does_nothing_yet(support, ana):
    event = send(ana)
    support.get(url_of(event, "retract"))
    assert len(work.inbox(ana)) == 1

    confirm(support, url_of(event, "retract"))
    assert work.inbox(ana) == []


def test_resend_goes_to_those_who_are_named(support, ana, smtp):
    bo = factories.RecipientFactory(external_id="bo")
    event = send([ana, bo])
    assert "Not resent" in confirm(support, url_of(event, "resend"), to="nobody").text
    confirm(support, url_of(event, "resend"), to="bo", channels=["email"])
    confirm(support, url_of(ana.notifications.get(), "resend"))
    work.drain()
    assert [mail.to for mail in smtp.received].count(bo.email) == 2
    assert len(smtp.received) == 4


def test_a_digest_and_its_members_lead_to_each_other(support, ana, smtp, clock):
    preferences.update(ana, {"digest": "hourly"}, "test")
    send(ana, "One"), send(ana, "Two")
    clock.shift(timedelta(hours=1))
    work.drain()
    digest = DeliveryRecord.objects.get(event=None)
    member = digest.members.first()

    assert url_of(member) in support.get(url_of(digest)).text
    assert url_of(digest) in support.get(url_of(member.notification)).text
    assert "part of a digest. The provider accepted it." in support.get(url_of(member)).text
    assert "Digest" in support.get(list_of(DeliveryRecord)).text


def test_a_long_list_is_counted_only_so_far_and_can_be_paged_to_its_end(support):
    factories.many_recipients(MOST_COUNTED + 120)
    assert "1,000+" in support.get(list_of(Recipient)).text
    assert len(support.get(list_of(Recipient), {"p": 23}).context["cl"].result_list) == 20


@pytest.mark.parametrize("few_events", [1, 100])
def test_a_busy_tenant_and_a_quiet_one_each_list_just_their_own(
    support, ana, smtp, monkeypatch, few_events
):
    monkeypatch.setattr("notifications.admin.log.FEW_EVENTS", few_events)
    send(ana), send(factories.RecipientFactory(tenant=factories.TenantFactory()))
    for model in (Notification, DeliveryRecord):
        listed = support.get(list_of(model)).context["cl"].result_list
        assert [row.recipient for row in listed] == [ana]


def test_a_rendered_email_holds_no_link_that_acts_as_the_recipient(ana, smtp):
    send(ana)
    page = signed_in("Viewer").get(url_of(ana.notifications.get())).text
    tokens = re.findall(r"/(?:unsubscribe|preferences)/([^&\s]+)", page)
    assert {links.read(token).recipient_id for token in tokens} == {0}


def test_a_list_is_filtered_by_what_it_offers_and_not_by_a_hidden_column(support, dead_letter):
    url = list_of(DeliveryRecord)
    assert support.get(url, {"address__startswith": dead_letter.address[:2]}).status_code == 400
    offered = {
        "show": "dead_letters",
        "channel__exact": "email",
        "created_at__gte": "2020-01-01 00:00Z",
    }
    assert list(support.get(url, offered).context["cl"].result_list) == [dead_letter]


def test_the_timeline_holds_no_link_that_acts_as_the_recipient(support, ana):
    for key, title in [("link", "{{ preferences_url }}"), ("plain", "For {{ recipient.id }}")]:
        factories.make_type(key, ["in_app"], {"title": title})
        dispatcher.dispatch(Payload(key, {}), to=ana)
    work.drain()
    link = ana.notifications.get(event__type__key="link").own_text[0]
    page = support.get(url_of(ana, "timeline")).text
    assert (link[:60] in page, f"For {ana.external_id}" in page) == (False, True)
