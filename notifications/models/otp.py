import uuid
from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone

from notifications.models.choices import Channel
from notifications.models.event import Event
from notifications.models.fields import between, validate_key
from notifications.models.recipient import Recipient
from notifications.models.tenant import Tenant

# The channels that carry codes, the preferred one first, and the recipient's field for each.
ADDRESS_FIELDS = {Channel.SMS.value: "phone", Channel.EMAIL.value: "email"}
_CHANNELS = [(channel, Channel(channel).label) for channel in ADDRESS_FIELDS]


class OtpPolicy(models.Model):
    """How one-time codes are made, sent and limited. A request picks one by name."""

    DEFAULT = "default"

    tenant = models.ForeignKey(
        Tenant,
        models.CASCADE,
        null=True,
        blank=True,
        help_text="Blank for every tenant. A tenant's own replaces a shared one of the same name.",
    )
    name = models.CharField(max_length=100, validators=[validate_key])
    channel = models.CharField(
        max_length=10,
        choices=_CHANNELS,
        blank=True,
        help_text="When blank: SMS if it can reach the recipient, or else email.",
    )
    type_key = models.CharField(
        "type",
        max_length=100,
        default="sendOTP",
        help_text="The key of an urgent, mandatory type with a secret field named otp.",
    )
    length = models.PositiveSmallIntegerField("digits", default=6, validators=between(4, 12))
    lifetime = models.PositiveIntegerField(
        default=300, validators=between(30, 86_400), help_text="In seconds."
    )
    max_attempts = models.PositiveSmallIntegerField(
        "attempts", default=5, validators=between(1, 20), help_text="Guesses for each code."
    )
    cool_down = models.PositiveIntegerField(
        "cool-down",
        default=30,
        validators=between(0, 3600),
        help_text="Seconds before an unused code can be replaced.",
    )
    recipient_limit = models.PositiveSmallIntegerField(
        "codes an hour for a recipient", default=10, validators=between(1, 1000)
    )
    destination_limit = models.PositiveSmallIntegerField(
        "codes an hour to a number or address", default=10, validators=between(1, 1000)
    )

    class Meta:
        verbose_name = "OTP policy"
        verbose_name_plural = "OTP policies"
        constraints = [
            models.UniqueConstraint(fields=["name", "tenant"], name="otp_policy_unique"),
            models.UniqueConstraint(
                fields=["name"],
                condition=models.Q(tenant=None),
                name="shared_otp_policy_unique",
                violation_error_message="A shared policy already has this name.",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def expiry(self, now: datetime) -> datetime:
        return now + timedelta(seconds=self.lifetime)


class OneTimeCode(models.Model):
    """A code that was sent. The code itself is not here, only a keyed hash of it."""

    class State(models.TextChoices):
        OPEN = "open"
        VERIFIED = "verified"
        LOCKED = "locked"
        REPLACED = "replaced"
        EXPIRED = "expired"  # never stored: an open code expires by the clock

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    tenant = models.ForeignKey(Tenant, models.PROTECT, related_name="+", db_index=False)
    recipient = models.ForeignKey(
        Recipient, models.CASCADE, related_name="one_time_codes", db_index=False
    )
    event = models.ForeignKey(Event, models.CASCADE, related_name="+")
    purpose = models.CharField(max_length=100)
    policy = models.CharField(max_length=100)
    channel = models.CharField(max_length=10, choices=_CHANNELS)
    masked_destination = models.CharField("destination", max_length=300)
    # Keyed hashes: of the tenant and the address, and of the code with all that it is bound to.
    destination_hash = models.CharField(max_length=32, editable=False)
    code_hash = models.CharField(max_length=64, editable=False)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    attempts_left = models.PositiveSmallIntegerField()
    created_at = models.DateTimeField("requested", default=timezone.now)
    expires_at = models.DateTimeField("expires")

    class Meta:
        verbose_name = "one-time code"
        # The two hourly limits, and the admin's list.
        indexes = [
            models.Index(fields=["recipient", "created_at"], name="code_by_recipient"),
            models.Index(fields=["destination_hash", "created_at"], name="code_by_destination"),
            models.Index(fields=["created_at"], name="code_by_time"),
        ]

    def __str__(self) -> str:
        return f"{self.purpose} code to {self.masked_destination}"

    @property
    def current_state(self) -> State:
        is_late = self.state == self.State.OPEN and self.expires_at <= timezone.now()
        return self.State.EXPIRED if is_late else self.State(self.state)
