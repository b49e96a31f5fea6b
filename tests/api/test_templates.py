"""Types, categories and templates."""

import pytest

from notifications.features import access
from notifications.models import ApiKey, Scope
from tests.factories import TenantFactory
from tests.support.api import Api
from tests.support.inboxes import refused
from tests.support.work import drain, inbox

ORDER = {
    "key": "order",
    "data_fields": [{"name": "id"}, {"name": "note", "is_required": False}],
    "channels": [{"channel": "in_app"}, {"channel": "email", "threshold": 5}],
    "expires_after": 3600,
}
IN_APP = {"type": "order", "channel": "in_app"}


@pytest.fixture
def order(api):
    assert api.post("types", ORDER).status_code == 201


@pytest.fixture
def stranger(db):
    return Api(access.create_api_key(TenantFactory(), "theirs"))


def send(api, id_):
    assert (
        api.post("events", {"type": "order", "to": ["ana"], "data": {"id": id_}}).status_code == 202
    )


def test_a_message_keeps_the_version_that_it_was_accepted_under(transactional_db, api, order, ana):
    made = api.post("templates", IN_APP | {"title": "One {{ id }}", "publish": True}).json()
    path = f"templates/{made['id']}"
    assert api.patch(path, {"title": "Two {{ id }}"}).json()["draft"]["number"] == 2
    send(api, "a")
    assert api.post(f"{path}/publish").json()["draft"] is None
    send(api, "b")
    api.post(f"{path}/publish", {"version": 1})
    send(api, "c")
    assert api.delete(path).status_code == 204
    drain()
    assert [item["title"] for item in inbox(ana)] == ["One a", "Two b", "One c"]
    assert [v["number"] for v in api.get(f"{path}/versions").json()["results"]] == [2, 1]
    assert refused(api.post(f"{path}/publish")) == "version"


def test_a_text_with_a_fault_is_refused_and_a_risky_one_is_warned_of(api, order):
    response = api.post("templates", IN_APP | {"body": "a\n{{ nope }}"})
    assert (refused(response), "Line 2" in response.json()["detail"]) == ("body", True)
    made = api.post("templates", IN_APP | {"body": "{{ note }}"}).json()
    assert "'note' is optional" in made["warnings"][0]
    api.patch("types/order", {"data_fields": []})
    assert refused(api.post(f"templates/{made['id']}/publish")) == "version"


def test_changing_a_shared_template_changes_it_for_one_tenant(api, stranger):
    def titles(caller):
        found = caller.get("templates?type=message&channel=push&language=EN").json()["results"]
        return [(each["id"], each["published"]["title"]) for each in found]

    [default] = titles(api)
    own = api.patch(f"templates/{default[0]}", {"title": "Ours", "publish": True}).json()
    assert (titles(api), titles(stranger)) == ([(own["id"], "Ours")], [default])
    assert own["published"]["body"] == "{{ body }}"
    assert stranger.get(f"templates/{own['id']}").status_code == 404
    assert api.delete(f"templates/{default[0]}").status_code == 403
    api.delete(f"templates/{own['id']}")
    assert titles(api) == [default]


def test_changing_a_shared_type_gives_the_tenant_a_copy_with_its_texts(
    transactional_db, api, stranger, ana
):
    text = {"type": "message", "channel": "in_app", "title": "Ours", "publish": True}
    api.post("templates", text)
    assert refused(api.patch("types/message", {"entity_field": "nope"})) == "entity_field"
    assert api.get("types/message").json()["is_shared"]
    changed = api.patch("types/message", {"icon": "star"}).json()
    assert changed == stranger.get("types/message").json() | {"icon": "star", "is_shared": False}
    api.post("events", {"type": "message", "to": ["ana"], "data": {"title": "a", "body": "b"}})
    drain()
    assert [(item["title"], item["icon"]) for item in inbox(ana)] == [("Ours", "star")]
    assert refused(api.delete("types/message")) == "key"


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"expires_after": -1}, "expires_after"),
        ({"expires_after": 9e8}, "expires_after"),
        ({"is_urgent": "yes"}, "is_urgent"),
        ({"category": "nope"}, "category"),
        ({"condition": "nope"}, "condition"),
        ({"data_fields": [{"name": "a b"}]}, "data_fields[0].name"),
        ({"data_fields": [{"name": "a"}, {"name": "a"}]}, "data_fields[1]"),
        ({"channels": [{"channel": "in_app", "delay": 5}]}, "channels[0]"),
        ({"nudges": [{"follow_up": "order", "after": 5}]}, "nudges[0].follow_up"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_a_bad_change_to_a_type_is_named_and_changes_nothing(api, order, change, field):
    before = api.get("types/order").json()
    assert refused(api.patch("types/order", {"name": "New", **change})) == field
    assert api.get("types/order").json() == before


def test_a_type_belongs_to_its_tenant_and_null_restores_a_default(api, stranger, order):
    assert api.patch("types/order", {"expires_after": None}).json()["expires_after"] is None
    assert [refused(api.post("types", {"key": key})) for key in ("order", "message")] == ["key"] * 2
    assert stranger.get("types/order").status_code == 404
    assert refused(stranger.post("templates", IN_APP | {"title": "x"})) == "type"
    assert (api.delete("types/order").status_code, api.get("types/order").status_code) == (204, 404)


def test_a_new_category_appears_in_preferences_and_stays_while_a_type_has_it(api, order, ana):
    made = api.post("categories", {"key": "orders", "labels": {"EN": "Your orders"}})
    assert made.json()["labels"] == {"en": "Your orders"}
    api.patch("types/order", {"category": "orders"})
    assert b"Your orders" in api.get("recipients/ana/preferences").content
    assert refused(api.delete("categories/orders")) == "key"
    assert refused(api.post("categories", {"key": "general", "labels": {"en": "x"}})) == "key"
    assert refused(api.patch("categories/orders", {"labels": {}})) == "labels"
    assert api.patch("categories/general", {"group": "x"}).status_code == 403


def test_a_preview_renders_unsaved_text_and_masks_secrets_in_the_inbox(api):
    asked = {"type": "sendOTP", "body": "{{ recipient.name }} {{ otp }}", "data": {"otp": "1"}}
    asked["recipient"] = {"name": "Bo"}
    bodies = [
        api.post("templates/preview", asked | {"channel": each}).json()["body"]
        for each in ("sms", "in_app")
    ]
    assert bodies == ["Bo 1", "Bo ••••••"]


def test_a_test_of_a_batch_text_arrives_and_needs_the_right_to_send(transactional_db, api, smtp):
    asked = {"type": "message", "channel": "email", "for_batch": True, "to": {"email": "a@x.org"}}
    asked["title"] = "{{ digest.count }}: {{ digest.items[0].data.title }}"
    assert api.post("templates/test", asked).status_code == 202
    drain()
    assert smtp.received[0].subject == "3: Your report is ready"
    ApiKey.objects.update(scopes=[Scope.MANAGE_TEMPLATES])
    assert api.post("templates/test", asked).status_code == 403


def test_a_bare_list_is_previewed_then_imported(api):
    file = [{"channel_id": "push", "name": "hello", "subject": "Hi", "message": "{pin}"}]
    previewed = api.post("templates/import/preview", file).json()
    assert previewed["changes"] == ["New type hello.", "New secret field pin in hello."]
    assert api.get("types/hello").status_code == 404
    assert api.post("templates/import", file).json() == previewed
    assert "hello" in [each["key"] for each in api.get("templates/export").json()["types"]]
    assert api.post("templates/seed").json() == {"added": 0}


@pytest.mark.parametrize("path", ["types", "templates", "categories"])
def test_a_list_costs_the_same_queries_at_any_length(api, path, django_assert_max_num_queries):
    with django_assert_max_num_queries(8):
        assert len(api.get(f"{path}?page_size=100").json()["results"]) > 3
