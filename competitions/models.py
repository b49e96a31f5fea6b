from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator
from django.db import models
from django.db.models.fields.json import KeyTransform
from django.utils import timezone

from alerts.models.prices import percentage
from notifications.models import Recipient, Tenant
from notifications.models.fields import between
from notifications.models.recipient import GUEST_PREFIX, validate_attributes
from portfolios.models import DEFAULT_CASH, LEAST_CASH, MONEY, MOST_CASH, Portfolio

FURTHEST = timedelta(days=5 * 365)
MOST_ATTRIBUTES = 20


def validate_requirements(value: Any) -> None:
    validate_attributes(value)
    if len(value) > MOST_ATTRIBUTES:
        raise ValidationError(f"The limit is {MOST_ATTRIBUTES} attributes.")
    if not all(
        name.isidentifier() and isinstance(v, str | int | float) for name, v in value.items()
    ):
        raise ValidationError('Give plain names and single values, like {"plan": "pro"}.')


class Competition(models.Model):
    class Status(models.TextChoices):
        DRAFT = "draft"
        PUBLISHED = "published"
        RUNNING = "running"
        FINISHED = "finished"

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="competitions")
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True, max_length=2000)
    starts_at = models.DateTimeField("starts")
    ends_at = models.DateTimeField("ends")
    starting_cash = models.DecimalField(
        **MONEY,
        default=DEFAULT_CASH,
        validators=between(LEAST_CASH, MOST_CASH),
        help_text="In US dollars, the same for everyone.",
    )
    required_attributes = models.JSONField(
        default=dict,
        blank=True,
        validators=[validate_requirements],
        help_text='Only people with these attributes are invited and may join: {"plan": "pro"}.',
    )
    rank_step = models.PositiveSmallIntegerField(
        "places worth telling",
        default=5,
        validators=between(1, 30_000),
        help_text="People also hear when they enter or leave the top three.",
    )
    update_minutes = models.PositiveSmallIntegerField(
        "minutes between updates",
        default=60,
        validators=[MaxValueValidator(30_000)],
        help_text="The least time between two leaderboard updates to one person.",
    )
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT, editable=False)
    ranked_at = models.DateTimeField("last ranked", null=True, editable=False)

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        self.required_attributes = self.required_attributes or {}
        if not (self.starts_at and self.ends_at) or self.status == self.Status.FINISHED:
            return
        now = timezone.now()
        if not max(self.starts_at, now) < self.ends_at < now + FURTHEST:
            raise ValidationError({"ends_at": "Must be after the start, and in the next 5 years."})
        if self.starts_at < now - FURTHEST:
            raise ValidationError({"starts_at": "Is more than 5 years ago."})

    @property
    def fixed_fields(self) -> list[str]:
        """What people have relied on by now, which can no longer change."""
        if self.status == self.Status.DRAFT:
            return []
        later = {"running": ["starts_at"], "finished": ["starts_at", "ends_at"]}
        return ["starting_cash", *later.get(self.status, [])]

    @property
    def cancel_key(self) -> str:
        """Of its invitations and updates, which are no use once it is over."""
        return f"competition:{self.pk}"

    def eligible(self) -> models.QuerySet[Recipient]:
        people = Recipient.objects.filter(tenant=self.tenant_id, is_active=True)
        # An attribute's name cannot go into a lookup's, where it might mean something else.
        for index, (name, value) in enumerate(self.required_attributes.items()):
            people = people.alias(**{f"required{index}": KeyTransform(name, "attributes")})
            people = people.filter(**{f"required{index}": value})
        return people.exclude(external_id__startswith=GUEST_PREFIX)

    def return_on(self, value: Decimal) -> Decimal:
        return percentage(value - self.starting_cash, self.starting_cash)


class Entry(models.Model):
    """A person in a competition, with their standing when it was last ranked."""

    competition = models.ForeignKey(
        Competition, models.CASCADE, related_name="entries", db_index=False
    )
    recipient = models.ForeignKey(Recipient, models.CASCADE, related_name="competition_entries")
    portfolio = models.OneToOneField(Portfolio, models.CASCADE, related_name="entry")
    nickname = models.CharField(max_length=40, blank=True, help_text="All that others see.")
    value = models.DecimalField(max_digits=24, decimal_places=2)
    rank = models.PositiveIntegerField()
    told_rank = models.PositiveIntegerField(null=True, editable=False)
    told_at = models.DateTimeField(null=True, editable=False)
    joined_at = models.DateTimeField("joined", default=timezone.now)

    class Meta:
        verbose_name_plural = "entries"
        constraints = [
            models.UniqueConstraint(fields=["competition", "recipient"], name="entered_once")
        ]
        indexes = [models.Index(fields=["competition", "-value", "id"], name="leaderboard")]

    def __str__(self) -> str:
        return self.nickname or f"Player {self.pk}"
