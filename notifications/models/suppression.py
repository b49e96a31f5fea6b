from collections.abc import Iterable
from typing import Any

from django.db import models
from django.utils import timezone

from notifications.infra import db
from notifications.models.choices import Channel
from notifications.models.tenant import Tenant


class Suppression(models.Model):
    """An address that must not be sent to."""

    class Cause(models.TextChoices):
        """The strongest first."""

        HARD_BOUNCE = "hard_bounce"
        COMPLAINT = "complaint"
        UNSUBSCRIBE = "unsubscribe"

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="suppressions")
    channel = models.CharField(max_length=10, choices=Channel, default=Channel.EMAIL)
    address = models.CharField(max_length=254)
    cause = models.CharField(
        max_length=20, choices=Cause, help_text="Only a hard bounce stops mandatory types."
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["address", "channel", "tenant"], name="suppression_unique"
            )
        ]

    def __str__(self) -> str:
        return self.address

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.clean()
        super().save(*args, **kwargs)

    @classmethod
    def add(cls, tenant_id: int, channel: str, addresses: Iterable[str], cause: str) -> None:
        cls.add_each(tenant_id, [(address.lower(), channel, cause) for address in addresses])

    @classmethod
    def add_each(cls, tenant_id: int, entries: Iterable[tuple[str, str, str]]) -> None:
        """Each is an address, its channel and a cause. An address keeps its strongest cause."""
        weakest_last = sorted(entries, key=lambda entry: cls.Cause.values.index(entry[2]))
        strongest = {entry[:2]: entry for entry in reversed(weakest_last)}
        db.insert_rows(
            cls,
            ["address", "channel", "cause"],
            sorted(strongest.values()),  # one order for everyone, so that none can deadlock
            same={"tenant": tenant_id},
            on_conflict="ON CONFLICT (address, channel, tenant_id) DO UPDATE SET "
            f"cause = excluded.cause WHERE excluded.cause = %s OR {cls._meta.db_table}.cause = %s",
            params=[cls.Cause.HARD_BOUNCE.value, cls.Cause.UNSUBSCRIBE.value],
        )

    def clean(self) -> None:
        self.address = self.address.lower()
