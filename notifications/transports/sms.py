from collections.abc import Collection
from typing import Any

from notifications.models import Channel
from notifications.rendering import Content
from notifications.transports import sms_text
from notifications.transports.base import Address, Addressee, Transport
from notifications.transports.twilio import TwilioConnection
from notifications.transports.vonage import VonageConnection


class SmsTransport(Transport):
    channel = Channel.SMS
    connectors = {"twilio": TwilioConnection, "vonage": VonageConnection}
    editor_fields = ("body", "action_url")
    preview_template = "admin/previews/sms.html"

    def addresses(self, people: Collection[Addressee]) -> dict[int, list[Address]]:
        return {person.id: [Address(person.phone)] for person in people if person.phone}

    def preview(self, content: Content) -> dict[str, Any]:
        text = sms_text.text_of(content)
        return {"text": text, "size": sms_text.size(text)}
