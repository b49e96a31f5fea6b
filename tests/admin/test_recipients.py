import pytest
from lxml import html

from notifications.admin.base import url_of
from notifications.features import preferences
from notifications.models import Preference, Recipient
from notifications.models.audit import AuditEntry
from tests.support import work
from tests.support.staff import act, confirm, list_of, signed_in


def form_on(client, url):
    """What a browser would send from the page's form, untouched."""
    return dict(html.fromstring(client.get(url).text).xpath("//form[fieldset]")[0].form_values())


def test_staff_add_a_recipient_once(support, tenant):
    fields = {"tenant": tenant.pk, "external_id": "bo", "phone": "+351 912 345 678"}
    assert support.post(list_of(Recipient, "add"), fields).status_code == 302
    assert "already exists" in support.post(list_of(Recipient, "add"), fields).text
    assert Recipient.objects.get().phone == "+351912345678"


def test_disabling_someone_stops_what_waits_for_them(support, ana, smtp):
    event = work.accept(ana)
    work.fan_out()
    support.post(url_of(ana), {"name": "Ana", "email": ana.email})
    assert work.outcome(event, ana, "email") == ("skipped", "disabled")


@pytest.mark.parametrize(("typed", "kept"), [('{"b": 3}', {"b": 3}), ("", {})])
def test_an_attribute_that_is_removed_in_the_form_is_removed(support, ana, typed, kept):
    Recipient.objects.update(attributes={"a": 1, "b": 2})
    support.post(url_of(ana), {"attributes": typed, "initial-attributes": '{"a": 1, "b": 2}'})
    assert Recipient.objects.get().attributes == kept


def test_only_the_preferences_that_staff_changed_are_stored(support, ana):
    url = url_of(ana, "preferences")
    fields = form_on(support, url) | {"quiet_start": "22:00", "quiet_end": "07:00"}
    del fields["categories:general:push"]
    preferences.update(ana, {"channels": {"email": False}}, "their app")  # with the page open
    page = support.post(url, fields, follow=True).text

    assert Preference.objects.get().choices == {
        "channels": {"email": False},
        "categories": {"general": {"push": False}},
        "quiet_hours": {"start": "22:00", "end": "07:00"},
    }
    assert f"staff ({support.user.username})" in page
    assert "General, Push: default → off" in page
    assert "Email: default → off" in page


def test_half_of_the_quiet_hours_is_refused(support, ana):
    url = url_of(ana, "preferences")
    response = support.post(url, form_on(support, url) | {"quiet_start": "22:00"})
    assert list(response.context["form"].errors) == ["quiet_end"]
    assert not Preference.objects.exists()


def test_a_viewer_may_not_change_export_or_erase(ana):
    viewer = signed_in("Viewer")
    assert viewer.get(url_of(ana, "preferences")).status_code == 200
    for page in ("preferences", "export_data", "erase"):
        assert confirm(viewer, url_of(ana, page)).status_code == 403
    assert viewer.get(list_of(Recipient, "export_all")).status_code == 403


def test_erasing_leaves_nothing_of_the_person_in_the_trail(support, ana):
    support.post(url_of(ana), {"name": "Ana Silva", "email": ana.email, "is_active": "on"})
    assert support.get(url_of(ana, "export_data")).json()["name"] == "Ana Silva"
    assert "Changed Name" in support.get(url_of(ana, "history")).text
    confirm(support, url_of(ana, "erase"))

    assert not Recipient.objects.exists()
    entries = AuditEntry.objects.filter(model="notifications.recipient").order_by("id")
    assert list(entries.values_list("action", "subject")) == [
        (action, f"Recipient {ana.pk}")
        for action in ("Changed Name", "Exported their data", "Erased")
    ]


def test_an_export_holds_no_formula(support, ana):
    Recipient.objects.update(name="=1+1", phone="+351912345678")
    for response in (
        act(support, Recipient, "export_chosen", [ana]),
        support.get(list_of(Recipient, "export_all")),
    ):
        assert "ana,'=1+1,ana@example.org,'+351912345678," in response.getvalue().decode()
