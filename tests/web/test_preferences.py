import pytest
from django.test import Client

from notifications.features import preferences
from notifications.models import Preference
from notifications.rendering import links
from tests.factories import make_type
from tests.support.work import inbox, send

ONE_CLICK = {"List-Unsubscribe": "One-Click"}


def test_one_click_stops_that_kind_of_mail_and_a_get_does_not(smtp, ana):
    mail_program = Client(enforce_csrf_checks=True)
    send(ana, "One")
    url = smtp.received[0].parsed["List-Unsubscribe"].strip("<>")
    assert "Unsubscribe" in mail_program.get(url).text
    send(ana, "Two")
    assert mail_program.post(url, ONE_CLICK).status_code == 200
    send(ana, "Three")
    assert [mail.subject for mail in smtp.received] == ["One", "Two"]
    assert len(inbox(ana)) == 3


def test_mandatory_mail_offers_no_way_out_and_still_comes(smtp, ana, client):
    make_type("receipt", ["email"], is_mandatory=True)
    client.post(links.unsubscribe_url(ana.pk), ONE_CLICK)
    send(ana, "News")
    send(ana, "Receipt", "receipt")
    [mail] = smtp.received
    assert (mail.subject, mail.parsed["List-Unsubscribe"]) == ("Receipt", None)


def test_a_forged_link_or_a_deleted_recipient_finds_nothing(ana, client):
    url = links.unsubscribe_url(ana.pk)
    assert client.post(url.replace(f"/{ana.pk}-0.", f"/{ana.pk}-1.")).status_code == 404
    ana.delete()
    assert client.post(url).status_code == 404


def test_the_page_speaks_the_recipients_language(ana, client):
    ana.language = "pt-BR"
    ana.save()
    assert "Preferências de notificação" in client.get(links.preferences_url(ana.pk)).text


def test_half_of_the_quiet_hours_saves_nothing(ana, client):
    response = client.post(links.preferences_url(ana.pk), {"start": "22:00", "digest": "daily"})
    assert (response.status_code, "Nothing was saved" in response.text) == (422, True)
    assert not Preference.objects.exists()


@pytest.mark.browser
def test_the_page_stores_only_what_was_changed(live_server, settings, ana, page):
    settings.PUBLIC_URL = live_server.url
    preferences.update(ana, {"categories": {"general": False}}, "a test")
    page.goto(links.preferences_url(ana.pk))
    page.get_by_label("General: Email").check()
    page.get_by_label("All notifications: Push").uncheck()
    page.get_by_label("Group messages").select_option("daily")
    page.get_by_role("button", name="Save").click()
    assert page.get_by_role("status").inner_text() == "Your choices are saved."
    page.get_by_role("button", name="Save").click()
    page.wait_for_load_state()
    assert Preference.objects.get().choices == {
        "channels": {"push": False},
        "categories": {"general": {"enabled": True, "in_app": False, "email": True, "push": False}},
        "digest": "daily",
    }
