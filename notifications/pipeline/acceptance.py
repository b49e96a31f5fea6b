"""Stores an event that has passed the checks at the door."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from notifications.infra import db
from notifications.models import (
    Attachment,
    Event,
    NotificationType,
    Recipient,
    destination,
)
from notifications.models.notification_type import definition
from notifications.pipeline import audience, intake
from notifications.pipeline.options import Options
from notifications.pipeline.plans import Plan
from notifications.pipeline.selection import Selection
from notifications.transports import base

logger = logging.getLogger(__name__)


# Each recipient's own data, with its place in the request.
Personal = Sequence[tuple[str, dict[str, Any]]]


def accept(
    plan: Plan,
    recipients: Sequence[int] | QuerySet[Recipient] = (),
    *,
    size: int | None = None,
    personal: Personal = (),
    selection: Selection | None = None,
    attachments: Sequence[base.Attachment] = (),
    for_teams: bool = False,
) -> Event:
    """`size` is the count of `recipients`, when they are a queryset."""
    event = plan.event
    event.recipient_count = expected = len(recipients) if size is None else size
    if selection:
        expected += selection.recipients(plan.tenant)[: audience.MOST_IN_A_REQUEST + 1].count()
    _store(plan, personal, expected)
    audience.freeze(event, recipients, [data for _, data in personal])
    for each in attachments:
        Attachment.objects.create(event=event, **each._asdict())
    if selection:
        audience.defer(event, selection=selection)
    if for_teams and event.templates.keys() & destination.CHANNELS:
        audience.defer(event, for_teams=True)
    about = {"event": event.pk, "type": plan.type.key, "recipients": event.recipient_count}
    transaction.on_commit(partial(logger.info, "Accepted an event", extra=about))
    return event


def _store(plan: Plan, personal: Personal, expected: int) -> None:
    """Saves the event and its nudges, so that data which a nudge lacks is refused at the door."""
    event = plan.event
    intake.rehearse(plan, personal)
    event.priority = audience.priority(plan.type.is_urgent or event.is_test, expected)
    event.nudges = []  # an attempt that was rolled back may have left some
    for nudge in () if event.is_test else plan.type.follow_ups:
        revisions = NotificationType.objects.values_list("id", "revision")
        type_ = definition(*revisions.get(pk=nudge.follow_up_id))
        own = [(field, intake.checked_data(type_, data, field)) for field, data in personal]
        follow_up = intake.draft(
            plan.tenant,
            type_,
            {} if personal else intake.checked_data(type_, event.data),
            Options(language=event.language),
            follows=[str(event.pk), *event.follows],
            condition=nudge.condition,
        )
        later = follow_up.event
        shift = event.send_at + nudge.after - later.send_at
        later.send_at += shift
        later.expires_at = later.expires_at and later.expires_at + shift
        _store(follow_up, own, expected)
        event.nudges.append([str(later.pk), nudge.after.total_seconds()])
    db.insert(event)
