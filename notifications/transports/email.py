from collections.abc import Collection

from notifications.models import Channel
from notifications.transports.base import Address, Addressee, Transport
from notifications.transports.email_services import SERVICES
from notifications.transports.smtp import SmtpConnection


class EmailTransport(Transport):
    channel = Channel.EMAIL
    connectors = {"smtp": SmtpConnection, **SERVICES}
    editor_fields = ("title", "body", "format", "layout", "action_label", "action_url")
    preview_template = "admin/previews/email.html"

    def addresses(self, people: Collection[Addressee]) -> dict[int, list[Address]]:
        return {person.id: [Address(person.email)] for person in people if person.email}
