from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta
from decimal import ROUND_DOWN, Decimal
from fractions import Fraction
from typing import Any, Self

from django.conf import settings
from django.core.validators import MinValueValidator, RegexValidator
from django.db import models

from alerts import calendar
from notifications.infra import db
from notifications.infra.errors import Refused

TICKER = r"^([A-Za-z0-9^][A-Za-z0-9.=_^&-]{0,18})?[A-Za-z0-9]\Z"
PRICE_STEP = Decimal("0.0001")  # the smallest that American exchanges quote
HIGHEST_PRICE = Decimal(10**8)
HIGHEST_VOLUME = 10**15
# Fifteen digits are what SQLite keeps exactly.
PRICE: dict[str, Any] = {"max_digits": 15, "decimal_places": 4}


def percentage(part: Decimal, whole: Decimal) -> Decimal:
    # Cut, since rounding -23.84996 here would have a template round it on to -23.9.
    return (part * 100 / whole).quantize(Decimal("0.0001"), ROUND_DOWN) + 0


def stamp_of(moment: datetime) -> int:
    return round(moment.timestamp() * 10**6)


def moment_of(stamp: int) -> datetime:
    return datetime.fromtimestamp(stamp / 10**6, UTC)


def quote_lifetime() -> timedelta:
    return timedelta(seconds=settings.QUOTE_LIFETIME)


class Instrument(models.Model):
    """A share that all tenants' people can watch and trade, priced in US dollars."""

    ticker = models.CharField(
        max_length=20,
        unique=True,
        validators=[RegexValidator(TICKER, "Use a ticker like AAPL or BRK-B.")],
    )
    name = models.CharField(max_length=200, blank=True)
    is_listed = models.BooleanField(
        "listed",
        default=True,
        help_text="Untick when it stops trading. It is then not polled, and can only be sold.",
    )

    def __str__(self) -> str:
        return self.ticker

    def clean(self) -> None:
        self.ticker = self.ticker.upper()

    @classmethod
    def find(cls, ticker: str) -> Self:
        if not (found := cls.objects.filter(ticker=ticker.upper()).first()):
            raise Refused("ticker", f"There is no instrument with the ticker '{ticker}'.")
        return found

    @classmethod
    def ids(cls, tickers: Collection[str]) -> dict[str, int]:
        """By ticker, adding those that are new."""
        ids = dict(cls.objects.filter(ticker__among=tickers).values_list("ticker", "id"))
        if new := [(ticker,) for ticker in sorted(set(tickers) - ids.keys())]:
            db.insert_rows(cls, ["ticker"], new, on_conflict="ON CONFLICT DO NOTHING")
            return cls.ids(tickers)
        return ids


class Quote(models.Model):
    """An instrument's latest price."""

    instrument = models.OneToOneField(
        Instrument, models.CASCADE, primary_key=True, related_name="quote"
    )
    price = models.DecimalField(**PRICE)
    previous_close = models.DecimalField(**PRICE, null=True)
    volume = models.BigIntegerField(null=True)
    # Microseconds since 1970. Reading thousands of datetimes would take a sixth of a tick.
    stamp = models.BigIntegerField()
    day = models.DateField("trading day")
    is_live = models.BooleanField("live", help_text="From a feed, and not from a file.")

    # What alerts have seen. A stale quote is stored unchecked, so the next finds any crossing.
    is_checked = models.BooleanField()
    price_before = models.DecimalField(**PRICE)  # the checked price before this one
    band = models.SmallIntegerField()  # the watchlist threshold that it is past, with its sign

    def __str__(self) -> str:
        return f"{self.price} on {self.day}"

    @property
    def quoted_at(self) -> datetime:
        return moment_of(self.stamp)

    @property
    def change(self) -> Decimal | None:
        """From the previous close, in percent."""
        close = self.previous_close
        return percentage(self.price - close, close) if close else None

    @staticmethod
    def is_close(quoted_at: datetime, day: date) -> bool:
        """Whether a price from that moment can stand as the day's closing price."""
        is_late_enough = quoted_at >= calendar.closing(day) - quote_lifetime()
        return is_late_enough and calendar.trading_day(quoted_at) == day


class DailyPrice(models.Model):
    """One imported day, which can be replayed."""

    instrument = models.ForeignKey(Instrument, models.CASCADE, related_name="days", db_index=False)
    day = models.DateField(db_index=True)
    close = models.DecimalField(**PRICE)
    # From the same file, since vendors adjust prices differently and a mix would invent a move.
    previous_close = models.DecimalField(**PRICE, null=True)
    volume = models.BigIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["instrument", "day"], name="price_a_day")]

    def __str__(self) -> str:
        return f"{self.instrument} on {self.day}"


class Split(models.Model):
    instrument = models.ForeignKey(
        Instrument, models.CASCADE, related_name="splits", db_index=False
    )
    day = models.DateField(help_text="The first day of trading at the new price.")
    numerator = models.PositiveIntegerField("new shares", validators=[MinValueValidator(1)])
    denominator = models.PositiveIntegerField(
        "for old shares", default=1, validators=[MinValueValidator(1)]
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["instrument", "day"], name="split_a_day")]

    def __str__(self) -> str:
        return f"{self.instrument} {self.numerator}:{self.denominator} on {self.day}"

    @property
    def ratio(self) -> Fraction:
        return Fraction(self.numerator, self.denominator)
