"""Copies the types that code declares into rows. What staff have edited stays as they left it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import count
from typing import Any, TypeVar

from django.db.models import Model

from notifications.infra.crypto import digest
from notifications.models import (
    Category,
    DataField,
    NotificationType,
    Nudge,
    TemplateVersion,
    TypeChannel,
)
from notifications.pipeline.policy import NEVER_HELD
from notifications.types import CategorySpec, ChannelSpec, NudgeSpec, Text, TypeSpec, registry

T = TypeVar("T")


def sync() -> None:
    for spec in registry.values():
        sync_type(spec)


def sync_type(spec: type[TypeSpec]) -> NotificationType:
    """Returns the shared type. A tenant's copy of it is kept up to date too."""
    key = spec.declaration.key
    rows = list(NotificationType.objects.filter(key=key))
    shared = next((row for row in rows if not row.tenant_id), None) or NotificationType(key=key)
    for type_ in (shared, *(row for row in rows if row.tenant_id and row.declared)):
        _sync_row(spec, type_)
    return shared


def _sync_row(spec: type[TypeSpec], type_: NotificationType) -> None:
    declaration = spec.declaration
    merge = _Merge(type_.declared)
    values = {name: getattr(declaration, name) for name in NotificationType.SETTINGS}
    values |= {"category_id": _category(declaration.category).pk}
    values |= {"sample_data": dict(declaration.sample), "app": spec.__module__.partition(".")[0]}
    merge.row("type", type_, values)

    fields = {field.name: field for field in type_.data_fields.all()}
    for field in spec.data_fields():
        merge.row(f"field {field['name']}", fields.pop(field["name"], DataField(type=type_)), field)
    channels = {each.channel: each for each in type_.channels.all()}
    texts = _Texts(type_)
    for each in declaration.channels:
        use = each if isinstance(each, ChannelSpec) else ChannelSpec(each)
        row = channels.pop(use.channel, TypeChannel(type=type_))
        merge.row(f"channel {use.channel}", row, {**asdict(use), "channel": str(use.channel)})
        texts.seed(
            use.channel, {**declaration.texts, **declaration.channel_texts.get(use.channel, {})}
        )
        if use.channel not in NEVER_HELD:
            texts.seed(use.channel, declaration.batch_texts, for_batch=True)
    _sync_nudges(type_, declaration.nudges, merge)
    type_.other_categories.set(_category(each) for each in declaration.other_categories)
    merge.drop_withdrawn("field", fields)
    merge.drop_withdrawn("channel", channels)

    NotificationType.objects.filter(pk=type_.pk).update(declared=merge.declared)


class _Merge:
    """Compares three values: the row's, the one declared last time and the one declared now."""

    def __init__(self, previous: Mapping[str, Mapping[str, str]]) -> None:
        self._previous = previous
        self.declared: dict[str, dict[str, str]] = {}

    def row(self, label: str, row: Model, values: Mapping[str, Any]) -> None:
        previous = self._previous.get(label, {})
        self.declared[label] = {name: digest(value) for name, value in values.items()}
        if row._state.adding and previous:
            return  # staff deleted it
        changed = False
        for name, value in values.items():
            current = None if row._state.adding else digest(getattr(row, name))
            if current in (None, previous.get(name)) and current != digest(value):
                setattr(row, name, value)
                changed = True
        if changed:
            row.save()

    def drop_withdrawn(self, kind: str, undeclared: Mapping[str, Model]) -> None:
        for name, row in undeclared.items():
            if f"{kind} {name}" in self._previous:
                row.delete()


def _sync_nudges(type_: NotificationType, specs: Sequence[NudgeSpec], merge: _Merge) -> None:
    """A nudge is known by its follow-up, and by which of those with that follow-up it is."""
    rows = _numbered((row.follow_up.key, row) for row in type_.nudges.order_by("id"))
    for name, spec in _numbered((s.follow_up.declaration.key, s) for s in specs).items():
        values = {"follow_up_id": sync_type(spec.follow_up).pk, "after": spec.after}
        row = rows.pop(name, Nudge(type=type_))
        merge.row(f"nudge {name}", row, {**values, "condition": spec.condition})
    merge.drop_withdrawn("nudge", rows)


def _numbered(pairs: Iterable[tuple[str, T]]) -> dict[str, T]:
    counters: dict[str, Iterator[int]] = defaultdict(count)
    return {f"{key} {next(counters[key])}": value for key, value in pairs}


def _category(spec: CategorySpec) -> Category:
    defaults = {
        "group": spec.group,
        "labels": dict(spec.labels),
        "on_by_default": spec.on_by_default,
    }
    category, _ = Category.objects.get_or_create(tenant=None, key=spec.key, defaults=defaults)
    if spec.labels.keys() - category.labels.keys():
        category.labels = {**spec.labels, **category.labels}
        category.save()
    return category


class _Texts:
    """A type's default texts. Every start checks them all, so they are loaded together."""

    def __init__(self, type_: NotificationType) -> None:
        self._type = type_
        shared = type_.templates.filter(tenant=None)
        self._templates = {(t.channel, t.language, t.for_batch): t for t in shared}
        built_in = TemplateVersion.objects.filter(template__in=shared, is_built_in=True)
        self._latest = {version.template_id: version for version in built_in.order_by("number")}

    def seed(self, channel: str, texts: Mapping[str, Text], for_batch: bool = False) -> None:
        for language, text in texts.items():
            wanted = asdict(text)
            if template := self._templates.get((channel, language, for_batch)):
                # New default text replaces only the previous default: not an edit or a rollback.
                last = self._latest.get(template.pk)
                is_ours = last and template.published_id == last.pk
                if not is_ours or all(getattr(last, name) == wanted[name] for name in wanted):
                    continue
            else:
                place = {"channel": channel, "language": language, "for_batch": for_batch}
                template = self._type.templates.create(**place)
            template.publish(template.add_version(is_built_in=True, **wanted))
