"""Brings streaks up to date: when a quest is recorded, and after each learner's midnight."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime

from django.db.models import Q, QuerySet
from django.utils import timezone

from learning import learners, rules
from learning.days import DAY, day_of
from learning.models import Activity, Learner, ProtectionItem, current_zone
from learning.notification_types import StreakProtected
from notifications import dispatcher
from notifications.infra import db
from notifications.models import Recipient

logger = logging.getLogger(__name__)

_COUNTED = ("streak", "streak_began_on", "longest_streak", "last_quest_on", "counted_through")
_MOVED = ("timezone", "previous_timezone", "moved_at", "travel_days")


def close_days() -> None:
    """Follows changes of time zone, then uses an item or ends the streak for each missed day."""

    def close(chunk: QuerySet[Learner]) -> None:
        now = timezone.now()
        settle(learners.load(chunk, now), {}, now)

    learners.in_chunks(Learner.objects.exclude(timezone=current_zone()), Q(), close)
    for cohort in learners.cohorts(timezone.now()):
        missed = Q(streak__gt=0, counted_through__lt=cohort.today - DAY)
        learners.in_chunks(cohort.learners, missed, close)


def settle(locked: Sequence[Learner], new_quests: Mapping[int, set[date]], now: datetime) -> None:
    """Counts every day that has ended, and the days of `new_quests` (stored, by recipient id)."""
    late = {each.recipient_id for each in locked if _has_late(each, new_quests)}
    history = _quest_days(late)
    items = _items([each.recipient_id for each in locked], used_too=late)
    was_used_on = {item.pk: item.used_on for own in items.values() for item in own}

    changed, messages = [], []
    for learner in locked:
        id_, yesterday = learner.recipient_id, day_of(now, learner.timezone) - DAY
        if id_ in late:
            rules.recount(learner, history[id_], items[id_], yesterday)
        else:
            quests = new_quests.get(id_, set()) - {learner.last_quest_on}
            rules.advance(learner, quests, items[id_], yesterday)
        own_changes = [item for item in items[id_] if item.used_on != was_used_on[item.pk]]
        changed += [(item.pk, item.used_on) for item in own_changes]
        if message := _protected(learner, own_changes, items[id_]):
            key = f"learning-protected:{message.day}"
            messages.append(dispatcher.Personal(message, learner.recipient, key))

    names = _COUNTED + _MOVED
    rows = [(each.pk, *(getattr(each, name) for name in names)) for each in locked]
    db.update_rows(Learner, names, rows)
    db.update_rows(ProtectionItem, ["used_on"], changed)
    try:
        dispatcher.dispatch_many(messages)
    except dispatcher.Refused as refusal:
        # A template that staff broke must not cost anyone their quest or their streak.
        logger.error("Learners could not be told of their protection: %s", refusal)


def standing(recipient: Recipient, now: datetime) -> tuple[Learner, int]:
    """The learner and how many items they hold, right even if the job is late. Saves nothing."""
    found = learners.load(Learner.objects.filter(recipient=recipient), now)
    learner = found[0] if found else learners.newcomer(recipient)
    items = _items([recipient.pk])[recipient.pk]
    rules.advance(learner, (), items, day_of(now, learner.timezone) - DAY)
    return learner, _spare(items)


def _has_late(learner: Learner, new_quests: Mapping[int, set[date]]) -> bool:
    """Whether a quest is for a day that has been counted without it."""
    days = new_quests.get(learner.recipient_id, set()) - {learner.last_quest_on}
    return any(day <= (learner.counted_through or date.min) for day in days)


def _quest_days(recipient_ids: Collection[int]) -> dict[int, set[date]]:
    quests = Activity.objects.filter(recipient__among=recipient_ids, kind=Activity.Kind.QUEST)
    days = defaultdict(set)
    for recipient_id, day in quests.values_list("recipient", "day"):
        days[recipient_id].add(day)
    return days


def _items(
    recipient_ids: Collection[int], used_too: Collection[int] = ()
) -> dict[int, list[ProtectionItem]]:
    wanted = Q(recipient__among=recipient_ids, used_on=None) | Q(recipient__among=used_too)
    items = defaultdict(list)
    for item in ProtectionItem.objects.filter(wanted).order_by("id"):
        items[item.recipient_id].append(item)
    return items


def _spare(items: Sequence[ProtectionItem]) -> int:
    return sum(item.used_on is None for item in items)


def _protected(
    learner: Learner, changed: Sequence[ProtectionItem], items: Sequence[ProtectionItem]
) -> StreakProtected | None:
    """One message for all the items just used, unless the streak has ended in spite of them."""
    since = learner.streak_began_on
    saved = [item.used_on for item in changed if item.used_on and since and item.used_on > since]
    if not saved:
        return None
    return StreakProtected(
        streak=learner.streak, items_used=len(saved), items_left=_spare(items), day=max(saved)
    )
