"""Giving failed and dead deliveries another chance."""

from django.db import transaction
from django.db.models import BigIntegerField, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from notifications.models import DeliveryRecord, Event, Status
from notifications.models.delivery import RETRYABLE
from notifications.pipeline import holds
from notifications.pipeline.lanes import Lane


@transaction.atomic
def retry(deliveries: QuerySet[DeliveryRecord]) -> int:
    """Queues those that can go again, with fresh attempts, and returns how many they are.

    A member of a digest goes again with its digest. A message that was cancelled meanwhile, or
    whose secret fields have been erased, cannot.
    """
    carriers = deliveries.values(
        carrier=Coalesce("merged_into", "id", output_field=BigIntegerField())
    )
    failed = DeliveryRecord.objects.filter(id__in=carriers, status__in=RETRYABLE, stop="")
    # Locked, so that the sweep cannot erase secrets between this check and the update.
    sensitive = Event.objects.filter(
        id__in=failed.filter(event__type__data_fields__is_secret=True).values("event")
    ).select_for_update()
    failed = failed.exclude(event__in=[event for event in sensitive if event.secrets_are_erased])
    lanes = dict(failed.values_list("id", "lane"))
    for lane in set(lanes.values()):
        if not lane.startswith(holds.LANE_PREFIX):  # which the sweep finds
            Lane.parse(lane).wake()
    return DeliveryRecord.objects.filter(id__among=lanes, status__in=RETRYABLE).update(
        status=Status.PENDING,
        reason="",
        attempts=0,
        lapses=0,
        down_since=None,
        due_at=timezone.now(),
    )
