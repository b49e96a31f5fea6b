from datetime import datetime
from typing import Any

from django.db import models
from django.utils import timezone

from notifications.models.choices import Channel, Reason, Status
from notifications.models.destination import Destination
from notifications.models.device import DeviceToken
from notifications.models.event import Event
from notifications.models.fields import JSONText
from notifications.models.notification import Notification
from notifications.models.provider import Provider
from notifications.models.recipient import Recipient
from notifications.models.tenant import Tenant

RETRYABLE = (Status.FAILED, Status.DEAD)
NOT_SENT = (*RETRYABLE, Status.SKIPPED, Status.CANCELLED)

_UNCHECKED: dict[str, Any] = {"related_name": "+", "db_constraint": False, "db_index": False}


def masked(address: str) -> str:
    name, at, domain = address.rpartition("@")
    return f"{name[:1]}***@{domain}" if at else f"***{address[-4:]}"


class DeliveryRecord(models.Model):
    """One message to one address or device. The waiting ones are the queue of things to send.

    A digest has no event: its members have. A post to a team has no recipient.
    """

    # Checking a foreign key locks the row it points to, which costs more than the insert.
    tenant = models.ForeignKey(Tenant, models.DO_NOTHING, **_UNCHECKED)
    event = models.ForeignKey(
        Event, models.CASCADE, null=True, related_name="deliveries", db_constraint=False
    )
    notification = models.ForeignKey(
        Notification, models.CASCADE, null=True, related_name="deliveries", db_constraint=False
    )
    recipient = models.ForeignKey(
        Recipient,
        models.CASCADE,
        null=True,
        related_name="deliveries",
        db_constraint=False,
        db_index=False,
    )
    channel = models.CharField(max_length=10, choices=Channel)
    address = models.CharField(max_length=1024)
    # The record outlives its device, its destination and its provider.
    device = models.ForeignKey(DeviceToken, models.DO_NOTHING, null=True, **_UNCHECKED)
    destination = models.ForeignKey(Destination, models.DO_NOTHING, null=True, **_UNCHECKED)
    provider = models.ForeignKey(Provider, models.DO_NOTHING, null=True, **_UNCHECKED)
    merged_into = models.ForeignKey(
        "self",
        models.DO_NOTHING,
        null=True,
        related_name="members",
        db_constraint=False,
        db_index=False,
    )
    provider_message_id = models.CharField(max_length=255, blank=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    reason = models.CharField(max_length=20, choices=Reason, blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    # The latest attempts that went wrong: [{"at", "reason", "detail"}].
    errors = JSONText(default=list)
    created_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True, blank=True)

    lane = models.CharField(max_length=60)
    # When a worker should next take the row: its time to go, or the end of its lease. Null once
    # it has an outcome, which takes it out of the queue's index.
    due_at = models.DateTimeField(null=True)
    lease = models.BigIntegerField(null=True)
    lapses = models.PositiveSmallIntegerField(default=0)
    down_since = models.DateTimeField(null=True)
    # Set when it is cancelled too late to be ended: it may be on the wire, but is not tried again.
    stop = models.CharField(max_length=20, choices=Reason, blank=True)

    # When its channel's delay and its type's batch window end.
    ready_at = models.DateTimeField(null=True)
    batch_key = models.CharField(max_length=32, blank=True)
    counted_at = models.DateTimeField(null=True)  # towards that day's cap
    crashes = models.PositiveSmallIntegerField(default=0)  # while being released from a hold

    class Meta:
        verbose_name = "delivery"
        verbose_name_plural = "deliveries"
        indexes = [
            models.Index(
                fields=["lane", "due_at"],
                condition=models.Q(due_at__isnull=False),
                name="delivery_due",
            ),
            models.Index(fields=["recipient"], name="delivery_by_recipient"),
            models.Index(
                fields=["merged_into"],
                condition=models.Q(merged_into__isnull=False),
                name="delivery_members",
            ),
            models.Index(
                fields=["status", "id"],
                condition=models.Q(status=Status.FAILED) | models.Q(status=Status.DEAD),
                name="delivery_dead_letters",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_channel_display()} to {self.masked_address}"

    @property
    def goes_at(self) -> datetime | None:
        """When a waiting message will next be tried."""
        is_timed = self.status == Status.PENDING and self.reason != Reason.PAUSED
        return self.due_at if is_timed else None

    @property
    def is_digest(self) -> bool:
        return self.event_id is None

    @property
    def masked_address(self) -> str:
        """A destination is known by its name, which is no secret."""
        return self.address if self.destination_id else masked(self.address)
