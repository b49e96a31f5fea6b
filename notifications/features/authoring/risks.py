"""What a sound text could still fail on. Publishing shows these, and goes ahead if told to."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from django.db.models import OuterRef, Subquery
from django.utils.functional import cached_property

from notifications.features.authoring import previews, variables
from notifications.features.authoring.texts import Brief, Slot, Text
from notifications.models import Event, Notification, NotificationType, Tenant
from notifications.pipeline.people import Person
from notifications.rendering import RenderError

RECENT_EVENTS = 100


class Risks:
    """For texts of one type, whose recent events are read once."""

    def __init__(self, brief: Brief, owner: Tenant | None) -> None:
        self._brief, self._owner = brief, owner

    def of(self, slot: Slot, text: Text) -> list[str]:
        found: dict[str, str] = {}  # by the variable or the error, so that each is told once
        sample = variables.sample(self._brief.type)
        failures: Counter[tuple[str, str]] = Counter()
        for data, count in self._recent:
            if error := self._failure(slot, text, data):
                failures[error.variable, str(error)] += count
        total = sum(count for _, count in self._recent)
        for (name, message), count in failures.items():
            lack, fail = ("lacks", "fails") if count == 1 else ("lack", "fail")
            fault = f"{lack} '{name}'" if name else f"{fail} ({message})"
            which = f"{count} of the last {total} events" if total > 1 else "The last event"
            found[name or message] = f"{which} {fault}. Any like that will be refused."
        if error := self._failure(slot, text, sample):
            found.setdefault(error.variable or str(error), f"The sample data fails: {error}.")
        for field in variables.fields(self._brief):
            without = {name: value for name, value in sample.items() if name != field.name}
            error = None if field.is_required else self._failure(slot, text, without)
            if error and error.variable.removeprefix("data.").partition(".")[0] == field.name:
                refused = f"'{field.name}' is optional, but events without it will be refused."
                found.setdefault(error.variable, refused)
        nameless = previews.READER._replace(name="")
        if (error := self._render(slot, text, sample, nameless)) and _is_personal(error):
            found[error.variable] = (
                f"People without '{error.variable}' will be skipped. Give it a default."
            )
        return list(found.values())

    def _failure(self, slot: Slot, text: Text, data: Mapping[str, Any]) -> RenderError | None:
        error = self._render(slot, text, data, previews.READER)
        return None if error is None or _is_personal(error) else error

    def _render(
        self, slot: Slot, text: Text, data: Mapping[str, Any], reader: Person
    ) -> RenderError | None:
        try:
            previews.render(self._brief, slot, text, data, reader)
        except RenderError as error:
            return error
        return None

    @cached_property
    def _recent(self) -> list[tuple[dict[str, Any], int]]:
        """One of each shape of recent data, and how many events had that shape."""
        type_ = self._brief.type
        # By key, so that a tenant's new copy of a type has a past too.
        alike = NotificationType.objects.filter(key=type_.key).values_list("id", flat=True)
        events = Event.objects.filter(type__in=list(alike) if self._owner else [type_.pk])
        events = events.filter(is_test=False, **{"tenant": self._owner} if self._owner else {})
        recent = list(events.order_by("-id").values_list("id", flat=True)[:RECENT_EVENTS])
        own = Notification.objects.filter(event=OuterRef("pk")).values("own_data")[:1]
        rows = Event.objects.filter(id__in=recent).values_list("data", Subquery(own))
        secrets = {k: v for k, v in variables.sample(type_).items() if k in type_.secret_fields}
        shapes: dict[object, list[dict[str, Any]]] = {}
        for shared, personal in rows:
            if not (data := personal or shared) and any(f.is_required for f in type_.fields):
                continue  # a broadcast, or personal messages that are not fanned out yet
            data |= {name: value for name, value in secrets.items() if data.get(name)}
            shapes.setdefault(_shape(data), []).append(data)
        return [(same[0], len(same)) for same in shapes.values()]


def _is_personal(error: RenderError) -> bool:
    return error.variable.startswith("recipient.")


def _shape(value: Any) -> object:
    if isinstance(value, dict):
        return frozenset((key, _shape(item)) for key, item in value.items())
    if isinstance(value, list):
        return frozenset(map(_shape, value))
    return type(value), bool(value)
