"""Imported days: keeping them, and running one through the alerts."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from django.db import transaction

from alerts import calendar, signals
from alerts.market import quotes, splits
from alerts.models import DailyPrice, Instrument
from notifications.infra import db
from notifications.infra.errors import Refused


class Bar(NamedTuple):
    close: Decimal
    volume: int | None = None
    split: Fraction = Fraction(1)


class Replay(NamedTuple):
    replayed: list[str]
    left_live: list[str]  # tickers that keep a later price from a feed


@transaction.atomic
def record(bars: Mapping[str, Mapping[date, Bar]]) -> None:
    """Takes one file's days, by ticker. Each ticker's last becomes its quote, if none is later."""
    db.lock([splits.MARKET_LOCK])
    ids, table = Instrument.ids(bars), DailyPrice._meta.db_table
    latest = []
    for ticker, days in bars.items():
        rows = {}
        for day, bar in days.items():
            before = days.get(calendar.previous_trading_day(day))
            rows[day] = (day, bar.close, before and before.close, bar.volume)
        db.insert_rows(
            DailyPrice,
            ["day", "close", "previous_close", "volume"],
            list(rows.values()),
            same={"instrument": ids[ticker]},
            # A file's first day keeps the close before it that an agreeing file gave.
            on_conflict="ON CONFLICT (instrument_id, day) DO UPDATE SET close = excluded.close, "
            "volume = excluded.volume, previous_close = coalesce(excluded.previous_close, "
            f"CASE WHEN {table}.close = excluded.close THEN {table}.previous_close END)",
        )
        day, close, previous_close, volume = rows[max(days)]
        latest.append(quotes.Tick(ticker, close, calendar.closing(day), previous_close, volume))
    splits.record(
        [
            splits.Announcement(ticker, day, bar.split)
            for ticker, days in bars.items()
            for day, bar in days.items()
            if bar.split != 1
        ]
    )
    quotes.record(latest, quotes.Origin.IMPORT)


def ticks(day: date) -> list[quotes.Tick]:
    rows = DailyPrice.objects.filter(day=day).order_by("instrument__ticker")
    return [
        quotes.Tick(ticker, close, calendar.closing(day), previous_close, volume)
        for ticker, close, previous_close, volume in rows.values_list(
            "instrument__ticker", "close", "previous_close", "volume"
        )
    ]


def replay(day: date) -> Replay:
    if not calendar.is_trading_day(day):
        raise Refused("", f"The market was closed on {day}.")
    if not (closes := ticks(day)):
        raise Refused("", f"No prices have been imported for {day}.")
    left = quotes.record(closes, quotes.Origin.REPLAY)
    signals.day_replayed.send(DailyPrice, day=day)
    return Replay(sorted({tick.ticker for tick in closes} - set(left)), left)
