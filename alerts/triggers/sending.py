"""What every trigger needs: who watches an instrument, and a way to tell them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from alerts.models import FeedProblem, UnsentMessage, WatchlistEntry
from notifications import dispatcher
from notifications.infra import db
from notifications.models import Recipient, Tenant
from notifications.types import Payload, TypeSpec, registry


class Person(NamedTuple):
    id: int
    tenant_id: int

    def gets(self, message: TypeSpec, key: str = "") -> dispatcher.Personal:
        # The dispatcher needs no more of a recipient than this, so none is loaded.
        recipient = Recipient.from_db(None, ("id", "tenant_id"), self)
        return dispatcher.Personal(message, recipient, key)


def watchers(instrument_ids: Collection[int]) -> dict[int, list[Person]]:
    """By instrument."""
    found = defaultdict(list)
    entries = WatchlistEntry.objects.filter(instrument__among=instrument_ids)
    for instrument_id, *person in entries.values_list(
        "instrument", "recipient", "recipient__tenant"
    ):
        found[instrument_id].append(Person(*person))
    return found


def send(
    messages: Iterable[dispatcher.Personal],
    cancel_key: str = "",
    expires_at: datetime | None = None,
) -> None:
    """What one tenant's broken template refuses is kept, and stops no price or other message."""
    batches = defaultdict(list)
    for each in messages:
        assert isinstance(each.message, TypeSpec)
        batches[each.to.tenant_id, each.message.declaration.key].append(each)
    for (tenant_id, type_key), batch in sorted(batches.items()):
        try:
            dispatcher.dispatch_many(batch, cancel_key=cancel_key, expires_at=expires_at)
        except dispatcher.Refused as refusal:
            FeedProblem.report("Sending", [(f"{type_key} in tenant {tenant_id}", str(refusal))])
            lifetime = registry[type_key].declaration.expires_after
            until = expires_at or (timezone.now() + lifetime if lifetime else None)
            db.insert_rows(
                UnsentMessage,
                ["recipient", "data", "key"],
                [(each.to.pk, vars(each.message), each.key) for each in batch],
                same={"type": type_key, "cancel_key": cancel_key, "expires_at": until},
            )


def retry_unsent() -> None:
    UnsentMessage.objects.filter(expires_at__lte=timezone.now()).delete()
    kinds = UnsentMessage.objects.values("recipient__tenant", "type", "cancel_key", "expires_at")
    for kind in list(kinds.distinct().order_by("expires_at")):
        with suppress(dispatcher.Refused):  # staff have been told already
            while _retry_some(kind):
                pass


@transaction.atomic
def _retry_some(kind: Mapping[str, Any]) -> bool:
    waiting = UnsentMessage.objects.filter(**kind).select_related("recipient").order_by("id")
    rows = list(waiting.select_for_update(skip_locked=True, of=["self"])[: db.chunk_size()])
    dispatcher.dispatch_many(
        (dispatcher.Personal(Payload(row.type, row.data), row.recipient, row.key) for row in rows),
        cancel_key=kind["cancel_key"],
        expires_at=kind["expires_at"],
    )
    UnsentMessage.objects.filter(id__among=[row.pk for row in rows]).delete()
    return bool(rows)


def cancel(tenant: Tenant, key: str) -> None:
    # In this order, so that a retry cannot move a message past both.
    UnsentMessage.objects.filter(recipient__tenant=tenant, cancel_key=key).delete()
    dispatcher.cancel_by_key(tenant, key)
