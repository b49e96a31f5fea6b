from datetime import date

import pytest

from learning import activities, protection
from learning.models import Activity, Learner, ProtectionItem, ReminderHours
from tests.factories import RecipientFactory, TenantFactory
from tests.support.staff import signed_in


@pytest.fixture
def staff(db):
    return signed_in("Administrator")


@pytest.fixture
def stranger(ana):
    """Another tenant's learner. Both they and Ana have a quest and an item."""
    stranger = RecipientFactory(name="Stranger", tenant=TenantFactory())
    activities.record([activities.Finished(each, "q", "quest") for each in (ana, stranger)])
    protection.grant([ana, stranger], 1)
    return stranger


@pytest.mark.parametrize("model", [Learner, Activity, ProtectionItem])
def test_staff_find_and_open_only_their_own_learners(staff, ana, stranger, model):
    url = f"/admin/learning/{model._meta.model_name}/"
    own = model.objects.get(recipient=ana)
    for query in ("", "?q=ana", "?q=ANA@example.org"):
        assert list(staff.get(url + query).context["cl"].result_list) == [own]
    assert staff.get(f"{url}{own.pk}/change/").status_code == 200


def test_staff_grant_items_to_their_own_people_only(staff, ana, stranger):
    for recipient in (ana, stranger):
        staff.post("/admin/learning/protectionitem/add/", {"recipient": recipient.pk, "count": 3})
    everyone = list(Learner.objects.values_list("id", flat=True))
    staff.post("/admin/learning/learner/", {"action": "grant_item", "_selected_action": everyone})
    assert (ana.protection_items.count(), stranger.protection_items.count()) == (5, 1)


def test_only_an_unused_item_can_be_taken_back(staff, ana):
    used, spare = protection.grant([ana], 2)
    ProtectionItem.objects.filter(pk=used.pk).update(used_on=date(2027, 3, 1))
    for item in (used, spare):
        staff.post(f"/admin/learning/protectionitem/{item.pk}/delete/", {"post": "yes"})
    assert ana.protection_items.get() == used


@pytest.mark.parametrize(
    ("alert_at", "is_saved"), [("20:30", True), ("16:00", False), ("23:59", False), ("", False)]
)
def test_the_alert_must_follow_the_reminder_within_the_day(staff, tenant, alert_at, is_saved):
    [hours] = staff.get("/admin/learning/reminderhours/").context["cl"].result_list
    assert (hours.tenant, hours.reminder_at.hour, hours.alert_at.hour) == (tenant, 18, 21)
    form = {"reminder_at": "17:00", "alert_at": alert_at}
    staff.post(f"/admin/learning/reminderhours/{hours.pk}/change/", form)
    assert ReminderHours.objects.get().reminder_at.hour == (17 if is_saved else 18)
