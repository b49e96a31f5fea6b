"""An installation of its own, with providers on loopback, for the faults to act on."""

import asyncio
import json
import re
import secrets
import time
from collections import defaultdict, deque
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager, suppress

import requests

from tests.chaos.ledger import Recorder
from tests.fakes.chat import FakeSlack
from tests.fakes.fcm import FakeFcm
from tests.fakes.http import FakeHttp
from tests.fakes.sms import FakeTwilio
from tests.fakes.smtp import FakeSmtp
from tests.support.installation import Installation
from tests.support.services import Postgres, Redis

LEASE = 5
SEND_TIMEOUT = 3
REPLY_DELAY = 0.05  # so that a fault always finds messages on the wire
# The most that one worker has on the wire for a channel.
CONNECTIONS = {"email": 10, "push": 100, "sms": 10, "webhook": 200, "slack": 200}

SETTINGS = {
    "NOTIFICATION_LEASE": str(LEASE),
    "NOTIFICATION_SEND_TIMEOUT": str(SEND_TIMEOUT),
    "NOTIFICATION_RETRY_DELAY": "1",
    "NOTIFICATION_MAX_RETRIES": "10",
    "ALLOWED_PRIVATE_NETWORKS": "127.0.0.1/32",
}
SET_UP = """
from types import SimpleNamespace
from django.core.management import call_command
from django.db import transaction
from django.db.models import Value
from django.db.models.functions import Concat, LPad, Substr
from notifications.models import Recipient
from tests import factories
call_command("migrate")
factories.with_devices({people})
number = LPad(Substr("external_id", 2), 7, Value("0"))
Recipient.objects.update(phone=Concat(Value("+35191"), number))
twilio = SimpleNamespace(url={sms.url!r}, account={sms.account!r}, token={sms.token!r})
factories.twilio_provider(twilio)
with transaction.atomic():
    for person in Recipient.objects.all():
        for channel, url in (("webhook", {webhook.url!r}), ("slack", {slack.url!r})):
            factories.destination(url + "/" + person.external_id, channel, recipient=person)
text = {{"title": "{{{{ title }}}}", "body": "{{{{ title }}}}"}}
factories.make_type("chaos", ("in_app", "email", "push", "sms", "webhook", "slack"), text)
call_command("create_api_key", "chaos")
"""


def _read_mail(mail):
    title, id_ = (
        re.search(rb"(?mi)^%s:\s+(\S+)" % name, mail.raw)[1].decode()
        for name in (b"Subject", b"Message-ID")
    )
    return "email", mail.to.partition("@")[0], title, id_


def _read_push(push):
    id_ = push["apns"]["headers"]["apns-collapse-id"]
    return "push", push["token"], push["notification"]["title"], id_


def _read_sms(sms):
    return "sms", f"u{int(sms.to[-7:])}", sms.text, ""  # an SMS carries no id


def _read_webhook(call):
    return "webhook", call.path[1:], call.json["data"]["title"], call.headers["webhook-id"]


def _read_slack(call):
    return "slack", call.path[1:], call.json["text"], ""  # nor does a post to Slack


PROVIDERS = {
    "email": (FakeSmtp, _read_mail),
    "push": (FakeFcm, _read_push),
    "sms": (FakeTwilio, _read_sms),
    "webhook": (FakeHttp, _read_webhook),
    "slack": (FakeSlack, _read_slack),
}


class Stage:
    def __init__(self, embedded):
        self.embedded, self.fakes = embedded, {}
        for channel, (kind, read) in PROVIDERS.items():
            fake = self.fakes[channel] = kind()
            fake.received, fake.attempts = Recorder(fake, read), deque(maxlen=0)
            fake.delay = REPLY_DELAY

    @contextmanager
    def running(self, folder, people):
        with ExitStack() as stack:
            mail, phones, *_ = map(stack.enter_context, self.fakes.values())
            settings = SETTINGS | {"EMAIL_URL": mail.url, **phones.environment(folder)}
            if not self.embedded:
                self.postgres, self.redis = map(stack.enter_context, (Postgres(), Redis()))
                settings |= {"DATABASE_URL": self.postgres.url, "REDIS_URL": self.redis.url}
                settings |= {"SECRET_KEY": secrets.token_hex(32)}
            self.tocsin = tocsin = stack.enter_context(Installation(folder, **settings))
            tocsin.key = tocsin.python(SET_UP.format(people=people, **self.fakes)).splitlines()[-1]
            self.web = tocsin.serve()
            if not self.embedded:
                self.workers, self.beat = tocsin.workers(2), tocsin.beat()
            yield self

    @property
    def arrivals(self):
        return [arrival for fake in self.fakes.values() for arrival in list(fake.received)]

    @property
    def arrived(self):
        return sum(len(fake.received) for fake in self.fakes.values())

    def caught_up(self):
        """The time, once the fakes have read all that has been written to them."""

        async def turns():
            for _ in range(10):  # to accept a connection, read it and start its handler
                await asyncio.sleep(0.001)

        loops = [fake.loop for fake in self.fakes.values()]
        wait([asyncio.run_coroutine_threadsafe(turns(), loop) for loop in loops])
        return time.monotonic()

    def setbacks(self):
        """By message, what Tocsin itself recorded as going wrong."""
        rows = self.tocsin.query(
            "SELECT channel, external_id, idempotency_key, lapses, errors"
            " FROM notifications_deliveryrecord"
            " JOIN notifications_event ON notifications_event.id = event_id"
            " JOIN notifications_recipient ON notifications_recipient.id = recipient_id"
        )
        found = defaultdict(list)
        for *message, lapses, errors in rows:
            found[*message] = ["lapsed"] * lapses + [each["detail"] for each in json.loads(errors)]
        return found

    def send(self, title, to):
        """As a careful caller does: again under the same key, until it is accepted."""
        event, deadline = {"type": "chaos", "to": to, "data": {"title": title}}, time.time() + 180
        while time.time() < deadline:
            with suppress(requests.RequestException):
                response = self.tocsin.call("POST", "events", event, **{"Idempotency-Key": title})
                if response.ok:
                    return
                assert response.status_code == 503, response.text
            time.sleep(0.2)
        raise TimeoutError(f"The event {title} was never accepted.")
