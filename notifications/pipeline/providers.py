"""Which provider serves a tenant's channel."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal, NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from notifications.infra import crypto, db
from notifications.models import Provider
from notifications.transports import TRANSPORTS, connector
from notifications.transports.connection import Connection

# For the channels that need no set-up. They have no rows.
BUILT_IN = {
    channel: Provider(channel=channel, kind=kind, name=way.label, connections=way.usual_connections)
    for channel, transport in TRANSPORTS.items()
    if not transport.needs_provider
    for kind, way in transport.connectors.items()
}


class Health(NamedTuple):
    provider: Provider
    state: Literal["up", "down"]
    since: datetime | None
    detail: str


def health(tenant_ids: Collection[int]) -> list[Health]:
    """How the tenants' providers, and the shared ones, fared when they were last used."""
    active = _active().instances(tenants=tenant_ids)
    return [
        Health(each, "down" if each.down_since else "up", each.down_since, each.last_error)
        for each in sorted(active, key=lambda each: (each.channel, each.priority, each.pk))
    ]


@db.prepared
def _active() -> QuerySet[Provider]:
    usable = Q(tenant=None) | Q(tenant__among=db.slot("tenants"))
    return Provider.objects.filter(usable, is_active=True)


def in_use(tenant_ids: Collection[int]) -> dict[tuple[int, str, str], list[Provider]]:
    """By tenant id, channel and network: the provider to use, then those to fail over to.

    A tenant that has a provider of its own never uses a shared one.
    """
    active = _active().instances(tenants=tenant_ids)
    found: dict[tuple[int, str, str], list[Provider]] = {}
    for provider in sorted(active, key=Provider.precedence):
        for tenant_id in [provider.tenant_id] if provider.tenant_id else tenant_ids:
            for network in _kind(provider).networks:
                first, *_ = chain = found.setdefault(
                    (tenant_id, provider.channel, network), [provider]
                )
                can_stand_in = _kind(first).fails_over and _kind(provider).fails_over
                if provider != first and provider.tenant_id == first.tenant_id and can_stand_in:
                    chain.append(provider)
    for channel, provider in BUILT_IN.items():
        for tenant_id in tenant_ids:
            found.setdefault((tenant_id, channel, ""), [provider])
    return found


def _kind(provider: Provider) -> type[Connection]:
    return connector(provider.channel, provider.kind)


@transaction.atomic
def sync_environment(sends: Collection[str] = ()) -> None:
    """Mirrors the providers in this process's environment into rows.

    Only a process that `sends` a channel may remove its provider. Otherwise a shell or a web
    process started without EMAIL_URL would turn email off for everyone.
    """
    db.lock(["environment providers"])
    rows = {row.channel: row for row in Provider.objects.filter(from_environment=True)}
    for channel, values in settings.ENVIRONMENT_PROVIDERS.items():
        if values:
            _mirror(rows.get(channel) or Provider(channel=channel, from_environment=True), values)
        elif channel in rows and channel in sends:
            rows[channel].delete()


def _mirror(provider: Provider, values: dict[str, Any]) -> None:
    with suppress(crypto.Unreadable):
        if all(getattr(provider, name) == value for name, value in values.items()):
            return  # saving would encrypt afresh, and make every worker reconnect
    provider.name = f"{values['kind'].upper()} from the environment"
    for name, value in values.items():
        setattr(provider, name, value)
    provider.save()
