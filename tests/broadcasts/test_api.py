from datetime import timedelta

import pytest

from notifications.features import topics
from notifications.features.broadcasts import forecast
from notifications.models import Category, Event, Notification
from tests.factories import RecipientFactory, make_type, many_recipients
from tests.support.threads import at_once
from tests.support.timeline import at, subjects
from tests.support.work import drain, fan_out, inbox

TEXTS = [
    {"title": "News", "body": "For you"},
    {"language": "fr", "title": "Nouvelles", "body": "Pour vous"},
    {"channel": "email", "title": "News for {{ recipient.name }}", "body": "For you"},
]
DRAFT = {"name": "Spring", "audience": {"kind": "everyone"}, "texts": TEXTS}


def draft(api, **fields):
    reply = api.post("broadcasts", DRAFT | fields)
    assert reply.status_code == 201, reply.json()
    return f"broadcasts/{reply.json()['id']}"


def test_the_forecast_is_what_then_happens(time, api, crowd, smtp, fcm):
    path = draft(api, channels=["in_app", "email", "push"])
    expected = api.get(f"{path}/forecast").json()
    assert (expected["audience"], Event.objects.count()) == (12, 0)
    assert expected["channels"]["email"] == {
        "recipients": 7,
        "messages": 7,
        "languages": {"en": 5, "fr": 2},
        "held": {"digest": 3},
        "skipped": {"disabled": 1, "opted_out": 3, "no_address": 1},
    }
    assert api.post(f"{path}/send").status_code == 202
    drain()
    assert api.get(path).json()["state"] == "sending"
    time.wait(hours=1)
    done = api.get(path).json()
    assert done["state"] == "done"
    assert done["counts"] == {
        channel: {"sent": each["messages"], "skipped": sum(each["skipped"].values())}
        for channel, each in expected["channels"].items()
    }
    assert (len(smtp.received), len(fcm.received)) == (7, expected["channels"]["push"]["messages"])
    [item] = inbox(crowd[1])
    assert (item["title"], item["category"]) == ("Nouvelles", "product_general_updates")


def test_the_forecast_finds_those_whom_a_text_fails_on(time, api, crowd, smtp):
    path = draft(api, channels=["email"], texts=TEXTS[2:])
    expected = api.get(f"{path}/forecast").json()["channels"]["email"]
    api.post(f"{path}/send")
    time.wait(hours=1)
    assert (expected["skipped"]["missing_data"], expected["recipients"]) == (1, len(smtp.received))


def test_a_large_audience_is_estimated(api, monkeypatch):
    many_recipients(600), many_recipients(400, language="fr")
    monkeypatch.setattr(forecast, "MOST_LOOKED_AT", 250)
    result = api.get(f"{draft(api)}/forecast").json()
    assert (result["is_estimate"], result["audience"]) == (True, 1000)
    assert result["channels"]["in_app"]["languages"]["fr"] == pytest.approx(400, abs=60)


@pytest.mark.parametrize(
    ("audience", "reached"),
    [
        ({"kind": "topic", "topic": "news"}, [0, 1]),
        ({"kind": "filter", "languages": ["PT"]}, [2, 5, 8, 11]),
        (
            {"kind": "filter", "languages": ["en", "fr"], "attributes": {"plan": "pro"}},
            [0, 1, 3, 4],
        ),
        ({"kind": "filter", "attributes": {"seats": 7}}, [7]),
        ({"kind": "filter", "attributes": {"x') OR ('1'='1": "1"}}, []),
        ({"kind": "list", "recipients": []}, []),
    ],
)
def test_it_is_for_its_audience_alone(time, api, tenant, crowd, audience, reached):
    topics.subscribe(topics.put(tenant, "news")[0], crowd[:2])
    api.post(f"{draft(api, audience=audience)}/send")
    drain()
    assert {n.recipient for n in Notification.objects.all()} == {crowd[n] for n in reached}


def test_a_draft_whose_topic_is_deleted_does_not_go_to_everyone(api, tenant, ana):
    topics.put(tenant, "news")
    path = draft(api, audience={"kind": "topic", "topic": "news"})
    api.delete("topics/news")
    assert api.post(f"{path}/send").json()["errors"][0]["field"] == "topic"


def test_a_local_time_comes_round_in_each_zone(time, api):
    zones = {
        "Pacific/Kiritimati": "03-02 19:00",
        "Asia/Kathmandu": "03-03 03:15",
        "": "03-03 09:00",
    }
    people = {RecipientFactory(timezone=zone): at(moment) for zone, moment in zones.items()}
    path = draft(api, local_time="2027-03-03T09:00")
    assert api.post(f"{path}/send").json()["state"] == "scheduled"
    time.wait(days=3)
    for person, moment in people.items():
        assert abs(inbox(person)[0]["created_at"] - moment) < timedelta(seconds=1)


@pytest.mark.parametrize("progress", [lambda: None, fan_out])
def test_pausing_and_resuming_misses_nobody_and_repeats_nothing(time, api, smtp, progress):
    people = many_recipients(30)
    path = draft(api, channels=["in_app", "email"])
    api.post(f"{path}/send")
    progress()
    assert api.post(f"{path}/pause").json()["state"] == "paused"
    time.wait(seconds=40)
    assert smtp.received == []
    api.post(f"{path}/resume")
    time.wait(seconds=40)
    assert sorted(mail.to for mail in smtp.received) == sorted(each.email for each in people)
    assert api.get(path).json()["counts"] == {"in_app": {"sent": 30}, "email": {"sent": 30}}


def test_cancelling_a_paused_broadcast_stops_the_rest(time, api, ana, smtp):
    path = draft(api, channels=["email"])
    api.post(f"{path}/send"), fan_out(), api.post(f"{path}/pause")
    assert api.post(f"{path}/cancel").json()["deliveries"] == 1
    assert api.post(f"{path}/resume").status_code == 422
    time.wait(hours=1)
    assert (api.get(path).json()["state"], smtp.received) == ("cancelled", [])


def test_a_partly_failed_broadcast_retries_its_failures_alone(time, api, smtp):
    people = many_recipients(9)
    for person in people[:3]:
        smtp.refuse("554 5.7.1 Over quota", "message", person.email, times=1)
    path = draft(api, channels=["email"])
    api.post(f"{path}/send"), drain()
    assert api.get("broadcasts").json()["results"][0]["state"] == "partly_failed"
    assert api.post(f"{path}/retry").json() == {"retried": 3}
    drain()
    assert sorted(mail.to for mail in smtp.received) == sorted(each.email for each in people)
    assert api.get(path).json()["state"] == "done"


def test_sending_many_times_at_once_sends_once(transactional_db, api, ana):
    path = draft(api)
    assert sorted(at_once(6, lambda: api.post(f"{path}/send").status_code)) == [200] * 5 + [202]
    assert Event.objects.count() == 1
    assert api.patch(path, {"name": "New"}).status_code == api.delete(path).status_code == 422


def test_a_test_goes_to_one_address_and_leaves_a_draft(api, ana, smtp):
    path = draft(api, channels=["email"])
    api.post(f"{path}/test", {"to": "ana"}), drain()
    assert sorted(subjects(smtp)) == ["News for Ana", "Nouvelles"]
    assert api.get(path).json()["state"] == "draft"


def test_a_resend_keeps_the_broadcasts_text(time, api, ana, smtp):
    event = api.post(f"{draft(api, channels=['email'])}/send").json()["event"]
    drain(), api.post(f"events/{event}/resend"), drain()
    assert subjects(smtp) == ["News for Ana"] * 2


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"texts": [{"title": "{{ title }}"}]}, "texts"),
        ({"texts": [{"title": "{% if %}"}]}, "texts"),
        ({"channels": []}, "channels"),
        ({"category": "locked"}, "category"),
        ({"audience": {"kind": "filter"}}, "attributes"),
        ({"audience": {"kind": "everyone", "topic": "news"}}, "audience.topic"),
        ({"audience": {"kind": "list", "recipients": ["nobody"]}}, "audience.recipients[0]"),
        ({"local_time": "2027-03-03T09:00Z"}, "local_time"),
        ({"local_time": "2027-03-03T09:00", "send_at": "2027-03-03T09:00Z"}, "local_time"),
    ],
)
def test_a_bad_draft_is_refused_by_name(api, fields, field):
    make_type("receipt", category=Category.objects.create(key="locked"), is_mandatory=True)
    reply = api.post("broadcasts", DRAFT | fields)
    assert (reply.status_code, reply.json()["errors"][0]["field"]) == (422, field)


@pytest.mark.parametrize(
    ("changes", "field"),
    [({"send_at": "2027-02-01T09:00Z"}, "send_at"), ({"channels": ["sms"]}, "texts")],
)
def test_a_draft_that_is_not_ready_is_not_sent(time, api, changes, field):
    path = draft(api)
    assert api.patch(path, changes).status_code == 200
    assert api.post(f"{path}/send").json()["errors"][0]["field"] == field
    assert not Event.objects.exists()
