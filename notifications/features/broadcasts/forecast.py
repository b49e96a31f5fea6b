"""Who would get a broadcast. It asks the rules that fan-out asks, and stores nothing."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count

from django.db.models import F

from notifications.features.broadcasts import drafts
from notifications.infra import db
from notifications.models import Reason, TemplateVersion
from notifications.models.broadcast import Broadcast
from notifications.pipeline import audience, conditions, holds, intake, items, people
from notifications.pipeline.facts import IN_APP
from notifications.pipeline.items import Item
from notifications.pipeline.plans import Plan
from notifications.rendering import RenderError

MOST_LOOKED_AT = 200_000  # a larger audience is estimated from an even sample
_SHUFFLE = 1_000_003  # a prime, so that the sample follows no pattern in the ids


@dataclass
class OnChannel:
    recipients: int = 0  # who get it, at once or later
    messages: int = 0  # each device's push is one
    languages: Counter[str] = field(default_factory=Counter)
    held: Counter[str] = field(default_factory=Counter)  # people, by reason
    skipped: Counter[str] = field(default_factory=Counter)


@dataclass
class Forecast:
    audience: int
    is_estimate: bool
    channels: dict[str, OnChannel]


def forecast(broadcast: Broadcast) -> Forecast:
    numbers = count(1)
    plan = drafts.plan(broadcast, lambda slot, text: TemplateVersion(pk=next(numbers), **text))
    intake.rehearse(plan)
    selection = drafts.selection(broadcast)
    recipients = selection.recipients(plan.tenant)
    size = recipients.count()
    if (step := -(-size // MOST_LOOKED_AT)) > 1:
        recipients = recipients.alias(lot=F("id") * 48271 % _SHUFFLE % step).filter(lot=0)
    ids = list(recipients.values_list("id", flat=True))
    result = Forecast(size, step > 1, {channel: OnChannel() for channel in plan.rules})
    trials = _Trials(plan)
    due_at = audience.due_by_zone(selection, plan.tenant, plan.event.send_at)
    for chunk in db.chunks(ids):
        by_moment = defaultdict(list)
        for person in people.load(chunk).values():
            by_moment[due_at(person.timezone)].append(Item(plan, person))
        for moment, batch in by_moment.items():
            _count(batch, moment, trials, result)
    if result.is_estimate:
        _scale(result, size / len(ids))
    return result


class _Trials:
    """Finds those whom a text fails on. People who have the same details fare the same."""

    def __init__(self, plan: Plan) -> None:
        self._renderer = plan.renderer
        self._results: dict[object, Reason | None] = {}
        self._reads_attributes = {
            (channel, language): any(
                name.startswith("recipient.attributes") or name == "recipient"
                for name in plan.renderer.reads(channel, language)
            )
            for channel, by_language in plan.renderer.versions.items()
            for language in by_language
        }

    def failure(self, person: people.Person, channel: str, language: str) -> Reason | None:
        attributes = self._reads_attributes[channel, language] and person.attributes_json
        key = (channel, language, not person.name, not person.email, not person.phone, attributes)
        if key not in self._results:
            try:
                self._renderer.render(channel, language, person)
                self._results[key] = None
            except RenderError as error:
                self._results[key] = error.reason
        return self._results[key]


def _count(batch: list[Item], moment: datetime, trials: _Trials, result: Forecast) -> None:
    conditions.check(batch)
    items.route(batch, moment)
    for item in batch:
        for channel, route in list(item.routes.items()):
            if channel != IN_APP and (
                reason := trials.failure(item.person, channel, route.language)
            ):
                item.skip(channel, reason)
                continue
            tally = result.channels[channel]
            tally.recipients += 1
            tally.messages += len(route.addresses) or 1
            tally.languages[route.language] += 1
        for channel, reason in item.skips.items():
            result.channels[channel].skipped[reason.value] += 1
    placed = holds.place(batch, moment, lock=False)
    for (_, channel), why in {(p.item, p.channel): p.hold.reason for p in placed if p.hold}.items():
        result.channels[channel].held[why.value] += 1


def _scale(result: Forecast, factor: float) -> None:
    for tally in result.channels.values():
        tally.recipients = round(tally.recipients * factor)
        tally.messages = round(tally.messages * factor)
        for counter in (tally.languages, tally.held, tally.skipped):
            for key in counter:
                counter[key] = round(counter[key] * factor)
