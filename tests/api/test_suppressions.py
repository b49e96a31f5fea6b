from itertools import product

import pytest

from notifications.models import Event, Suppression
from tests.support.inboxes import notify, refused
from tests.support.work import drain, outcome


def test_a_suppressed_address_gets_nothing_until_it_is_allowed_again(api, ana, smtp):
    created = api.post("suppressions", {"address": " ANA@Example.org", "cause": "complaint"})
    path = f"suppressions/{created.json()['id']}"
    notify(ana, "Blocked")
    assert created.status_code == 201
    assert outcome(Event.objects.get(), ana, "email") == ("skipped", "suppressed")
    assert api.patch(path, {"cause": "unsubscribe"}).json() == api.get(path).json()
    assert api.delete(path).status_code == 204
    notify(ana, "Allowed")
    drain()
    assert [mail.subject for mail in smtp.received] == ["Allowed"]


def test_an_import_reports_each_item_and_never_weakens_a_cause(api):
    items = [
        {"address": "a@example.org", "cause": "hard_bounce"},
        {"address": "A@example.org", "cause": "unsubscribe"},
        {"address": "+351 912 345 678", "cause": "unsubscribe"},
        {"address": "912345678", "cause": "unsubscribe"},
        {"address": "b@example.org", "cause": "complaint", "channel": "sms"},
    ]
    reply = api.post("suppressions/bulk", {"suppressions": items}).json()
    assert (reply["created"], reply["updated"], reply["refused"]) == (2, 1, 2)
    assert [each["errors"][0]["field"] for each in reply["results"][3:]] == ["address", "channel"]
    assert api.post("suppressions", items[1]).json()["cause"] == "hard_bounce"
    assert api.post("suppressions", {**items[2], "cause": "hard_bounce"}).status_code == 200
    assert set(Suppression.objects.values_list("channel", "address", "cause")) == {
        ("email", "a@example.org", "hard_bounce"),
        ("sms", "+351912345678", "hard_bounce"),
    }


@pytest.mark.parametrize("causes", list(product(Suppression.Cause.values, repeat=2)))
def test_a_providers_report_and_an_import_both_leave_the_stronger_cause(api, tenant, causes):
    for cause in causes:
        Suppression.add(tenant.pk, "email", ["Reported@example.org"], cause)
    items = [{"address": "imported@example.org", "cause": cause} for cause in causes]
    api.post("suppressions/bulk", {"suppressions": items})
    stronger = min(causes, key=["hard_bounce", "complaint", "unsubscribe"].index)
    assert list(Suppression.objects.values_list("cause", flat=True)) == [stronger] * 2


def test_an_address_is_found_as_people_type_it(api):
    for address in ("a+b@example.org", "+351912345678"):
        api.post("suppressions", {"address": address, "cause": "complaint"})
    for query in ("address=A+b@example.org", "address=+351912345678", "channel=sms"):
        assert len(api.get(f"suppressions?{query}").json()["results"]) == 1
    assert refused(api.get("suppressions?cause=spite")) == "cause"
