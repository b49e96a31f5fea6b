"""Finds and locks learners, a chunk at a time."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection
from datetime import date, datetime, time
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet

from learning import days, rules
from learning.models import Learner, current_zone
from notifications.infra import db
from notifications.infra.wake import stopping
from notifications.models import Recipient

logger = logging.getLogger(__name__)

# Of a recipient, only what the dispatcher needs.
_LOADED = [
    *(field.name for field in Learner._meta.concrete_fields),
    *("recipient__tenant", "recipient__external_id"),
]


class Cohort(NamedTuple):
    """A tenant's learners whose clocks agree, and whose day ends at the same moment."""

    tenant_id: int
    today: date
    ends_at: datetime
    clock: time
    zones: list[str]

    @property
    def learners(self) -> QuerySet[Learner]:
        return Learner.objects.filter(recipient__tenant=self.tenant_id, timezone__in=self.zones)


def cohorts(now: datetime) -> list[Cohort]:
    zones = defaultdict(list)
    for tenant_id, zone in Learner.objects.values_list("recipient__tenant", "timezone").distinct():
        local = days.local(now, zone)
        zones[tenant_id, local.date(), days.end_of(local.date(), zone), local.time()].append(zone)
    return [Cohort(*shared, names) for shared, names in zones.items()]


def load(rows: QuerySet[Learner], now: datetime) -> list[Learner]:
    """The learners with their recipients, each in the time zone that they have now."""
    found = rows.select_related("recipient").only(*_LOADED)
    learners: list[Learner] = []
    for learner in found.annotate(zone=current_zone()):
        rules.move(learner, learner.zone, now)
        learners.append(learner)
    return learners


def lock(rows: QuerySet[Learner]) -> QuerySet[Learner]:
    # One order for everyone, so that none can deadlock.
    return rows.order_by("id").select_for_update(of=["self"])


def newcomer(recipient: Recipient) -> Learner:
    return Learner(
        recipient_id=recipient.pk, timezone=recipient.timezone or recipient.tenant.timezone
    )


def enrol(recipients: Collection[Recipient], now: datetime) -> dict[int, Learner]:
    """Each recipient's locked learner by recipient id. Those who had none now have one."""
    by_id = {recipient.pk: recipient for recipient in recipients}
    Learner.objects.bulk_create(
        [newcomer(by_id[id_]) for id_ in sorted(by_id)], ignore_conflicts=True
    )
    found = load(lock(Learner.objects.filter(recipient__among=by_id)), now)
    return {learner.recipient_id: learner for learner in found}


def in_chunks(
    learners: QuerySet[Learner], due: Q, work: Callable[[QuerySet[Learner]], None]
) -> None:
    """Gives `work` each chunk of `learners` that is `due` once locked, in its own transaction."""
    for ids in db.chunks(learners.filter(due).order_by("id").values_list("id", flat=True)):
        if stopping.is_set():
            return
        try:
            with transaction.atomic():
                # By id alone: given a zone too, the database may read all of it for each chunk.
                work(lock(Learner.objects.filter(due, id__among=ids)))
        except Exception:
            # They stay due for the next run. One tenant's broken template stops no other tenant.
            logger.exception("A learning job failed for the chunk from learner %s", ids[0])
