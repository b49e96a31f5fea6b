from typing import Any

from django.db import models
from django.utils import timezone

from notifications.infra import crypto
from notifications.models.category import Category
from notifications.models.choices import Priority, Reason
from notifications.models.fields import JSONText, uuid7
from notifications.models.notification_type import NotificationType
from notifications.models.tenant import Tenant

MASK = "••••••"

_UNCHECKED: dict[str, Any] = {"db_constraint": False, "db_index": False}


class Event(models.Model):
    """One accepted request, with everything that it will be rendered from frozen."""

    id = models.UUIDField(primary_key=True, default=uuid7, editable=False)
    tenant = models.ForeignKey(Tenant, models.PROTECT, related_name="events", db_index=False)
    type = models.ForeignKey(NotificationType, models.PROTECT, related_name="events")
    # Stands in for the type's own, when staff pick one for a broadcast.
    category = models.ForeignKey(
        Category, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    # Secret fields stand as MASK here. Their values are encrypted apart, and erased as soon as
    # nothing waits to be sent.
    data = JSONText(default=dict)
    sealed_secrets = models.TextField(blank=True)
    # {channel: {language: id of a template version}}, with a key for each channel that is on.
    templates = JSONText(default=dict)
    # {language: text}, for inbox text that is the same for everyone and so is stored once.
    inbox_texts = JSONText(default=dict)
    language = models.CharField(max_length=35, blank=True)
    entity = models.CharField(max_length=255, blank=True)
    priority = models.SmallIntegerField(choices=Priority, default=Priority.REQUEST)
    recipient_count = models.PositiveIntegerField("recipients", default=0)
    idempotency_key = models.CharField(max_length=255, blank=True)
    fingerprint = models.CharField(max_length=32, blank=True)
    created_at = models.DateTimeField("accepted", default=timezone.now)
    send_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, blank=True)
    topic = models.CharField(max_length=255, blank=True)
    address = models.CharField(max_length=254, blank=True)  # in place of the recipient's own
    has_attachments = models.BooleanField(default=False)
    is_test = models.BooleanField("test", default=False)

    cancel_key = models.CharField(max_length=255, blank=True)
    replace_key = models.CharField(max_length=255, blank=True)
    cancelled_at = models.DateTimeField(null=True, blank=True)
    retracted_at = models.DateTimeField(null=True, blank=True)
    is_paused = models.BooleanField("paused", default=False)

    resend_of = models.ForeignKey(
        "self", models.DO_NOTHING, null=True, blank=True, related_name="+", **_UNCHECKED
    )
    # The events that follow this one up: [[id, seconds after]].
    nudges = JSONText(default=list)
    # In a nudge: the ids of the events that led to it, the nearest first, and its condition.
    follows = JSONText(default=list)
    condition = models.CharField(max_length=100, blank=True)
    # Its counts as they stood before retention began to remove the rows that they come from.
    final_counts = JSONText(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["tenant", "id"], name="event_by_tenant"),
            models.Index(
                fields=["id"], condition=models.Q(sealed_secrets__gt=""), name="event_with_secrets"
            ),
            models.Index(
                fields=["cancel_key"], condition=models.Q(cancel_key__gt=""), name="event_to_cancel"
            ),
            models.Index(
                fields=["replace_key"],
                condition=models.Q(replace_key__gt=""),
                name="event_to_replace",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.type} {self.id}"

    @property
    def is_broadcast(self) -> bool:
        return self.category_id is not None

    @property
    def secrets(self) -> dict[str, Any]:
        return crypto.decrypt(self.sealed_secrets) if self.sealed_secrets else {}

    @property
    def secrets_are_erased(self) -> bool:
        return not self.sealed_secrets and MASK in self.data.values()


class Attachment(models.Model):
    event = models.ForeignKey(Event, models.CASCADE, related_name="attachments")
    filename = models.CharField(max_length=255)
    content_type = models.CharField(max_length=255)
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.filename


class AudienceChunk(models.Model):
    """Part of an event's audience that is still to be fanned out, which deletes it."""

    event = models.ForeignKey(Event, models.CASCADE, related_name="chunks")
    recipient_ids = JSONText(default=list)
    size = models.PositiveIntegerField()
    # Each recipient's own data, in the same order, when it differs from person to person.
    own_data = JSONText(null=True)
    # In place of ids: people to look up when it is due, or the teams that follow the type.
    selection = JSONText(null=True)
    for_teams = models.BooleanField(default=False)
    stop = models.CharField(max_length=20, choices=Reason, blank=True)  # why these get nothing
    queue = models.CharField(max_length=20)
    due_at = models.DateTimeField()
    failures = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    crashes = models.PositiveSmallIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["queue", "due_at"], name="chunk_due")]

    def __str__(self) -> str:
        return f"{self.size} recipients"
