"""Sends one message straight through a provider or to a destination, to see whether it works."""

import secrets

from django.core.validators import validate_email

from notifications.infra.errors import Refused, within
from notifications.models import Channel, Destination, Provider, Recipient, Tenant
from notifications.models.recipient import e164
from notifications.pipeline import breaker, providers
from notifications.rendering import Content
from notifications.transports import TRANSPORTS, connect, connector
from notifications.transports.base import Address, Outgoing, Result, Verdict
from notifications.transports.destinations import address_of

TYPE_KEY = "tocsin.test"
BODY = "If you can read this, it works."


def of_provider(provider: Provider, tenant: Tenant, to: str) -> Result:
    """`to` is an email address or a phone number. For push, it is a recipient's id."""
    result = _send(provider, tenant, _address(provider, tenant, to))
    if result.verdict is Verdict.SENT:
        breaker.reset(provider)
    return result


def of_destination(destination: Destination) -> Result:
    channel, tenant = destination.channel, destination.tenant
    provider, *_ = providers.in_use([tenant.pk])[tenant.pk, channel, ""]
    return _send(provider, tenant, address_of(destination))


def _address(provider: Provider, tenant: Tenant, to: str) -> Address:
    with within("to"):
        if provider.channel == Channel.SMS:
            return Address(e164(to))
        if provider.channel == Channel.EMAIL:
            validate_email(to)
            return Address(to)
    people = list(Recipient.objects.filter(tenant=tenant, external_id=to))
    networks = connector(provider.channel, provider.kind).networks
    for addresses in TRANSPORTS[provider.channel].addresses(people).values():
        if reachable := [address for address in addresses if address.network in networks]:
            return max(reachable, key=lambda address: address.device_id or 0)
    raise Refused("to", "No recipient with this id has a device that this provider reaches.")


def _send(provider: Provider, tenant: Tenant, address: Address) -> Result:
    content = Content(f"A test from {tenant.platform_name}", BODY, html=f"<p>{BODY}</p>")
    reference = f"test-{secrets.token_hex(8)}"
    message = Outgoing(reference, tenant, address, content, {"type": TYPE_KEY}, type_key=TYPE_KEY)
    try:
        connection = connect(provider)
        return connection.redacted(connection.send(message).result())
    except Exception as error:  # whatever it is, the person who asked needs to see it
        return Result(Verdict.PROVIDER_DOWN, str(error))
