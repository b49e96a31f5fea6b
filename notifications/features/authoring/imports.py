"""Brings a file's templates into a tenant: all of them, or none."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import prefetch_related_objects
from django.utils.text import Truncator

from notifications.features import declared_types
from notifications.features.authoring import (
    catalogue,
    checks,
    documents,
    previews,
    variables,
    versions,
)
from notifications.features.authoring.files import Bundle, Entry
from notifications.features.authoring.risks import Risks
from notifications.features.authoring.texts import Brief, Slot
from notifications.infra import db
from notifications.infra.errors import Refused, within
from notifications.models import Category, Channel, NotificationType, TemplateVersion, Tenant
from notifications.rendering import RenderError


class Imported(NamedTuple):
    type: str
    channel: str
    language: str
    for_batch: bool
    status: str  # new, changed or unchanged
    excerpt: str  # of a new or changed text, with the sample data
    warnings: list[str]


@dataclass
class Report:
    changes: list[str] = field(default_factory=list)  # to categories, types and fields
    templates: list[Imported] = field(default_factory=list)

    @property
    def summary(self) -> str:
        counts = Counter(each.status for each in self.templates)
        return ", ".join(f"{counts[each]} {each}" for each in ("new", "changed", "unchanged"))


def preview(tenant: Tenant, bundle: Bundle) -> Report:
    """The import itself, undone, so that the two cannot disagree."""
    return run(tenant, bundle, keep=False)


def run(
    tenant: Tenant, bundle: Bundle, *, publish: bool = True, author: Any = None, keep: bool = True
) -> Report:
    """Creates what is missing. The settings of a type or a category that exists are kept."""
    report, by_type, done = Report(), defaultdict(list), []
    for entry in bundle.entries:
        by_type[entry.type].append(entry)
    with transaction.atomic():
        db.lock(["types"])
        _create_described(tenant, bundle, report)
        described = {given["key"]: given for _, given in bundle.types}
        for key, entries in by_type.items():
            with within(entries[0].place):
                type_ = _type_for(tenant, entries, described.get(key, {}), report)
            prefetch_related_objects([type_], "data_fields", "channels")
            entries = [each._replace(text=_unwrapped(type_, each.text)) for each in entries]
            brief = Brief(type_, tenant)
            done.append((brief, entries, _store(brief, entries, publish, author)))
        transaction.set_rollback(not keep)
    # The trial renders are the slow part, and no other writer need wait for them.
    for brief, entries, statuses in done:
        risks = Risks(brief, tenant)
        report.templates += [_reported(brief, risks, e, statuses[e.slot]) for e in entries]
    return report


def _store(brief: Brief, entries: list[Entry], publish: bool, author: Any) -> dict[Slot, str]:
    """Saves the texts that are not in force already, and gives the status of each."""
    standings, statuses, changed = versions.standings(brief.type, brief.tenant), {}, {}
    for place, _, slot, text in entries:
        live = standings[slot].live if slot in standings else None
        statuses[slot] = "unchanged"
        if not versions.says(live, slot, text):
            with within(place):
                checks.require(brief, slot, text)
            statuses[slot], changed[slot] = "changed" if live else "new", text
    if changed:
        versions.save(brief.type, brief.tenant, changed, author, publish=publish)
    return statuses


def _reported(brief: Brief, risks: Risks, entry: Entry, status: str) -> Imported:
    _, key, slot, text = entry
    if status == "unchanged":
        return Imported(key, *slot, status, "", [])
    warnings, shown = risks.of(slot, text), ""
    if not ((use := brief.type.by_channel.get(slot.channel)) and use.is_on):
        warnings.append(f"{Channel(slot.channel).label} is off for this type.")
    with suppress(RenderError):  # which is among the warnings
        content = previews.render(brief, slot, text, variables.sample(brief.type))
        shown = ": ".join(filter(None, [content.title, content.body.partition("\n--\n")[0]]))
    return Imported(key, *slot, status, Truncator(" ".join(shown.split())).chars(120), warnings)


@transaction.atomic
def seed() -> int:
    """Adds the built-in texts that are missing or out of date, and says how many those were."""
    db.lock(["types"])
    built_in = TemplateVersion.objects.filter(is_built_in=True)
    before = built_in.count()
    declared_types.sync()
    return built_in.count() - before


def _create_described(tenant: Tenant, bundle: Bundle, report: Report) -> None:
    known = list(catalogue.categories(tenant).values_list("key", flat=True))
    for place, given in bundle.categories:
        if given.get("key") not in known:
            with within(place):
                category = documents.save_category(Category(tenant=tenant), given)
            report.changes.append(f"New category {category.key}.")
    known, made = list(catalogue.types(tenant).values_list("key", flat=True)), []
    for place, given in bundle.types:
        with within(place):
            if not isinstance(given.get("key"), str):
                raise Refused("key", "Is required, as a string.")
            if given["key"] not in known:
                type_ = documents.save_type(NotificationType(tenant=tenant), given | {"nudges": []})
                made.append((place, type_, given.get("nudges", [])))
                report.changes.append(f"New type {type_.key}.")
    for place, type_, nudges in made:  # last, since a follow-up may stand later in the file
        with within(place):
            documents.save_type(type_, {"nudges": nudges})


def _type_for(
    tenant: Tenant, entries: list[Entry], described: documents.Document, report: Report
) -> NotificationType:
    """The type, with a data field for each variable that the entries read."""
    key = entries[0].type
    type_ = catalogue.types(tenant).filter(key=key).first()
    if is_new := type_ is None:
        channels = [{"channel": c} for c in dict.fromkeys(each.slot.channel for each in entries)]
        type_ = documents.save_type(
            NotificationType(tenant=tenant), {"key": key, "channels": channels}
        )
        report.changes.append(f"New type {key}.")
    assert type_
    texts = {entry.slot: _unwrapped(type_, entry.text) for entry in entries}
    if not (names := checks.missing_fields(Brief(type_, tenant), texts)):
        return type_
    if type_.tenant_id is None:
        type_ = catalogue.own_copy(type_, tenant)
        report.changes.append(f"{tenant} gets its own copy of the shared type {key}.")
    listed = documents.objects(described.get("data_fields", []), "data_fields")
    secrets = [each.get("name") for _, each in listed if each.get("is_secret")]
    # Callers of a type that exists do not send its new fields yet, so those are optional.
    type_ = catalogue.add_fields(type_, names, texts.values(), required=is_new, secrets=secrets)
    for each in type_.fields:
        if each.name in names:
            report.changes.append(f"New {'secret ' * each.is_secret}field {each.name} in {key}.")
    return type_


def _unwrapped(type_: NotificationType, text: dict[str, str]) -> dict[str, str]:
    """Data loses its envelope at the door, so `transaction.amount` is there as `amount`."""
    if not type_.envelope:
        return text
    wrapped = re.compile(rf"(?<=\{{\{{ ){re.escape(type_.envelope)}\.")
    return {name: wrapped.sub("", value) for name, value in text.items()}
