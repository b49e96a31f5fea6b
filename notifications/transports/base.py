"""What the pipeline asks of a channel, and the few answers that it understands."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from notifications.models import Destination, DeviceToken, Suppression, Tenant
from notifications.rendering import Content

if TYPE_CHECKING:
    from notifications.transports.connection import Connection


WEB_PUSH = DeviceToken.Kind.WEBPUSH.value


class Addressee(Protocol):
    @property
    def id(self) -> int: ...
    @property
    def email(self) -> str: ...
    @property
    def phone(self) -> str: ...


class Address(NamedTuple):
    value: str  # stored with the delivery, so never a secret
    device_id: int | None = None
    kind: str = ""
    platform: str = ""
    keys: str = ""  # a Web Push subscription's, as JSON
    destination: Destination | None = None
    endpoint: str = ""  # names the server, if the address and not the provider decides which

    @property
    def network(self) -> str:
        """Push has two, which different providers serve. Other channels have one, unnamed."""
        return WEB_PUSH if self.kind == WEB_PUSH else ""


class Attachment(NamedTuple):
    filename: str
    content_type: str
    content: bytes


class Outgoing(NamedTuple):
    reference: str  # the same on every attempt, so that the receiver can drop a repeat
    tenant: Tenant
    address: Address
    content: Content
    data: Mapping[str, str]
    badge: int = 0
    replaces: str = ""  # shared with any earlier message that this one takes the place of
    expires_at: datetime | None = None
    created_at: datetime | None = None
    event_id: UUID | None = None  # a digest has none
    type_key: str = ""
    template_id: int = 0
    recipient_id: str = ""  # the caller's own; a post to a team has none
    event_data: Mapping[str, Any] = {}  # with secret fields masked
    attachments: Sequence[Attachment] = ()
    is_urgent: bool = False

    def seconds_left(self, most: int) -> int:
        """How long a provider may go on trying."""
        left = (self.expires_at - timezone.now()).total_seconds() if self.expires_at else most
        return int(min(max(left, 0), most))


class Verdict(Enum):
    SENT = auto()
    # These use up an attempt.
    TRY_AGAIN = auto()
    TROUBLE = auto()  # no answer, or an internal error: an outage, if other messages meet it too
    # These are not the message's fault, so they use none.
    PROVIDER_DOWN = auto()
    SENDER_REFUSED = auto()  # other tenants' senders may still be welcome
    SLOW_DOWN = auto()  # and the messages behind it wait too
    OVER_QUOTA = auto()  # perhaps only this device's, so the others go on
    # These are final.
    REJECTED = auto()
    DEAD_ADDRESS = auto()
    OPTED_OUT = auto()


class Result(NamedTuple):
    verdict: Verdict
    detail: str = ""
    message_id: str = ""
    retry_after: float | None = None
    worked_at: float = 0  # with TROUBLE: when the provider last gave any message a proper answer


class Transport(ABC):
    channel: ClassVar[str]
    # How to reach each kind of provider.
    connectors: ClassVar[Mapping[str, type["Connection"]]]
    # If not, its first connector serves every tenant without being set up.
    needs_provider: ClassVar[bool] = True
    shows_badge: ClassVar[bool] = False
    # Its tab in the template editor: the fields of a version that it uses, and their preview.
    editor_fields: ClassVar[Sequence[str]] = ("title", "body", "action_label", "action_url")
    preview_template: ClassVar[str] = "admin/preview.html"

    @abstractmethod
    def addresses(self, people: Collection[Addressee]) -> dict[int, list[Address]]:
        """Where each person can be reached, by recipient id, in a fixed number of queries."""

    def retire(self, tenant_id: int, addresses: list[Address]) -> None:
        """Stops using addresses that the provider says are gone."""
        values = [address.value for address in addresses]
        Suppression.add(tenant_id, self.channel, values, Suppression.Cause.HARD_BOUNCE)

    def bound_for(self, endpoints: Collection[str]) -> Q:
        """Selects the deliveries to these endpoints, where addresses have any."""
        raise NotImplementedError

    def preview(self, content: Content) -> dict[str, Any]:
        """The context of `preview_template`."""
        return {"content": content}

    def note_use(self, addresses: list[Address], now: datetime) -> None:  # noqa: B027
        """Told of the addresses that were just sent to."""
