"""Watchlist moves. Only a ticker that has just crossed a threshold costs anything."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from alerts.models import MoveAlert
from alerts.notification_types import WatchlistMove3, WatchlistMove10
from alerts.triggers.sending import Person, send, watchers
from notifications import dispatcher
from notifications.infra import db

SMALL, LARGE = 3, 10
TYPES = {SMALL: WatchlistMove3, LARGE: WatchlistMove10}


class Move(NamedTuple):
    instrument_id: int
    ticker: str
    change: Decimal  # in percent


# The moves that one notification lists, by its person and threshold.
Lists = Mapping[tuple[Person, int], Sequence[Move]]


def band(price: Decimal, previous_close: Decimal | None) -> int:
    """The threshold that the price is past, with its sign, or zero."""
    if previous_close is None:
        return 0
    moved = abs(price - previous_close) * 100
    if moved < SMALL * previous_close:
        return 0
    threshold = LARGE if moved >= LARGE * previous_close else SMALL
    return threshold if price > previous_close else -threshold


def is_crossing(band_before: int, band_now: int) -> bool:
    return abs(band_now) > abs(band_before) or band_now * band_before < 0


def announce(moves: Sequence[Move], day: date) -> None:
    """Needs the market's lock, so that what has been told cannot change meanwhile."""
    people = watchers([move.instrument_id for move in moves])
    large = {move.instrument_id for move in moves if abs(move.change) >= LARGE}
    asked = {person.id for id_ in large for person in people[id_]}
    want_large = dispatcher.wanted_by(WatchlistMove10, asked) if asked else set()
    earlier = MoveAlert.objects.filter(day=day, instrument__among=people).order_by("threshold")
    told = {row[:2]: row[2] for row in earlier.values_list("instrument", "recipient", "threshold")}

    lists = defaultdict(list)
    for move in moves:
        for person in people[move.instrument_id]:
            is_large = move.instrument_id in large and person.id in want_large
            threshold = LARGE if is_large else SMALL
            # Someone who has heard of 10% has no use for 3%.
            if told.get((move.instrument_id, person.id), 0) < threshold:
                lists[person, threshold].append(move)
    tell(lists, day)


def tell(lists: Lists, day: date) -> None:
    rows = [
        (move.instrument_id, person.id, threshold)
        for (person, threshold), moves in lists.items()
        for move in moves
    ]
    rows.sort()  # as the unique index is
    db.insert_rows(MoveAlert, ["instrument", "recipient", "threshold"], rows, same={"day": day})
    send(_message(*key, moves, day) for key, moves in lists.items())


def _message(
    person: Person, threshold: int, moves: Iterable[Move], day: date
) -> dispatcher.Personal:
    ranked = sorted(moves, key=lambda move: (-abs(move.change), move.ticker))
    return person.gets(
        TYPES[threshold](
            ticker=ranked[0].ticker,
            tickers=",".join(move.ticker for move in ranked),
            moves=[{"ticker": move.ticker, "change": str(move.change)} for move in ranked],
            day=day,
        )
    )
