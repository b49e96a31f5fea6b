"""The fixed words of the platform."""

from django.db import models


class Channel(models.TextChoices):
    IN_APP = "in_app", "In-app"
    EMAIL = "email"
    PUSH = "push"
    SMS = "sms", "SMS"
    SLACK = "slack"
    TEAMS = "teams"
    WEBHOOK = "webhook"


class Priority(models.IntegerChoices):
    URGENT = 0
    REQUEST = 1
    BULK = 2


class Status(models.TextChoices):
    PENDING = "pending"
    QUEUED = "queued"
    SENT = "sent"
    DELIVERED = "delivered"
    FAILED = "failed"
    DEAD = "dead"
    SKIPPED = "skipped"
    MERGED = "merged"
    CANCELLED = "cancelled"


class Reason(models.TextChoices):
    """Why a message has not gone. Staff read the labels."""

    DISABLED = "disabled", "The recipient is disabled"
    CHANNEL_OFF = "channel_off", "The channel is off for this type, or the request left it out"
    OPTED_OUT = "opted_out", "The recipient's preferences turn this off"
    NO_ADDRESS = "no_address", "The recipient has no address or active device for this channel"
    SUPPRESSED = "suppressed", "The address is on the suppression list"
    NO_PROVIDER = "no_provider", "No provider is set up for this channel"
    NO_TEMPLATE = "no_template", "No template is published for this channel and language"
    MISSING_DATA = "missing_data", "The template needs a value that this recipient does not have"
    RENDER_ERROR = "render_error", "The template failed on this recipient's data"
    THROTTLED = "throttled", "The same thing was sent to this recipient moments before"
    EXPIRED = "expired", "It expired before it could be sent"
    ALREADY_READ = "already_read", "The recipient had already read it in the inbox"
    CONDITION_FALSE = "condition_false", "The reason for sending it no longer held"
    CANCELLED = "cancelled", "It was cancelled"
    REPLACED = "replaced", "A newer event replaced it"
    EMPTY = "empty", "Nothing was left to put in the digest"

    DELAYED = "delayed", "This channel waits a while before it goes"
    PAUSED = "paused", "Its broadcast is paused"
    DIGEST = "digest", "Held for the recipient's digest"
    BATCH = "batch", "Held to be sent with others of its type"
    DAILY_CAP = "daily_cap", "Held because the recipient's daily cap is reached"
    QUIET_HOURS = "quiet_hours", "Held until the recipient's quiet hours end"

    TEMPORARY_ERROR = "temporary_error", "The provider could not take it just then"
    PROVIDER_DOWN = "provider_down", "The provider is down, limits us or refuses our credentials"
    REJECTED = "rejected", "The provider refused it for good"
    DEAD_ADDRESS = "dead_address", "The provider says that the address or device is gone"
    CRASHED = "crashed", "Every worker that took it stopped before finishing"

    @property
    def status(self) -> Status:
        """The status of a message that this reason stops."""
        return Status.CANCELLED if self in (Reason.CANCELLED, Reason.REPLACED) else Status.SKIPPED
