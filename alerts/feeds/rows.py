"""Checks a feed's rows one by one, so that a bad row is reported and stops no other."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, ClassVar

from django.utils import timezone
from rest_framework import serializers

from alerts import calendar
from alerts.market import companies, quotes, splits
from alerts.models import EarningsReport, FeedProblem
from alerts.models.companies import validate_link
from alerts.models.prices import HIGHEST_PRICE, HIGHEST_VOLUME, PRICE_STEP, TICKER
from notifications.api.inputs import Input, Moment
from notifications.api.problems import first_refusal
from notifications.infra.errors import Refused

CLOCK_SKEW = timedelta(minutes=2)
YEARS = range(1960, 2100)
OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


class Ticker(serializers.RegexField):
    def __init__(self, **options: Any) -> None:
        problem = {"invalid": "Must be a ticker like AAPL or BRK-B."}
        super().__init__(TICKER, error_messages=problem, **options)

    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(data).upper()


class Price(serializers.DecimalField):
    """Rounds, since feeds send floats like 26.489999771."""

    def __init__(self, **options: Any) -> None:
        super().__init__(None, None, min_value=PRICE_STEP, max_value=HIGHEST_PRICE, **options)

    def run_validation(self, *args: Any) -> Any:
        price = super().run_validation(*args)
        return price and price.quantize(PRICE_STEP)


class Day(serializers.DateField):
    def to_internal_value(self, value: Any) -> date:
        if (day := super().to_internal_value(value)).year not in YEARS:
            raise serializers.ValidationError(f"Must be from {YEARS[0]} to {YEARS[-1]}.")
        return day


class PastMoment(Moment):
    def to_internal_value(self, value: Any) -> datetime:
        moment = super().to_internal_value(value)
        # A quote from the future would make every true one after it look out of order.
        if moment.year < YEARS[0] or moment > timezone.now() + CLOCK_SKEW:
            raise serializers.ValidationError(f"Must be between {YEARS[0]} and now.")
        return moment


class Row(Input):
    kind: ClassVar[str]

    def item(self, **values: Any) -> Any:
        """What `alerts.market` takes, made of the checked values."""
        raise NotImplementedError

    @classmethod
    def sift(cls, rows: Sequence[Any], source: str) -> tuple[list[Any], list[Refused]]:
        """The good rows' items, and what is wrong with the others, which staff are shown too."""
        checker, items, refusals, subjects = cls(), [], [], []
        for index, row in enumerate(rows):
            try:
                if not isinstance(row, dict):
                    raise serializers.ValidationError({"": "Must be an object."})
                values = checker.run_validation(row)
                items.append(checker.item(**{k: v for k, v in values.items() if v is not None}))
            except serializers.ValidationError as error:
                fault = first_refusal(error)
                place = f"{cls.kind}[{index}].{fault.field}".rstrip(".")
                refusals.append(Refused(place, fault.problem))
                ticker = row.get("ticker") if isinstance(row, dict) else None
                subjects.append((f"{cls.kind} {ticker or ''}".strip(), str(fault)))
        FeedProblem.report(source, subjects)
        return items, refusals


class QuoteRow(Row):
    kind = "quotes"
    ticker = Ticker()
    price = Price()
    previous_close = Price(**OPTIONAL)
    volume = serializers.IntegerField(min_value=0, max_value=HIGHEST_VOLUME, **OPTIONAL)
    quoted_at = PastMoment(**OPTIONAL, help_text="Now, when left out.")
    name = serializers.CharField(max_length=200, allow_blank=True, **OPTIONAL)

    def item(self, **values: Any) -> quotes.Tick:
        return quotes.Tick(**{"quoted_at": timezone.now(), **values})


class EarningsRow(Row):
    kind = "earnings"
    ticker = Ticker()
    date = Day()
    time = serializers.ChoiceField(EarningsReport.Time.values, **OPTIONAL)

    def item(self, **values: Any) -> companies.Earnings:
        return companies.Earnings(values["ticker"], values["date"], values.get("time", ""))


class ScoreRow(Row):
    kind = "scores"
    ticker = Ticker()
    score = serializers.DecimalField(6, 2)
    date = Day(**OPTIONAL, help_text="Today in New York, when left out.")

    def item(self, **values: Any) -> companies.Rating:
        today = calendar.local_day(timezone.now())
        # A feed east of New York reaches tomorrow first.
        if (day := values.get("date", today)) > today + calendar.DAY:
            raise serializers.ValidationError({"date": "Is in the future."})
        return companies.Rating(values["ticker"], day, values["score"])


class NewsRow(Row):
    kind = "news"
    tickers = serializers.ListField(child=Ticker(), min_length=1, max_length=50)
    title = serializers.CharField(max_length=500)
    url = serializers.RegexField(r"^[!-~]+\Z", max_length=1000, validators=[validate_link])
    published_at = PastMoment(**OPTIONAL, help_text="Now, when left out.")
    major = serializers.BooleanField(**OPTIONAL)

    def item(self, **values: Any) -> companies.News:
        return companies.News(**{"published_at": timezone.now(), **values})


def _share_count(**options: Any) -> serializers.DecimalField:
    return serializers.DecimalField(12, 4, min_value=Decimal("0.0001"), **options)


class SplitRow(Row):
    kind = "splits"
    ticker = Ticker()
    date = Day(help_text="The first day of trading at the new price.")
    numerator = _share_count(help_text="New shares.")
    denominator = _share_count(help_text="For this many old ones. 1, when left out.", **OPTIONAL)

    def item(self, **values: Any) -> splits.Announcement:
        exact = Fraction(values["numerator"]) / Fraction(values.get("denominator", 1))
        try:
            return splits.Announcement(values["ticker"], values["date"], splits.ratio(exact))
        except ValueError as error:
            raise serializers.ValidationError({"numerator": str(error)}) from None
