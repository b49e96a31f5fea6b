"""What a request may say beyond its type, data and recipients."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils import timezone

from notifications.infra import documents
from notifications.infra.errors import Refused, within
from notifications.models import Channel
from notifications.models.fields import validate_language
from notifications.models.recipient import e164
from notifications.transports.base import Attachment

MAX_KEY_LENGTH = 255
LATEST = timedelta(days=3653)


@dataclass(kw_only=True)
class Options:
    channels: Collection[str] | None = None
    language: str = ""
    entity: str = ""
    send_at: datetime | None = None
    expires_at: datetime | None = None
    topic: str = ""
    cancel_key: str = ""
    replace_key: str = ""
    attachments: Sequence[Attachment] = ()  # for email
    address: str = ""  # used this once, in place of the one recipient's own email or phone

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.type is str:
                check_key(value, field.name)
            elif isinstance(value, datetime):
                if timezone.is_naive(value):
                    raise Refused(field.name, "Needs a time zone, as in 2027-03-01T09:00:00Z.")
                if abs(value - timezone.now()) > LATEST:
                    raise Refused(field.name, "Must be within ten years of now.")
                # Within one zone, Python adds and compares by the wall clock.
                setattr(self, field.name, value.astimezone(UTC))
        if self.channels is not None and not (self.channels and set(self.channels) <= {*Channel}):
            raise Refused("channels", f"Must list one or more of {', '.join(Channel.values)}.")
        self._check_attachments()
        for name, check in (("language", validate_language), ("address", self._check_address)):
            if value := getattr(self, name):
                with within(name):
                    check(value)

    def signature(self) -> dict[str, Any]:
        """What tells this request from another, as plain data."""
        files = [(name, kind, sha256(body).hexdigest()) for name, kind, body in self.attachments]
        return {**vars(self), "channels": sorted(self.channels or ()), "attachments": files}

    def _check_address(self, address: str) -> None:
        match list(self.channels or ()):
            case [Channel.EMAIL]:
                validate_email(address)
            case [Channel.SMS]:
                self.address = e164(address)
            case _:
                raise ValidationError("Needs `channels` to be just email, or just sms.")

    def _check_attachments(self) -> None:
        if sum(len(each.content) for each in self.attachments) > settings.MAX_REQUEST_BYTES:
            raise Refused("attachments", f"The limit is {settings.MAX_REQUEST_BYTES} bytes in all.")
        for index, (filename, content_type, _) in enumerate(self.attachments):
            if not (0 < len(filename) <= MAX_KEY_LENGTH and filename.isprintable()):
                raise Refused(f"attachments[{index}].filename", "Must be one short line of text.")
            if not re.fullmatch(r"[\w.+-]{1,100}/[\w.+-]{1,100}", content_type, re.ASCII):
                raise Refused(f"attachments[{index}].content_type", "Must be like application/pdf.")


def check_key(value: Any, field: str) -> None:
    if not isinstance(value, str) or len(value) > MAX_KEY_LENGTH:
        raise Refused(field, f"Must be a string within the limit of {MAX_KEY_LENGTH} characters.")
    documents.check(value, field, levels=0)
