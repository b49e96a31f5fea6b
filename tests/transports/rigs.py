"""Each service behind one face: how to reach someone through it, and how it says each thing."""

import pytest
from standardwebhooks import Webhook

from notifications import dispatcher
from notifications.features import devices, vapid
from notifications.models import DeliveryRecord, NotificationType, Provider, Suppression
from notifications.types import Payload
from tests import factories
from tests.fakes.chat import FakeSlack, FakeTeams
from tests.fakes.fcm import FakeFcm
from tests.fakes.http import FakeHttp
from tests.fakes.mailgun import FakeMailgun
from tests.fakes.sms import SENDER, FakeTwilio, FakeVonage
from tests.fakes.smtp import FakeSmtp
from tests.fakes.web_push import FakePushService
from tests.support.work import drain

PHONE = "+351912345678"
TEXT = {"title": "{{ title }}", "body": "{{ body }}"}


class Rig:
    """The refusals are arguments of the fake's `refuse`."""

    temporary, permanent, dead, limited = (500,), (400,), None, (429,)
    throttled = (429,)  # with no word of how long
    provider = None

    def __init__(self, fake, person):
        self.fake, self.person = fake, person
        self.set_up()

    def send(self, title="Hello", body="It works", text=TEXT, **options):
        """Returns the stored delivery."""
        if not NotificationType.objects.filter(key="note").exists():
            factories.make_type("note", [self.channel], text)
        message = Payload("note", {"title": title, "body": body})
        event = dispatcher.dispatch(message, to=self.person, **options).event
        drain()
        return DeliveryRecord.objects.filter(event=event).first()

    def add_provider(self, kind, secrets, **options):
        values = {"channel": self.channel, "kind": kind, "name": kind}
        self.provider = Provider.objects.create(secrets=secrets, options=options, **values)

    def spoil_credentials(self):
        self.provider.secrets = dict.fromkeys(self.provider.secrets, "wrong-secret")
        self.provider.save()

    def is_retired(self):
        return Suppression.objects.filter(channel=self.channel, cause="hard_bounce").exists()


class Smtp(Rig):
    channel, server, limited = "email", FakeSmtp, None
    temporary, permanent = ("451 4.3.0 Try later", "message"), ("554 5.7.1 Spam", "message")
    dead, throttled = ("550 5.1.1 No such user",), ("451 4.7.1 Rate limit exceeded",)

    def set_up(self):
        self.fake.login = ("user", "smtp-password")
        self.provider = factories.smtp_provider(
            self.fake, "smtp-password", options={"username": "user"}
        )

    def shown(self, mail):
        assert mail.to == self.person.email
        return f"{mail.subject}\n{mail.text}"

    def reference(self, mail):
        return mail.parsed["Message-ID"]


class Mailgun(Rig):
    channel, server = "email", FakeMailgun

    def set_up(self):
        secrets = {"api_key": self.fake.key, "webhook_signing_key": self.fake.signing_key}
        url = f"{self.fake.url}/v3"
        self.add_provider("mailgun", secrets, endpoint=url, sender_domain=self.fake.domain)

    def shown(self, form):
        assert form["to"] == self.person.email
        return f"{form['subject']}\n{form['text']}"

    def reference(self, form):
        return form["h:Message-Id"]


class Twilio(Rig):
    channel, server = "sms", FakeTwilio
    permanent, dead, limited = (400, 21408), (400, 21211), (429, 20429)

    def set_up(self):
        self.person.phone = PHONE
        self.person.save()
        self.connect()

    def connect(self):
        self.provider = factories.twilio_provider(self.fake)

    def shown(self, sms):
        assert sms.to == PHONE
        return sms.text

    def reference(self, sms):
        return sms.form


class Vonage(Twilio):
    server = FakeVonage
    temporary, permanent, dead, limited = (200, 5), (200, 6), (200, 33), (429,)

    def connect(self):
        options = {"endpoint": self.fake.url, "api_key": self.fake.key, "sender": SENDER}
        self.add_provider("vonage", {"api_secret": self.fake.secret}, **options)


class Fcm(Rig):
    channel, server, dead = "push", FakeFcm, (404, "UNREGISTERED")

    def set_up(self):
        self.provider = factories.fcm_provider(self.fake)
        self.device = factories.DeviceFactory(recipient=self.person)

    def shown(self, push):
        assert push["token"] == self.device.token
        return "{title}\n{body}".format(**push["notification"])

    def reference(self, push):
        return push["android"]["notification"]["tag"]

    def spoil_credentials(self):
        self.fake.refuse(400, stage="oauth")

    def is_retired(self):
        return not self.person.devices.get().is_active


class WebPush(Fcm):
    server, dead = FakePushService, (410,)

    def set_up(self):
        devices.register(self.person, **self.fake.subscribe(vapid.public_key(self.person.tenant)))

    def shown(self, call):
        return "{title}\n{body}".format(**self.fake.opened(call))

    def reference(self, call):
        return call.headers["Topic"], self.fake.opened(call)["tag"]

    def spoil_credentials(self):
        self.fake.server_key = "another"


class Hook(Rig):
    channel, server, dead, unauthorised = "webhook", FakeHttp, (410,), (401,)

    def set_up(self):
        url = f"{self.fake.url}/secret-path"
        self.destination = factories.destination(url, self.channel, recipient=self.person)

    def shown(self, call):
        verified = Webhook(self.destination.signing_secrets[0]).verify(call.body, call.headers)
        return "{title}\n{body}".format(**verified["data"])

    def reference(self, call):
        return call.headers.get("webhook-id"), call.body

    def spoil_credentials(self):
        self.fake.refuse(*self.unauthorised)

    def is_retired(self):
        return not self.person.destinations.get().is_active


class Slack(Hook):
    channel, server = "slack", FakeSlack
    permanent, dead = (400, "invalid_payload"), (410, "channel_is_archived")
    unauthorised = (403, "action_prohibited")

    def shown(self, call):
        return self.fake.shown(call)


class Teams(Slack):
    channel, server = "teams", FakeTeams
    dead, unauthorised = (404, '{"error": {"code": "WorkflowNotFound"}}'), (401,)


ALL = [Smtp, Mailgun, Twilio, Vonage, Fcm, WebPush, Slack, Teams, Hook]


def through(*kinds):
    """Runs a test with the `rig` fixture for each of these."""
    names = [kind.__name__ for kind in kinds]
    return pytest.mark.parametrize("rig", kinds, ids=names, indirect=True)
