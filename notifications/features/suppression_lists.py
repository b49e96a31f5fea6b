"""Suppressions that a tenant brings, as against those that providers report."""

from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from notifications.infra.errors import Refused
from notifications.models import Channel, Suppression, Tenant
from notifications.models.recipient import e164

CHANNELS = [Channel.EMAIL.value, Channel.SMS.value]


def spelled(address: str) -> tuple[str, str]:
    """The address's channel, and the spelling that sending looks it up by."""
    try:
        if "@" not in address:
            return Channel.SMS.value, e164(address)
        validate_email(address)
        return Channel.EMAIL.value, address.lower()
    except ValidationError:
        problem = "Must be an email address, or a phone number with its country code."
        raise Refused("address", problem) from None


def draft(address: str, cause: str, channel: str = "") -> Suppression:
    own_channel, address = spelled(address)
    if channel not in ("", own_channel):
        raise Refused("channel", f"Must be {own_channel} for this address.")
    return Suppression(channel=own_channel, address=address, cause=cause)


def add(tenant: Tenant, drafts: Sequence[Suppression]) -> list[bool]:
    """Says which were new."""
    listed = tenant.suppressions.filter(address__among={each.address for each in drafts})
    known, were_new = set(listed.values_list("address", "channel")), []
    for each in drafts:
        were_new.append((each.address, each.channel) not in known)
        known.add((each.address, each.channel))
    Suppression.add_each(tenant.pk, [(each.address, each.channel, each.cause) for each in drafts])
    return were_new
