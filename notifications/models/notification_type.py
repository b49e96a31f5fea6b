import uuid
from datetime import timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.utils.functional import cached_property

from notifications.infra.documents import dumps
from notifications.models.category import Category
from notifications.models.choices import Channel
from notifications.models.conditions import validate_condition
from notifications.models.fields import between, validate_key
from notifications.models.tenant import Tenant

if TYPE_CHECKING:
    from notifications.models.nudge import Nudge
    from notifications.models.template import Template, TemplateVersion

within_ten_years = between(timedelta(0), timedelta(days=3653))


class NotificationType(models.Model):
    """A kind of event: what data it carries, which channels it uses and how it is treated."""

    WHOLE_RECIPIENT = "recipient"
    # The fields that a declaration, the API and an exported file all give as they are.
    SETTINGS = (
        *("name", "group", "sent_when", "icon", "is_urgent", "is_mandatory", "is_summary"),
        *("expires_after", "entity_field", "batch_window", "batch_field", "condition"),
        *("client_type", "envelope"),
    )

    tenant = models.ForeignKey(
        Tenant, models.CASCADE, null=True, blank=True, help_text="Blank for every tenant."
    )
    key = models.CharField(max_length=100, validators=[validate_key])
    group = models.CharField(max_length=100, blank=True)
    name = models.CharField(max_length=200)
    sent_when = models.CharField(max_length=300, blank=True)
    category = models.ForeignKey(Category, models.PROTECT, related_name="types")
    # Those that a broadcast of this type may be filed under instead.
    other_categories = models.ManyToManyField(Category, related_name="+", editable=False)
    icon = models.CharField(max_length=100, blank=True)
    is_urgent = models.BooleanField("urgent", default=False, help_text="Goes first; never held.")
    is_mandatory = models.BooleanField(
        "mandatory", default=False, help_text="Ignores preferences; never held."
    )
    is_summary = models.BooleanField(
        "summary", default=False, help_text="May be delayed, but is never merged into a digest."
    )
    expires_after = models.DurationField(null=True, blank=True, validators=within_ten_years)
    entity_field = models.CharField(
        max_length=100,
        blank=True,
        help_text="The data field that says what it is about, or 'recipient'. Enables thresholds.",
    )
    batch_window = models.DurationField(
        null=True,
        blank=True,
        validators=within_ten_years,
        help_text="How long the first waits for others to be sent with it.",
    )
    batch_field = models.CharField(
        max_length=100, blank=True, help_text="Only events that agree on this field go together."
    )
    condition = models.CharField(
        max_length=100,
        blank=True,
        validators=[validate_condition],
        help_text="A registered check that is made before sending.",
    )
    client_type = models.CharField(
        max_length=100,
        blank=True,
        help_text="What apps get as `type`, if several share a screen. The key is then `subtype`.",
    )
    envelope = models.CharField(
        max_length=100, blank=True, help_text="An object in the data whose fields count as its own."
    )
    sample_data = models.JSONField(default=dict, blank=True)
    app = models.CharField(max_length=100, blank=True, editable=False)
    # The values that code last declared. A row that differs from them was edited by staff.
    declared = models.JSONField(default=dict, editable=False)
    # Changes with anything that `definition` loads.
    revision = models.UUIDField(default=uuid.uuid4, editable=False)

    class Meta:
        verbose_name = "type"
        constraints = [
            models.UniqueConstraint(fields=["key", "tenant"], name="type_unique"),
            models.UniqueConstraint(
                fields=["key"], condition=models.Q(tenant=None), name="shared_type_unique"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def fields(self) -> list["DataField"]:
        return list(self.data_fields.all())

    @cached_property
    def secret_fields(self) -> list[str]:
        return [field.name for field in self.fields if field.is_secret]

    @cached_property
    def client_fields(self) -> list[str]:
        return [field.name for field in self.fields if field.for_clients and not field.is_secret]

    @cached_property
    def by_channel(self) -> dict[str, "TypeChannel"]:
        return {settings.channel: settings for settings in self.channels.all()}

    @cached_property
    def follow_ups(self) -> list["Nudge"]:
        return list(self.nudges.all())

    @cached_property
    def all_templates(self) -> list["Template"]:
        """A tenant's own come last."""
        return sorted(self.templates.all(), key=lambda each: each.tenant_id is not None)

    @cached_property
    def published(self) -> dict[int, "TemplateVersion"]:
        return {t.published.pk: t.published for t in self.templates.all() if t.published}

    def client_data(self, data: dict[str, Any], notification_id: int | None) -> dict[str, str]:
        """What an app gets with a push or an inbox item. FCM takes only strings."""
        given = {name: data[name] for name in self.client_fields if data.get(name) is not None}
        return {
            **{name: _as_text(value) for name, value in given.items()},
            **({"subtype": self.key} if self.client_type else {}),
            "type": self.client_type or self.key,
            **({"notification_id": str(notification_id)} if notification_id else {}),
        }


class DataField(models.Model):
    class Kind(models.TextChoices):
        TEXT = "text"
        NUMBER = "number"
        BOOLEAN = "boolean", "Yes or no"
        DATE = "date", "Date or time"
        ANY = "any", "Any JSON"

    type = models.ForeignKey(NotificationType, models.CASCADE, related_name="data_fields")
    name = models.CharField(
        max_length=100,
        validators=[RegexValidator(r"^[A-Za-z]\w*\Z", "Use letters, digits and underscores.")],
    )
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.TEXT)
    is_required = models.BooleanField("required", default=True)
    is_secret = models.BooleanField(
        "secret", default=False, help_text="Encrypted while it waits, and never shown."
    )
    for_clients = models.BooleanField(
        default=True, help_text="Passed to apps, in push data and the inbox item."
    )

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["type", "name"], name="data_field_unique")]

    def __str__(self) -> str:
        return self.name


class TypeChannel(models.Model):
    """How a type uses one channel."""

    type = models.ForeignKey(NotificationType, models.CASCADE, related_name="channels")
    channel = models.CharField(max_length=10, choices=Channel)
    is_on = models.BooleanField("on", default=True)
    threshold = models.DurationField(
        default=timedelta(seconds=60),
        validators=within_ten_years,
        help_text="The least time between two about the same entity.",
    )
    resend_threshold = models.DurationField(
        default=timedelta(seconds=10), validators=within_ten_years
    )
    delay = models.DurationField(default=timedelta(0), validators=within_ten_years)
    only_if_unread = models.BooleanField(default=False)

    class Meta:
        verbose_name = "channel"
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["type", "channel"], name="type_channel_unique")
        ]

    def __str__(self) -> str:
        return self.get_channel_display()

    def clean(self) -> None:
        if self.channel == Channel.IN_APP and (self.delay or self.only_if_unread):
            raise ValidationError("The inbox item never waits. Delay the other channels.")


@lru_cache(maxsize=1024)
def definition(type_id: int, revision: uuid.UUID) -> NotificationType:
    """A type with all that sending needs. Threads share it, so it must not be changed."""
    return (
        NotificationType.objects.select_related("category")
        .prefetch_related("data_fields", "channels", "templates__published", "nudges")
        .get(pk=type_id)
    )


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else dumps(value)
