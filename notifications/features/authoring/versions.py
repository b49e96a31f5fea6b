"""Drafts, publishing and rolling back. A tenant's own template hides the one that all share."""

import difflib
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet

from notifications.features.authoring import checks, texts
from notifications.features.authoring.texts import Brief, Slot, Text
from notifications.infra import db
from notifications.infra.errors import Refused
from notifications.models import NotificationType, Template, TemplateVersion, Tenant


@dataclass
class Standing:
    """One slot, as an owner sees it. The owner is a tenant, or None for all of them."""

    own: Template | None = None
    default: TemplateVersion | None = None  # in force while the owner has published none

    @property
    def live(self) -> TemplateVersion | None:
        return (self.own and self.own.published) or self.default

    @property
    def draft(self) -> TemplateVersion | None:
        return self.own.draft if self.own else None

    @property
    def latest(self) -> TemplateVersion | None:
        return self.draft or self.live


def templates() -> QuerySet[Template]:
    return Template.objects.select_related("published", "draft")


def standings(type_: NotificationType, owner: Tenant | None) -> dict[Slot, Standing]:
    return standings_among(templates().filter(type=type_).order_by("id"), owner)


def standings_among(rows: Iterable[Template], owner: Tenant | None) -> dict[Slot, Standing]:
    found: dict[Slot, Standing] = defaultdict(Standing)
    for template in rows:
        if template.tenant_id == (owner and owner.pk):
            found[Slot.of(template)].own = template
        elif template.tenant_id is None:
            found[Slot.of(template)].default = template.published
    return dict(found)


def standing(type_: NotificationType, owner: Tenant | None, slot: Slot) -> Standing:
    rows = templates().filter(type=type_, **slot._asdict())
    return standings_among(rows, owner).get(slot, Standing())


def says(version: TemplateVersion | None, slot: Slot, text: Text) -> bool:
    return version is not None and texts.read(slot.channel, version.text) == text


@transaction.atomic
def save(
    type_: NotificationType,
    owner: Tenant | None,
    written: Mapping[Slot, Text],
    author: Any = None,
    *,
    publish: bool = False,
) -> dict[Slot, Template]:
    """Stores texts that have passed the checks, in a fixed number of queries.

    Returns the owner's templates. One whose text is already in force is left with no draft.
    """
    # An update, which also makes any other writer of this type wait until the transaction ends.
    NotificationType.objects.filter(pk=type_.pk).update(revision=uuid.uuid4())
    found = standings(type_, owner)
    now = {slot: found.get(slot, Standing()) for slot in written}
    own = {
        slot: each.own or Template(type=type_, tenant=owner, **slot._asdict())
        for slot, each in now.items()
    }
    Template.objects.bulk_create(each for each in own.values() if each.pk is None)
    theirs = TemplateVersion.objects.filter(template__in=own.values())
    last = dict(theirs.values_list("template").annotate(Max("number")))
    added = []
    for slot, template in own.items():
        if says(now[slot].live, slot, written[slot]):
            template.draft = None
        elif not says(template.draft, slot, written[slot]):
            number = last.get(template.pk, 0) + 1
            added.append(
                TemplateVersion(template=template, number=number, author=author, **written[slot])
            )
    for version in TemplateVersion.objects.bulk_create(added):
        version.template.draft = version
    for template in own.values():
        if publish and template.draft:
            template.published, template.draft = template.draft, None
    rows = [(each.pk, each.published_id, each.draft_id) for each in own.values()]
    db.update_rows(Template, ("published", "draft"), rows)
    return own


def publish(brief: Brief, version: TemplateVersion) -> None:
    """Puts a draft or an earlier version in force, if the type still has what it reads."""
    template = version.template
    slot = Slot.of(template)
    try:
        checks.require(brief, slot, texts.read(slot.channel, version.text))
    except Refused as refusal:
        raise Refused("version", f"{version} cannot be published. {refusal.problem}") from None
    with transaction.atomic():
        # In the order in which `save` locks them, and so that it cannot write over this.
        NotificationType.objects.select_for_update(no_key=True).get(pk=template.type_id)
        template.publish(version)


def differences(
    old: TemplateVersion | None, new: TemplateVersion
) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each field that differs, with its lines: `+` added, `-` removed, ` ` kept, `@` a gap."""
    channel = new.template.channel
    before = texts.read(channel, old.text if old else {})
    for name, value in texts.read(channel, new.text).items():
        if value != before[name]:
            was = before[name].splitlines() if old else []  # a default was never written
            lines = difflib.unified_diff(was, value.splitlines(), n=2)
            yield name, [(line[0], line[1:].rstrip("\n")) for line in list(lines)[3:]]
