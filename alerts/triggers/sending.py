"""What every trigger needs: who watches an instrument, and a way to tell them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from alerts.models import FeedProblem, WatchlistEntry
from notifications import dispatcher
from notifications.models import Recipient
from notifications.types import TypeSpec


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


def send(messages: Iterable[dispatcher.Personal], **options: Any) -> set[int]:
    """Returns those whom a tenant's broken template fails. It stops no price or other message."""
    refused: set[int] = set()
    batches = defaultdict(list)
    for each in messages:
        assert isinstance(each.message, TypeSpec)
        batches[each.to.tenant_id, each.message.declaration.key].append(each)
    for (tenant_id, type_key), batch in sorted(batches.items()):
        try:
            dispatcher.dispatch_many(batch, **options)
        except dispatcher.Refused as refusal:
            FeedProblem.report("Sending", [(f"{type_key} in tenant {tenant_id}", str(refusal))])
            refused.update(each.to.pk for each in batch)
    return refused
