"""Grants protection items. `rules` says when one is used."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Count
from django.utils import timezone

from learning import learners
from learning.days import day_of
from learning.models import ProtectionItem
from notifications.infra.errors import Refused
from notifications.models import Recipient

MOST_IN_A_GRANT = 100


@transaction.atomic
def grant(
    recipients: Collection[Recipient], count: int, grant_id: str = ""
) -> list[ProtectionItem]:
    """Gives each of them `count` items, except those who already had the grant with this id."""
    now = timezone.now()
    locked = learners.enrol(recipients, now)
    if grant_id:
        earlier = ProtectionItem.objects.filter(recipient__among=locked, grant_id=grant_id)
        for recipient_id, granted in earlier.values_list("recipient").annotate(Count("id")):
            if granted != count:
                raise Refused("id", f"Was already used for a grant of {granted}.")
            del locked[recipient_id]
    return ProtectionItem.objects.bulk_create(
        ProtectionItem(
            recipient=learner.recipient,
            grant_id=grant_id,
            granted_at=now,
            granted_on=day_of(now, learner.timezone),
        )
        for learner in locked.values()
        for _ in range(count)
    )
