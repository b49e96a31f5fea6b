"""From a draft to the results. Each step locks the competition, so it happens once."""

import logging
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from alerts.triggers import sending
from competitions import leaderboard
from competitions.models import Competition, Entry
from competitions.notification_types import CompetitionUpdate
from notifications import dispatcher
from notifications.infra.errors import Refused, within
from notifications.models import Recipient
from portfolios.models import Portfolio

logger = logging.getLogger(__name__)

Status = Competition.Status


@transaction.atomic
def save(competition: Competition, **values: Any) -> Competition:
    """Creates or edits one."""
    if competition.pk:
        _lock(competition, *Status)
    for name, value in values.items():
        if name in competition.fixed_fields and value != getattr(competition, name):
            raise Refused(name, f"Cannot change once the competition is {competition.status}.")
        setattr(competition, name, value)
    with within():
        competition.full_clean()
    _store(competition)
    return competition


@transaction.atomic
def publish(competition: Competition) -> None:
    _lock(competition, Status.DRAFT)
    if competition.ends_at <= timezone.now():
        raise Refused("ends_at", "The end is in the past.")
    competition.status = Status.PUBLISHED
    _store(competition)
    invitation = CompetitionUpdate(
        kind="published",
        competition_id=competition.pk,
        competition=competition.name,
        starts_at=competition.starts_at,
    )
    dispatcher.dispatch(
        invitation,
        to=competition.eligible(),
        tenant=competition.tenant,
        cancel_key=competition.cancel_key,
        expires_at=competition.ends_at,
    )


@transaction.atomic
def join(competition: Competition, recipient: Recipient, nickname: str = "") -> tuple[Entry, bool]:
    """The entry, and whether it is new. Joining stays open until the end."""
    _lock(competition, Status.PUBLISHED, Status.RUNNING)
    if entry := competition.entries.filter(recipient=recipient).first():
        return entry, False
    if competition.ends_at <= timezone.now():
        raise Refused("", "The competition has ended.")
    if not competition.eligible().filter(pk=recipient.pk).exists():
        raise Refused("", "The competition is not open to this recipient.")
    cash = competition.starting_cash
    portfolio = recipient.portfolios.create(starting_cash=cash, cash=cash, **_terms(competition))
    rank = competition.entries.filter(value__gt=cash).count() + 1
    return competition.entries.create(
        recipient=recipient, portfolio=portfolio, nickname=nickname, value=cash, rank=rank
    ), True


@transaction.atomic
def start(competition: Competition) -> None:
    """Now, if that is before its time."""
    _lock(competition, Status.PUBLISHED)
    competition.status = Status.RUNNING
    competition.starts_at = min(competition.starts_at, timezone.now())
    _store(competition)


def finish(competition: Competition) -> None:
    """Now, if that is before its time. If it is interrupted, `advance` completes it."""
    now = timezone.now()
    _close(competition, now)
    _rank(competition, now)


@transaction.atomic
def remove(competition: Competition) -> None:
    _lock(competition, *Status)
    sending.cancel(competition.tenant, competition.cancel_key)
    _portfolios(competition).delete()
    competition.delete()


def advance_all() -> None:
    """Starts, ranks and finishes whatever is due. One that fails stops no other."""
    begun = Competition.objects.filter(starts_at__lte=timezone.now())
    for competition in begun.filter(status__in=[Status.PUBLISHED, Status.RUNNING]):
        try:
            advance(competition)
        except Exception:
            logger.exception("Competition %s could not be advanced", competition.pk)


def advance(competition: Competition) -> None:
    now = timezone.now()
    with transaction.atomic():
        _lock(competition, *Status)
        if competition.status == Status.PUBLISHED and competition.starts_at <= now:
            start(competition)
        if competition.status == Status.RUNNING and competition.ends_at <= now:
            _close(competition, now)
    if competition.status == Status.RUNNING:
        _rank(competition, now)


@transaction.atomic
def _close(competition: Competition, now: datetime) -> None:
    _lock(competition, Status.RUNNING)
    competition.ends_at = min(competition.ends_at, now)
    _store(competition)  # waits for orders in hand, and shuts out the rest


def _rank(competition: Competition, now: datetime) -> None:
    """The ranks are final if it was closed before the appraisal, and has not been extended."""
    was_closed = competition.ends_at <= now
    worth = leaderboard.appraise(competition)  # the slow part, which holds no lock
    with transaction.atomic():
        _lock(competition, *Status)
        if competition.status != Status.RUNNING:
            return
        entries = leaderboard.rank(competition, worth, now)
        if was_closed and competition.ends_at <= now:
            competition.status = Status.FINISHED
            competition.save(update_fields=["status"])
            sending.cancel(competition.tenant, competition.cancel_key)
            leaderboard.tell_results(competition, entries)
        else:
            leaderboard.tell_changes(competition, entries, now)


def _lock(competition: Competition, *allowed: str) -> None:
    try:
        competition.refresh_from_db(from_queryset=Competition.objects.select_for_update())
    except Competition.DoesNotExist:
        raise Refused("", "The competition has been deleted.") from None
    if competition.status not in allowed:
        needed = " or ".join(allowed)
        raise Refused("", f"The competition's status is {competition.status}, not {needed}.")


def _store(competition: Competition) -> None:
    competition.save()
    _portfolios(competition).update(**_terms(competition))


def _portfolios(competition: Competition) -> QuerySet[Portfolio]:
    return Portfolio.objects.filter(entry__competition=competition)


def _terms(competition: Competition) -> dict[str, Any]:
    return {
        "name": competition.name,
        "opens_at": competition.starts_at,
        "closes_at": competition.ends_at,
    }
