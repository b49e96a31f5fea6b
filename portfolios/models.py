from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db import models
from django.utils import timezone

from alerts.models import Instrument
from alerts.models.prices import PRICE
from notifications.models import Recipient

CENT = Decimal("0.01")
SHARE_STEP = Decimal("0.0001")
DEFAULT_CASH, LEAST_CASH, MOST_CASH = Decimal(100_000), Decimal(1), Decimal(10**9)
MONEY: dict[str, Any] = {"max_digits": 15, "decimal_places": 2}
SHARES: dict[str, Any] = {"max_digits": 15, "decimal_places": 4}
MOST_MONEY, MOST_SHARES = Decimal(10**12), Decimal(10**10)  # so that both fit their columns


class Portfolio(models.Model):
    """Play money in US dollars, and the shares that it has bought."""

    recipient = models.ForeignKey(Recipient, models.CASCADE, related_name="portfolios")
    name = models.CharField(max_length=200)
    starting_cash = models.DecimalField(**MONEY)
    cash = models.DecimalField(**MONEY)
    last_trade_id = models.BigIntegerField(default=0, editable=False)  # that `cash` counts
    # Set only for a competition's portfolio, which trades while the competition runs.
    opens_at = models.DateTimeField(null=True, blank=True)
    closes_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(cash__gte=0), name="no_debt")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_personal(self) -> bool:
        return self.closes_at is None

    def is_open(self, moment: datetime) -> bool:
        return not (self.opens_at and self.closes_at) or self.opens_at <= moment < self.closes_at


class Holding(models.Model):
    portfolio = models.ForeignKey(
        Portfolio, models.CASCADE, related_name="holdings", db_index=False
    )
    instrument = models.ForeignKey(Instrument, models.PROTECT, related_name="holdings")
    shares = models.DecimalField(**SHARES)
    cost = models.DecimalField(**MONEY)  # of the shares still held, at their average price

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["portfolio", "instrument"], name="held_once")
        ]

    def __str__(self) -> str:
        return f"{self.shares.normalize():f} {self.instrument}"


class Trade(models.Model):
    """An order as it was filled. Splits leave it as it is."""

    class Side(models.TextChoices):
        BUY = "buy"
        SELL = "sell"

    portfolio = models.ForeignKey(Portfolio, models.CASCADE, related_name="trades")
    instrument = models.ForeignKey(Instrument, models.PROTECT, related_name="trades")
    # Until all of it is sold. After a split, its shares are counted again from these trades.
    holding = models.ForeignKey(Holding, models.SET_NULL, null=True, related_name="trades")
    side = models.CharField(max_length=4, choices=Side)
    shares = models.DecimalField(**SHARES)
    price = models.DecimalField(**PRICE)
    amount = models.DecimalField(**MONEY)
    day = models.DateField("trading day", db_index=True)  # of the quote that it was filled at
    key = models.CharField("idempotency key", max_length=255, blank=True)
    created_at = models.DateTimeField("placed", default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["portfolio", "key"], condition=~models.Q(key=""), name="ordered_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_side_display()} {self.shares.normalize():f} {self.instrument}"


class LastSummary(models.Model):
    """The day that someone last had a summary of, so that a later run need not value them."""

    # Unchecked, or a person who is erased during a run would end it for the rest.
    recipient = models.OneToOneField(
        Recipient,
        models.CASCADE,
        primary_key=True,
        related_name="last_portfolio_summary",
        db_constraint=False,
    )
    day = models.DateField()

    def __str__(self) -> str:
        return str(self.day)


class Achievement(models.Model):
    FIRST_TRADE = "first_trade"

    recipient = models.ForeignKey(
        Recipient, models.CASCADE, related_name="achievements", db_index=False
    )
    badge = models.CharField(max_length=30)  # FIRST_TRADE, or a return like "return_10"
    awarded_at = models.DateTimeField("awarded", default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["recipient", "badge"], name="awarded_once")]

    def __str__(self) -> str:
        kind, _, percent = self.badge.partition("_")
        return f"{percent}% return" if kind == "return" else "First trade"
