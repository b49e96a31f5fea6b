"""Splits. Targets and holdings are always in the shares of the instrument's latest quote."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date
from decimal import Decimal
from fractions import Fraction
from math import prod
from typing import NamedTuple

from django.db import transaction

from alerts import signals
from alerts.models import Instrument, PriceRule, Quote, Split, VolumeRule
from alerts.models.prices import HIGHEST_PRICE, HIGHEST_VOLUME, PRICE_STEP
from notifications.infra import db

MARKET_LOCK = "market"  # held by whoever writes quotes or splits
LARGEST_RATIO = 10_000


class Announcement(NamedTuple):
    ticker: str
    day: date
    ratio: Fraction  # new shares for each old one


class History(list[Split]):
    """One instrument's splits."""

    def factor(self, start: date, end: date) -> Fraction:
        """How many shares on `end` one share on `start` is."""
        if end < start:
            return 1 / self.factor(end, start)
        return prod((each.ratio for each in self if start < each.day <= end), start=Fraction(1))


def ratio(given: Fraction) -> Fraction:
    """The simple ratio that a number like 0.333333 stands for. Raises ValueError."""
    if not 1 <= given * LARGEST_RATIO <= LARGEST_RATIO**2:
        raise ValueError(f"A split must be between 1:{LARGEST_RATIO} and {LARGEST_RATIO}:1.")
    return given.limit_denominator(LARGEST_RATIO)


def histories(instrument_ids: Collection[int], since: date = date.min) -> dict[int, History]:
    found: dict[int, History] = defaultdict(History)
    for split in Split.objects.filter(instrument__among=instrument_ids, day__gte=since):
        found[split.instrument_id].append(split)
    return dict(found)


def price_after(price: Decimal, factor: Fraction) -> Decimal:
    adjusted = min(price * factor.denominator / factor.numerator, HIGHEST_PRICE)
    return max(adjusted.quantize(PRICE_STEP), PRICE_STEP)


def close_after(previous_close: Decimal, factor: Fraction, near: Decimal) -> Decimal:
    """Some feeds adjust the close before a split and some do not, so take the likelier reading."""
    readings = previous_close, price_after(previous_close, factor)
    return min(readings, key=lambda close: max(close / near, near / close))


def hold_still(instrument_id: int) -> Quote | None:
    """The instrument's quote. No split takes effect on it until this transaction ends."""
    db.lock([f"shares {instrument_id}"], shared=True)
    return Quote.objects.filter(instrument=instrument_id).first()


@transaction.atomic
def record(announcements: Collection[Announcement]) -> None:
    """A split takes effect with the first quote of its day, or at once if that has come."""
    db.lock([MARKET_LOCK])
    ids = Instrument.ids({each.ticker for each in announcements})
    ratios = {(ids[ticker], day): ratio for ticker, day, ratio in announcements}
    changed = db.insert_rows(
        Split,
        ["instrument", "day", "numerator", "denominator"],
        [(*key, *ratio.as_integer_ratio()) for key, ratio in ratios.items()],
        on_conflict="ON CONFLICT (instrument_id, day) DO UPDATE "
        "SET numerator = excluded.numerator, denominator = excluded.denominator "
        f"WHERE ({Split._meta.db_table}.numerator, {Split._meta.db_table}.denominator) "
        "<> (excluded.numerator, excluded.denominator)",
        returning="instrument_id",
    )
    restate(set(changed))


@transaction.atomic
def restate(instrument_ids: Collection[int]) -> None:
    """Works out targets and holdings again, from what was given and the splits since."""
    db.lock([MARKET_LOCK])
    db.lock(f"shares {id_}" for id_ in instrument_ids)
    known = histories(instrument_ids)
    for quote in Quote.objects.filter(instrument__among=instrument_ids):
        history = known.get(quote.instrument_id, History())
        _restate_quote(quote, history.factor(quote.day - date.resolution, quote.day))
        _restate_rules(quote, history)
        signals.shares_restated.send(
            Split, instrument_id=quote.instrument_id, history=history, day=quote.day
        )


def _restate_quote(quote: Quote, todays: Fraction) -> None:
    """For a split that is reported after the day's first quote."""
    if todays != 1:
        close = quote.previous_close
        quote.previous_close = close and close_after(close, todays, quote.price)
        quote.price_before = close_after(quote.price_before, todays, quote.price)
        quote.save(update_fields=["previous_close", "price_before"])


def _restate_rules(quote: Quote, history: History) -> None:
    def levels(model: type[PriceRule | VolumeRule]) -> Iterable[tuple[int, Decimal, Fraction]]:
        rules = model.objects.filter(instrument=quote.instrument_id).select_for_update()
        for id_, level, day in rules.values_list("id", "given_level", "given_on"):
            yield id_, level, history.factor(day, quote.day)

    targets = [(id_, price_after(level, factor)) for id_, level, factor in levels(PriceRule)]
    db.update_rows(PriceRule, ["target"], targets)
    volumes = [
        (id_, min(round(int(level) * factor), HIGHEST_VOLUME))
        for id_, level, factor in levels(VolumeRule)
    ]
    db.update_rows(VolumeRule, ["threshold"], volumes)
