from typing import Any

from django.core.validators import MinValueValidator
from django.db import models

from notifications.infra import crypto
from notifications.models.choices import Channel
from notifications.models.fields import between
from notifications.models.tenant import Tenant


class Provider(models.Model):
    """An outside service that carries one channel."""

    tenant = models.ForeignKey(
        Tenant,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="providers",
        help_text="When blank, it serves every tenant that has none of its own.",
    )
    channel = models.CharField(max_length=10, choices=Channel)
    kind = models.CharField(max_length=30)
    name = models.CharField(max_length=200)
    priority = models.PositiveSmallIntegerField(
        default=100, help_text="The lowest is used. While it is down, the next takes over."
    )
    connections = models.PositiveSmallIntegerField(
        default=10,
        validators=between(1, 1000),
        help_text="For each worker.",
    )
    rate_limit = models.FloatField(
        null=True,
        blank=True,
        validators=[MinValueValidator(0.001)],
        help_text="Messages a second, for all workers together. No limit when blank.",
    )
    options = models.JSONField(default=dict, blank=True)
    sealed_secrets = models.TextField(blank=True, editable=False)
    # The secrets that are read from the environment: the variable for each.
    secret_variables = models.JSONField(default=dict, editable=False)
    is_active = models.BooleanField("active", default=True)
    from_environment = models.BooleanField(default=False, editable=False)
    is_trusted = models.BooleanField(
        "trusted",
        default=True,
        help_text="It may reach private networks and read secrets from the environment, "
        "and only superusers may change it.",
    )

    # The breaker: since when it has been down, why, and when it is next tried.
    down_since = models.DateTimeField(null=True, editable=False)
    last_error = models.TextField(blank=True, editable=False)
    probe_at = models.DateTimeField(null=True, editable=False)
    # The rate limit: the Unix times up to which it is spent, by all messages and by bulk ones.
    spent_until = models.FloatField(default=0, editable=False)
    bulk_spent_until = models.FloatField(default=0, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["channel"],
                condition=models.Q(from_environment=True),
                name="one_environment_provider",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def precedence(self) -> tuple[bool, int, int]:
        """A sort key that puts a tenant's own providers before the shared ones."""
        return self.tenant_id is None, self.priority, self.pk

    @property
    def secrets(self) -> dict[str, Any]:
        return crypto.decrypt(self.sealed_secrets) if self.sealed_secrets else {}

    @secrets.setter
    def secrets(self, value: dict[str, Any]) -> None:
        self.sealed_secrets = crypto.encrypt(value)
