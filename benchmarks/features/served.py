"""The features that are reached through a running server: the API, the websocket and the admin."""

import sys

import requests
from django.conf import settings
from django.utils.crypto import get_random_string

from benchmarks.features import seeds
from benchmarks.features.stopwatch import time_feature
from benchmarks.inside import DATA, check_sent, is_busy
from benchmarks.matching import World
from notifications.infra import db
from notifications.models import (
    DeliveryRecord,
    Event,
    Notification,
    Recipient,
    Subscription,
    Tenant,
)
from notifications.models.recipient_import import RecipientImport
from tenders.models import Tender
from tests.support.installation import Installation
from tests.support.services import wait_until
from tests.support.staff import list_of, signed_in

PATIENCE = 600  # seconds
IN_APP = {"type": "message", "data": DATA, "channels": ["in_app"]}


class Server(Installation):
    """The installation that this process is inside, as its clients see it."""

    def __init__(self, port, key):
        self.port, self.key, self.url = port, key, f"http://127.0.0.1:{port}"

    def ask(self, *request, **options):
        response = self.call(*request, **options)
        assert response.ok, response.text
        return response.content and response.json()


def run(sizes, port, key):
    server = Server(port, key)
    server.finished(server.send(["u0"]))  # the first request loads much of the code
    return {name: time_feature(sys.modules[__name__], name, n, server) for name, n in sizes.items()}


def settle():
    wait_until(lambda: not is_busy(), PATIENCE)


def forecast(size, timed, server):
    draft = {"name": "News", "audience": {"kind": "everyone"}, "texts": [DATA]}
    id_ = server.ask("POST", "broadcasts", draft | {"channels": ["in_app", "email"]})["id"]
    with timed():
        channels = server.ask("GET", f"broadcasts/{id_}/forecast")["channels"]
    everyone = Recipient.objects.count()  # in embedded mode, the first admin too
    assert channels["email"]["recipients"] == channels["in_app"]["recipients"] == everyone >= size


def subscribe(size, timed, server):
    server.ask("PUT", "topics/news", {})
    with timed():
        for ids in db.chunks([f"u{n}" for n in range(size)], settings.MAX_EVENT_RECIPIENTS):
            server.ask("POST", "topics/news/subscribe", {"recipients": ids})
    assert Subscription.objects.count() == size


def named_event(size, timed, server):
    """Half are named by id, and half with their details, in which the name is new."""
    to = [
        f"u{n}" if n % 2 else {"id": f"u{n}", **seeds.profile(f"u{n}", n), "name": "Renamed"}
        for n in range(size)
    ]
    with timed():
        id_ = server.ask("POST", "events", {**IN_APP, "to": to})["id"]
    settle()
    check_sent(event := Event.objects.get(pk=id_))
    assert event.recipient_count == 2 * Recipient.objects.filter(name="Renamed").count() == size


def bulk_events(size, timed, server):
    events = [{**IN_APP, "to": [f"u{n}"], "idempotency_key": f"order-{n}"} for n in range(size)]
    with timed():
        results = server.ask("POST", "events/bulk", {"events": events})["results"]
    settle()
    assert Notification.objects.filter(event__in=[each["id"] for each in results]).count() == size


def resend(size, timed, server):
    id_ = server.send([f"u{n}" for n in range(size)], "Again", channels=["in_app"])
    settle()
    with timed():
        again = server.ask("POST", f"events/{id_}/resend", {})["id"]
    settle()
    check_sent(Event.objects.get(pk=again))


def retract(size, timed, server):
    id_ = server.send([f"u{n}" for n in range(size)], "A mistake", channels=["in_app"])
    settle()
    with timed():
        assert server.ask("POST", f"events/{id_}/retract", {})["removed"] == size


def otp(size, timed, server):
    """One after another, each is asked for and then guessed at."""
    with timed():
        for n in range(size):
            id_ = server.ask("POST", "otp", {"recipient": f"u{n}", "purpose": "login"})["id"]
            assert server.ask("POST", "otp/verify", {"id": id_, "code": "0"})["status"] == "wrong"
    settle()


def resume(size, timed, server):
    """Someone with a long inbox comes back after missing `size` items."""
    seeds.long_inbox("away", 20 * size)
    with server.feed(token := server.token("away")) as feed:
        cursor = feed.ready["cursor"]
    titles = [f"Missed {n}" for n in range(size)]
    events = [{**IN_APP, "to": ["away"], "data": {**DATA, "title": title}} for title in titles]
    server.ask("POST", "events/bulk", {"events": events})
    settle()
    with timed(), server.feed(token, cursor=cursor) as feed:
        frames = [feed.next() for _ in titles]
    assert {frame["notification"]["title"] for frame in frames} == set(titles)


def read_all(size, timed, server):
    person, token = seeds.long_inbox("reader", size), server.token("reader")
    with timed():
        server.ask("POST", "recipients/me/notifications/read-all", {}, token=token)
    assert person.notifications.exclude(read_at=None).count() == size


def export(size, timed, server):
    seeds.long_inbox("curious", size)
    with timed():
        items = server.ask("GET", "recipients/curious/export")["notifications"]
    assert [item["channels"]["email"]["status"] for item in items] == ["sent"] * size


def erase(size, timed, server):
    id_ = seeds.long_inbox("leaver", size).pk
    with timed():
        server.ask("DELETE", "recipients/leaver")
    assert not any(m.objects.filter(recipient=id_).exists() for m in (Notification, DeliveryRecord))
    assert Event.objects.filter(data={}).count() == size


def template_import(size, timed, server):
    """Each new type has five languages on two channels. They are then exported."""
    texts = [
        {"name": f"imported{n}", "channel_id": channel, "language_id": language}
        | {"subject": f"Order {n}", "message": f"{{name}}, order {{order}} is at step {n}."}
        for n in range(size // 10)
        for channel in ("email", "sms")
        for language in ("en", "fr", "de", "es", "pt")
    ]
    with timed():
        server.ask("POST", "templates/import", texts)
        exported = server.ask("GET", "templates/export")["templates"]
    assert sum(each["type"].startswith("imported") for each in exported) == size


def tender_import(size, timed, server):
    releases = list(map(World().release, range(size)))
    with timed():
        assert server.ask("POST", "tenders/history", {"releases": releases})["added"] == size
    Tender.objects.all().delete()  # or the digests would draw on them


def bulk_recipients(size, timed, server):
    """A fifth come with preferences, and a fifth with a device."""
    people = [{"id": f"api{n}", **seeds.profile(f"api{n}", n)} for n in range(size)]
    for chooser, owner in zip(people[::5], people[1::5], strict=True):
        chooser["preferences"] = {"channels": {"sms": False}}
        owner["devices"] = [{"token": f"{owner['id']:x>160}", "platform": "android"}]
    with timed():
        for part in db.chunks(people, settings.MAX_BULK_ITEMS):
            server.ask("POST", "recipients/bulk", {"recipients": part})
    added = Recipient.objects.filter(external_id__startswith="api")
    assert added.count() == 5 * added.filter(devices__isnull=False).count() == size


def csv_import(size, timed, server):
    """From the upload, through the check and its confirmation, to the last row stored."""
    rows = [["id", *seeds.profile("", 0), "plan"]]
    rows += ([f"csv{n}", *seeds.profile(f"csv{n}", n).values(), "free"] for n in range(size))
    file = ("people.csv", "\n".join(map(",".join, rows)))
    browser, secret = requests.Session(), get_random_string(32)
    browser.trust_env = False
    browser.cookies.update({"sessionid": signed_in().cookies["sessionid"].value})
    browser.cookies["csrftoken"] = browser.headers["X-CSRFToken"] = secret
    upload = server.url + list_of(RecipientImport, "add")
    browser.get(upload).raise_for_status()

    def wait_for(state):
        wait_until(RecipientImport.objects.filter(due_at=None).exists, PATIENCE)
        assert RecipientImport.objects.filter(state=state).exists()

    with timed():
        preview = browser.post(upload, {"tenant": Tenant.default().pk}, files={"file": file})
        wait_for("ready")
        browser.post(preview.url).raise_for_status()
        wait_for("done")
    added = Recipient.objects.filter(external_id__startswith="csv", attributes__plan="free")
    assert added.count() == size
