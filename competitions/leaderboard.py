"""Ranks a competition's entries by return, and tells people where they stand."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from alerts.triggers.sending import Person, send
from competitions.models import Competition, Entry
from competitions.notification_types import CompetitionUpdate
from notifications import dispatcher
from notifications.infra import db
from portfolios import valuation
from portfolios.models import Portfolio

PODIUM = 3
UPDATE_LIFETIME = timedelta(days=1)


def ranks(values: Sequence[Decimal]) -> list[int]:
    """Equal values share a rank, and the next ranks are skipped: 1, 2, 2, 4."""
    rising = sorted(values)
    return [len(rising) - bisect_right(rising, value) + 1 for value in values]


def is_significant(told_rank: int | None, rank: int, step: int) -> bool:
    if told_rank is None:
        return rank <= PODIUM
    return (told_rank <= PODIUM) != (rank <= PODIUM) or abs(rank - told_rank) >= step


def appraise(competition: Competition) -> dict[int, Decimal]:
    """What each portfolio is worth. Everyone had the same cash, so this ranks them by return."""
    chunks = valuation.in_chunks(Portfolio.objects.filter(entry__competition=competition))
    return {each.portfolio_id: each.value for chunk in chunks for each in chunk}


def rank(competition: Competition, worth: Mapping[int, Decimal], now: datetime) -> list[Entry]:
    """Needs the competition's row locked."""
    entries = list(competition.entries.all())
    values = [worth.get(entry.portfolio_id, entry.value) for entry in entries]
    changed = []
    for entry, value, place in zip(entries, values, ranks(values), strict=True):
        if (entry.value, entry.rank) != (value, place):
            entry.value, entry.rank = value, place
            changed.append((entry.pk, value, place))
    db.update_rows(Entry, ["value", "rank"], changed)
    competition.ranked_at = now
    competition.save(update_fields=["ranked_at"])
    return entries


def tell_changes(competition: Competition, entries: Sequence[Entry], now: datetime) -> None:
    """A change that comes too soon after the last is told later, if it still holds."""
    rested = now - timedelta(minutes=competition.update_minutes)
    messages = []
    told: list[tuple[int, int, datetime | None]] = []
    for entry in entries:
        # Everyone starts level, so a rank means nothing until the portfolio has moved.
        if entry.told_rank is None and entry.value == competition.starting_cash:
            continue
        if entry.told_at and entry.told_at > rested:
            continue
        if is_significant(entry.told_rank, entry.rank, competition.rank_step):
            messages.append(_standing("leaderboard", competition, entry, len(entries)))
            told.append((entry.pk, entry.rank, now))
        elif entry.told_rank is None:
            told.append((entry.pk, entry.rank, entry.told_at))  # where changes are counted from
    db.update_rows(Entry, ["told_rank", "told_at"], told)
    send(messages, cancel_key=competition.cancel_key, expires_at=now + UPDATE_LIFETIME)


def tell_results(competition: Competition, entries: Sequence[Entry]) -> None:
    send(_standing("results", competition, entry, len(entries)) for entry in entries)


def _standing(
    kind: str, competition: Competition, entry: Entry, entrants: int
) -> dispatcher.Personal:
    message = CompetitionUpdate(
        kind=kind,
        competition_id=competition.pk,
        competition=competition.name,
        rank=entry.rank,
        entrants=entrants,
        return_percent=competition.return_on(entry.value),
        previous_rank=entry.told_rank,
    )
    return Person(entry.recipient_id, competition.tenant_id).gets(message)
