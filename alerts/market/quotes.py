"""Stores a tick of quotes and sets off its alerts, in one transaction."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from alerts import calendar
from alerts.market import splits
from alerts.models import FeedProblem, Instrument, Quote
from alerts.models.prices import moment_of, percentage, quote_lifetime, stamp_of
from alerts.triggers import levels, moves
from notifications.infra import db

# A previous close this far from our own is a sign of a split that nobody has reported.
SUSPECT_GAP = Decimal("1.2")
HOUR = 3600 * 10**6  # as a stamp


class Tick(NamedTuple):
    ticker: str
    price: Decimal
    quoted_at: datetime
    previous_close: Decimal | None = None
    volume: int | None = None
    name: str = ""


class Origin(Enum):
    FEED = auto()
    IMPORT = auto()  # fires nothing
    REPLAY = auto()  # fires as if it were fresh, and may go back in time over other files' prices


class _State(NamedTuple):
    """A Quote, as a tuple: a tick has thousands."""

    price: Decimal
    previous_close: Decimal | None
    volume: int | None
    stamp: int
    day: date
    is_live: bool
    is_checked: bool
    price_before: Decimal
    band: int


@transaction.atomic
def record(ticks: Iterable[Tick], origin: Origin = Origin.FEED) -> list[str]:
    """Returns the tickers that were left alone because they have a quote at least as late."""
    db.lock([splits.MARKET_LOCK])
    newest = {tick.ticker: tick for tick in sorted(ticks, key=lambda tick: tick.quoted_at)}
    rows = Quote.objects.filter(instrument__ticker__among=newest.keys())
    ids, stored = {}, {}
    for row in rows.values_list("instrument__ticker", "instrument", *_State._fields):
        ids[row[0]], stored[row[1]] = row[1], _State._make(row[2:])
    ids |= Instrument.ids(newest.keys() - ids.keys())
    accepted = {
        ids[ticker]: tick
        for ticker, tick in newest.items()
        if _supersedes(tick, stored.get(ids[ticker]), origin)
    }
    if accepted:
        _apply(accepted, stored, origin)
    return [ticker for ticker in newest if ids[ticker] not in accepted]


def _supersedes(tick: Tick, old: _State | None, origin: Origin) -> bool:
    if old is None or (stamp := stamp_of(tick.quoted_at)) > old.stamp:
        return True
    if origin is Origin.IMPORT:
        return not old.is_live and stamp == old.stamp
    return origin is Origin.REPLAY and not old.is_live


def _apply(ticks: Mapping[int, Tick], stored: Mapping[int, _State], origin: Origin) -> None:
    first = min(tick.quoted_at for tick in ticks.values())
    earliest = min([calendar.trading_day(first), *(old.day for old in stored.values())])
    histories = splits.histories(ticks, since=earliest)
    fresh_since = timezone.now() - quote_lifetime()
    is_live = origin is Origin.FEED

    states, restated = {}, []
    crossings = defaultdict(list)
    for id_, tick in ticks.items():
        stamp, old, history = stamp_of(tick.quoted_at), stored.get(id_), histories.get(id_)
        day = _trading_day(stamp // HOUR)
        if history and (old is None or history.factor(old.day, day) != 1):
            restated.append(id_)
        # A file's day stands alone. What was stored may be years away, or adjusted otherwise.
        old = old if is_live else None
        close, before = _starting_point(tick, day, old, history)
        band_before = old.band if old and old.day == day else 0
        is_checked = tick.quoted_at >= fresh_since if is_live else origin is Origin.REPLAY
        band = moves.band(tick.price, close) if is_checked else band_before
        if close and moves.is_crossing(band_before, band):
            change = percentage(tick.price - close, close)
            crossings[day].append(moves.Move(id_, tick.ticker, change))
        before = before if is_live or is_checked else tick.price
        states[id_] = _State(
            tick.price, close, tick.volume, stamp, day, is_live, is_checked, before, band
        )

    _store(states)
    _name({id_: tick.name for id_, tick in ticks.items() if tick.name})
    if first_quoted := ticks.keys() - stored.keys():
        restated += splits.histories(first_quoted)  # rules may be older than `earliest`
    if restated:
        splits.restate(set(restated))
    levels.check({id_ for id_, state in states.items() if state.is_checked})
    for day, crossed in crossings.items():
        moves.announce(crossed, day)


@lru_cache(maxsize=64)
def _trading_day(hour: int) -> date:
    return calendar.trading_day(moment_of(hour * HOUR))


def _starting_point(
    tick: Tick, day: date, old: _State | None, history: splits.History | None
) -> tuple[Decimal | None, Decimal]:
    """The previous close, and the price that rules last saw, both in today's shares."""
    close = tick.previous_close
    before = known_close = None
    if old:
        price, before = old.price, old.price if old.is_checked else old.price_before
        if history:
            factor = history.factor(old.day, day)
            price, before = splits.price_after(price, factor), splits.price_after(before, factor)
        if old.day == day:
            known_close = old.previous_close
        elif old.is_live and Quote.is_close(
            moment_of(old.stamp), calendar.previous_trading_day(day)
        ):
            known_close = price
    if close and history and (todays := history.factor(day - calendar.DAY, day)) != 1:
        close = splits.close_after(close, todays, near=known_close or tick.price)
    if (
        close
        and known_close
        and close != known_close
        and max(close / known_close, known_close / close) >= SUSPECT_GAP
    ):
        problem = f"Its previous close is {close}, not {known_close}. Is a split missing?"
        FeedProblem.report("Quotes", [(tick.ticker, problem)])
        before = close
    close = close or known_close
    return close, before or close or tick.price


def _store(states: Mapping[int, _State]) -> None:
    # Each value in a row costs, so those that a whole tick usually shares are sent once.
    shared = ("day", "is_live", "is_checked")
    own = ("instrument", "price", "price_before", "previous_close", "volume", "stamp", "band")
    groups = defaultdict(list)
    for id_, (price, close, volume, stamp, day, live, checked, before, band) in states.items():
        row = (id_, str(price), str(before), close and str(close), volume, stamp, band)
        groups[day, live, checked].append(row)
    changes = ", ".join(f"{name} = excluded.{name}" for name in _State._fields)
    upsert = f"ON CONFLICT (instrument_id) DO UPDATE SET {changes}"
    for values, rows in groups.items():
        same = dict(zip(shared, values, strict=True))
        db.insert_rows(Quote, own, rows, same=same, on_conflict=upsert)


def _name(names: Mapping[int, str]) -> None:
    """Fills in missing names, and leaves those that staff may have chosen."""
    db.update_rows(Instrument, ["name"], list(names.items()), where={"name": ""})
