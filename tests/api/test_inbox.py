from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifications.inbox import changes
from notifications.models import Category, DeliveryRecord, Notification
from notifications.tasks.upkeep import end_snoozes
from tests.factories import RecipientFactory, make_type
from tests.support.api import Api
from tests.support.inboxes import notify, refused

INBOX = "recipients/me/notifications"


def titles(app, query=""):
    return [item["title"] for item in app.get(f"{INBOX}?{query}").json()["results"]]


def counts(app):
    return tuple(app.get(f"{INBOX}/counts").json().values())


def later(**duration):
    return (timezone.now() + timedelta(**duration)).isoformat()


def test_an_item_has_its_text_link_and_data(app, ana):
    [id_] = notify(ana, "AT&T <b>", url="https://example.org/a?b=c")
    item = app.get(f"{INBOX}/{id_}").json()
    assert (item["title"], item["body"], item["category"]) == ("AT&T <b>", "Body", "general")
    assert item["action"]["url"] == item["data"]["url"] == "https://example.org/a?b=c"
    assert (item["data"]["type"], item["data"]["notification_id"]) == ("message", id_)


def test_new_items_do_not_shift_the_next_page(app, ana):
    notify(ana, *"abcde")
    first = app.get(f"{INBOX}?page_size=3&state=unread").json()
    notify(ana, "f")
    second = app.get(first["next"].partition("/api/v1/")[2]).json()
    assert [item["title"] for item in first["results"] + second["results"]] == list("edcba")
    assert "state=unread" in first["next"]
    assert second["next"] is None


def test_the_next_page_is_https_behind_a_proxy(app, ana, settings):
    settings.PUBLIC_URL = "https://testserver"
    notify(ana, "a", "b")
    assert app.get(f"{INBOX}?page_size=1").json()["next"].startswith("https://testserver/api/")


def test_a_page_takes_two_queries(app, ana):
    notify(ana, *"abcdefgh")
    titles(app)
    with CaptureQueriesContext(connection) as queries:
        assert len(titles(app)) == 8
    assert len(queries) == 2


@pytest.mark.parametrize(
    "query", ["state=new", "page_size=0", "page_size=101", "page_size=x", "cursor=x", "sate=read"]
)
def test_a_bad_parameter_is_named(app, query):
    assert refused(app.get(f"{INBOX}?{query}")) == query.partition("=")[0]


def test_each_state_has_its_list_and_only_what_is_in_view_is_counted(app, ana):
    _, *ids = notify(ana, "new", "seen", "read", "archived", "snoozed", "deleted")
    patches = [{"seen": True}, {"read": True}, {"archived": True}, {"snoozed_until": later(days=1)}]
    for id_, patch in zip(ids, patches, strict=False):
        assert app.patch(f"{INBOX}/{id_}", patch).status_code == 200
    assert app.delete(f"{INBOX}/{ids[-1]}").status_code == 204

    assert titles(app) == ["read", "seen", "new"]
    assert titles(app, "state=unread") == ["seen", "new"]
    assert titles(app, "state=unseen") == ["new"]
    for state in ("read", "archived", "snoozed"):
        assert titles(app, f"state={state}") == [state]
    assert titles(app, "state=all") == ["snoozed", "archived", "read", "seen", "new"]
    assert counts(app) == (2, 1)
    assert app.delete(f"{INBOX}/{ids[-1]}").status_code == 404
    assert Notification.objects.count() == 6


def test_items_filter_by_type_and_category(app, ana):
    make_type("comment", ["in_app"], category=Category.objects.create(key="social"))
    notify(ana, "a message")
    notify(ana, "a comment", type="comment")
    assert titles(app, "type=comment") == titles(app, "category=social") == ["a comment"]
    assert titles(app, "category=general") == ["a message"]
    assert titles(app, "type=comment,message") == ["a comment", "a message"]
    assert app.post(f"{INBOX}/read-all", {"category": "social"}).json()["changed"] == 1
    assert titles(app, "state=unread") == ["a message"]


def test_a_snoozed_item_comes_back_unread_when_its_time_comes(clock, app, ana):
    soon, late, gone = notify(ana, "soon", "late", "gone")
    app.post(f"{INBOX}/read-all")
    app.post(f"{INBOX}/snooze", {"ids": [soon, gone], "snoozed_until": later(minutes=5)})
    app.post(f"{INBOX}/snooze", {"ids": [late], "snoozed_until": later(minutes=50)})
    app.delete(f"{INBOX}/{gone}")
    end_snoozes()
    assert titles(app) == []
    clock.shift(timedelta(minutes=5))
    end_snoozes()
    assert (titles(app), counts(app)) == (["soon"], (1, 1))
    assert app.patch(f"{INBOX}/{late}", {"snoozed_until": None}).json()["read_at"] is None


@pytest.mark.parametrize("until", ["2020-01-01T00:00:00Z", "2099-01-01T00:00:00", "soon"])
def test_a_bad_snooze_changes_nothing(app, ana, until):
    [id_] = notify(ana, "a")
    patch = {"read": True, "snoozed_until": until}
    assert refused(app.patch(f"{INBOX}/{id_}", patch)) == "snoozed_until"
    assert counts(app) == (1, 1)


@pytest.mark.parametrize(
    ("action", "undo", "field"),
    [
        ("seen", "unseen", "seen_at"),
        ("read", "unread", "read_at"),
        ("archive", "unarchive", "archived_at"),
        ("snooze", "unsnooze", "snoozed_until"),
    ],
)
def test_an_action_takes_ids_or_all_up_to_an_item_and_can_be_undone(app, ana, action, undo, field):
    a, b, c, _ = notify(ana, *"abcd")
    body = {"snoozed_until": later(days=1)} if action == "snooze" else {}

    def marked():
        items = app.get(f"{INBOX}?state=all").json()["results"]
        return "".join(item["title"] for item in items if item[field])

    assert app.post(f"{INBOX}/{action}", {"ids": [b], **body}).json()["changed"] == 1
    assert marked() == "b"
    assert app.post(f"{INBOX}/{action}-all", {"up_to": c, **body}).json()["changed"] == 2
    assert marked() == "cba"
    app.post(f"{INBOX}/{undo}", {"ids": [int(a)]})
    assert marked() == "cb"
    assert app.post(f"{INBOX}/{undo}-all").json()["counts"]["unread"] == 4
    assert marked() == ""


def test_deleting_all_spares_the_archive(app, ana):
    kept, _ = notify(ana, "kept", "gone")
    app.post(f"{INBOX}/archive", {"ids": [kept]})
    app.post(f"{INBOX}/delete-all")
    assert titles(app, "state=all") == ["kept"]


def test_ids_of_someone_else_are_passed_over(app):
    theirs = notify(other := RecipientFactory(), "theirs")
    assert app.post(f"{INBOX}/delete", {"ids": theirs}).json()["changed"] == 0
    assert titles(Api.of(other)) == ["theirs"]


def test_a_client_sees_an_items_deliveries_without_the_providers_words(api, app, ana, smtp):
    [id_] = notify(ana, "a")
    error = {"at": later(days=0), "reason": "temporary_error", "detail": "relay.internal said 451"}
    DeliveryRecord.objects.update(errors=[error])
    [mine] = app.get(f"{INBOX}/{id_}/deliveries").json()["results"]
    [full] = api.get(f"recipients/ana/notifications/{id_}/deliveries").json()["results"]
    assert (mine["errors"], full["errors"]) == ([{**error, "detail": ""}], [error])


def test_changes_give_what_happened_since_the_cursor_once(transactional_db, app, ana):
    read, gone, _ = notify(ana, "read", "gone", "same")
    start = app.get(f"{INBOX}/changes").json()
    app.patch(f"{INBOX}/{read}", {"read": True})
    app.delete(f"{INBOX}/{gone}")
    [new] = notify(ana, "new")
    notify(RecipientFactory(), "not hers")

    news = app.get(f"{INBOX}/changes?cursor={start['cursor']}").json()
    assert start["results"] == []
    assert [(f["type"], f.get("notification", f)["id"]) for f in news["results"]] == [
        ("notification", read),
        ("removed", gone),
        ("notification", new),
    ]
    assert news["counts"] == {"unread": 2, "unseen": 2}
    assert app.get(f"{INBOX}/changes?cursor={news['cursor']}").json()["results"] == []


def test_too_long_a_gap_or_a_cursor_from_the_future_is_a_reset(
    transactional_db, app, ana, monkeypatch
):
    monkeypatch.setattr(changes, "MAX_GAP", 2)
    start = app.get(f"{INBOX}/changes").json()["cursor"]
    notify(ana, *"abc")
    for cursor in (start, f"{start.partition('-')[0]}-{2**62}"):
        [frame] = app.get(f"{INBOX}/changes?cursor={cursor}").json()["results"]
        assert frame["type"] == "reset"
    for cursor in ("1", "1-1..2", "-1", "x-1", "1--1"):
        assert refused(app.get(f"{INBOX}/changes?cursor={cursor}")) == "cursor"
