"""Setting a recipient's details from what a caller sent, wherever it was sent."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from operator import attrgetter
from typing import Any

from django.core.exceptions import ValidationError

from notifications.inbox import live
from notifications.infra import documents
from notifications.infra.errors import Refused
from notifications.models import DeliveryRecord, Reason, Recipient
from notifications.pipeline import holds, withdrawal

_EXPECTED = {"attributes": (dict, "an object"), "is_active": (bool, "true or false")}
_ID, *_DETAILS = (
    field for field in Recipient._meta.fields if field.name in ("external_id", *Recipient.PROFILE)
)
_FIELDS = {field.name: field for field in _DETAILS}
_profile_of = attrgetter(*_FIELDS)
_DEFAULTS: Any = [field.get_default() for field in Recipient._meta.concrete_fields]


def draft(external_id: str, values: Mapping[str, Any], prefix: str = "") -> Recipient:
    """A checked recipient to take values from, and not to save."""
    recipient = Recipient(*_DEFAULTS)  # twice as quick as letting it work them out
    recipient.external_id = external_id
    apply(recipient, values, prefix)
    return recipient


def apply(recipient: Recipient, values: Mapping[str, Any], prefix: str = "") -> list[str]:
    """Sets and checks `values`, and returns the names of the fields that changed.

    Null restores a default. Attributes are merged key by key, and a null one is removed.
    """
    before = _profile_of(recipient)
    for name, value in values.items():
        if name not in _FIELDS:
            raise Refused(prefix + name, "Is not a field of a recipient.")
        kind, description = _EXPECTED.get(name, (str, "a string"))
        if value is None:
            value = _FIELDS[name].get_default()
        elif not isinstance(value, kind):
            raise Refused(prefix + name, f"Must be {description}.")
        elif isinstance(value, dict):
            merged = documents.checked({**recipient.attributes, **value}, prefix + name)
            value = {key: item for key, item in merged.items() if item is not None}
        elif isinstance(value, str):
            documents.check(value := value.strip(), prefix + name, levels=0)
        setattr(recipient, name, value)
    _validate(recipient, values, prefix)
    after = _profile_of(recipient)
    return [name for name, old, new in zip(_FIELDS, before, after, strict=True) if old != new]


def _validate(recipient: Recipient, given: Mapping[str, Any], prefix: str) -> None:
    """The model's own checks of text. `clean_fields` would also convert and recheck the rest."""
    name = "id"
    try:
        _ID.clean(recipient.external_id, recipient)
        for name in _FIELDS:
            if isinstance(given.get(name), str):
                _validate_text(name, getattr(recipient, name))
        recipient.clean()
    except ValidationError as error:
        name = min(getattr(error, "error_dict", [name]))
        raise Refused(prefix + name, error.messages[0]) from None


@lru_cache(maxsize=256)  # languages and time zones repeat
def _validate_text(name: str, text: str) -> None:
    _FIELDS[name].run_validators(text)


def follow_changes(recipient_ids: Collection[int], changed: Collection[str]) -> None:
    """Brings what is waiting in line with the fields that were just saved."""
    if "is_active" in changed:
        disabled = Recipient.objects.filter(id__among=recipient_ids, is_active=False)
        deliveries = DeliveryRecord.objects.filter(recipient__in=disabled)
        withdrawal.stop_deliveries(deliveries, Reason.DISABLED)
        live.announce(recipient_ids)  # their sockets close
    if "timezone" in changed:
        holds.reconsider(recipient_ids)
