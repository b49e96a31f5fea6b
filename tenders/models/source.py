from datetime import timedelta

from django.core.validators import MaxValueValidator
from django.db import models
from django.utils import timezone

from notifications.models.fields import between


class Source(models.Model):
    """A service that publishes notices, and how far it has been read."""

    class Kind(models.TextChoices):
        OCDS = "ocds", "OCDS API"
        TED = "ted", "TED Search API"
        DOE = "doe", "Daily eForms export"

    name = models.CharField(max_length=100, unique=True)
    kind = models.CharField(max_length=10, choices=Kind)
    url = models.URLField("URL", max_length=500)
    is_enabled = models.BooleanField("enabled", default=False)
    interval = models.DurationField(
        default=timedelta(hours=1),
        validators=between(timedelta(minutes=1), timedelta(days=31)),
        help_text="Between polls, as hours:minutes:seconds.",
    )
    overlap = models.DurationField(
        default=timedelta(hours=2),
        validators=between(timedelta(0), timedelta(days=31)),
        help_text="Each poll reads this much again, for notices that appeared late.",
    )
    pause = models.DurationField(
        default=timedelta(seconds=1),
        validators=between(timedelta(0), timedelta(minutes=1)),
        help_text="Between requests.",
    )
    history_days = models.PositiveSmallIntegerField(
        "days of history",
        default=14,
        validators=[MaxValueValidator(3650)],
        help_text="Read at the start, without telling anyone.",
    )
    from_parameter = models.SlugField(default="updatedFrom", db_index=False)
    to_parameter = models.SlugField(default="updatedTo", db_index=False)
    halves_windows = models.BooleanField(
        default=False,
        help_text="When a page is full, ask for half the time span and do not follow its link.",
    )
    query = models.CharField(
        max_length=1000, blank=True, help_text="Narrows what is read, like buyer-country=PRT."
    )

    position = models.DateTimeField("read up to", null=True, editable=False)
    history_until = models.DateTimeField(null=True, editable=False)
    due_at = models.DateTimeField("next poll", default=timezone.now, editable=False)
    leased_until = models.DateTimeField(null=True, editable=False)
    succeeded_at = models.DateTimeField("last good poll", null=True, editable=False)
    failures = models.PositiveIntegerField("failures in a row", default=0, editable=False)
    report = models.TextField("last poll", blank=True, editable=False)

    class Meta:
        ordering = ["name"]
        verbose_name = "tender source"

    def __str__(self) -> str:
        return self.name

    @property
    def is_reading_history(self) -> bool:
        return not (self.position and self.history_until) or self.position < self.history_until

    @property
    def health(self) -> str:
        if not self.is_enabled:
            return "Off"
        if self.failures:
            return "Failing"
        return "Reading history" if self.is_reading_history else "Healthy"
