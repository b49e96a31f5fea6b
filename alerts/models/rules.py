from django.db import models
from django.utils import timezone

from alerts.models.prices import HIGHEST_PRICE, HIGHEST_VOLUME, PRICE, PRICE_STEP, Instrument
from notifications.models import Recipient
from notifications.models.fields import between


class Rule(models.Model):
    """An alert that a person has set on one instrument."""

    recipient = models.ForeignKey(Recipient, models.CASCADE, related_name="%(class)ss")
    instrument = models.ForeignKey(Instrument, models.PROTECT, related_name="%(class)ss")
    is_active = models.BooleanField("active", default=True)
    # The level as it was given, and the day whose shares it was in. Splits are worked out from
    # these, so one that is corrected or reported late leaves no error behind.
    given_level = models.DecimalField(max_digits=20, decimal_places=4, editable=False)
    given_on = models.DateField(editable=False)
    fired_at = models.DateTimeField("last fired", null=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


class PriceRule(Rule):
    class Direction(models.TextChoices):
        ABOVE = "above"
        BELOW = "below"

    direction = models.CharField(max_length=5, choices=Direction)
    target = models.DecimalField(**PRICE, validators=between(PRICE_STEP, HIGHEST_PRICE))
    repeats = models.BooleanField(
        default=False, help_text="Fires at every crossing. Otherwise the first turns it off."
    )
    # Set against a stale quote, which other rules have not seen: whether that was short of the
    # target. It stands in for the price before, until the next fresh quote.
    was_short = models.BooleanField(null=True, editable=False)

    class Meta:
        verbose_name = "price alert"

    def __str__(self) -> str:
        return f"{self.instrument} {self.direction} {self.target.normalize():f}"


class VolumeRule(Rule):
    threshold = models.PositiveBigIntegerField(
        validators=between(1, HIGHEST_VOLUME),
        help_text="Shares traded in one day.",
    )
    fired_on = models.DateField(null=True, editable=False)  # the trading day

    class Meta:
        verbose_name = "volume alert"

    def __str__(self) -> str:
        return f"{self.instrument} volume over {self.threshold:,}"
