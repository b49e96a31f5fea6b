"""Stores notices, and keeps one tender for each procedure."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from notifications.infra import crypto, db
from notifications.infra.errors import Refused
from tenders import merging
from tenders.formats.notice import Reading
from tenders.models import Alias, Notice, Source, Tender, TenderMatch
from tenders.moments import Moment

LOCK = ["tender catalogue"]  # held to write tenders, or tell people about them


@dataclass
class Tally:
    read: int = 0
    added: int = 0
    updated: int = 0
    opened: int = 0
    refused: list[Refused] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f"{self.read} read, {len(self.refused)} refused; "
            f"{self.added} added, {self.updated} updated, {self.opened} newly open"
        )


def store(
    found: Iterable[Reading | Refused],
    *,
    notify: bool,
    source: Source | None = None,
    tally: Tally | None = None,
) -> Tally:
    """With `notify`, what opens or changes is marked in the same transaction, for `radar.sweep`."""
    tally = tally or Tally()
    for chunk in db.chunks(found, db.chunk_size() // 10):
        readings = [each for each in chunk if isinstance(each, Reading)]
        tally.read += len(readings)
        tally.refused += [each for each in chunk if isinstance(each, Refused)]
        with transaction.atomic():
            db.lock(LOCK)
            _store({crypto.digest(each): each for each in readings}, notify, source, tally)
    return tally


def out_of_date() -> QuerySet[TenderMatch]:
    """The matches whose people were told something that is no longer so."""
    return TenderMatch.objects.filter(notified_at__isnull=False).exclude(told=F("tender__terms"))


def _store(readings: dict[str, Reading], notify: bool, source: Source | None, tally: Tally) -> None:
    known = dict(Notice.objects.filter(digest__among=readings).values_list("digest", "tender"))
    now = timezone.now()
    fresh = [
        Notice(
            digest=digest,
            published_at=Moment.parse(each.published).at if each.published else now,
            reading=vars(each),
        )
        for digest, each in readings.items()
        if digest not in known
    ]
    updated = _add(fresh, notify, source, tally, now) if fresh else []
    if notify:
        # Known notices count too: a silent import may have been the first to bring them.
        outdated = Exists(out_of_date().filter(tender=OuterRef("pk")))
        touched = Tender.objects.filter(outdated, id__among={*known.values(), *updated})
        touched.update(has_changed=True)


def _add(
    fresh: list[Notice], notify: bool, source: Source | None, tally: Tally, now: datetime
) -> list[int]:
    """Returns the ids of the tenders that were there before."""
    names = {name for notice in fresh for name in notice.reading["ids"]}
    owners = dict(Alias.objects.filter(name__among=names).values_list("name", "tender"))
    stored = Tender.objects.only("opened_at", "is_new", "source").in_bulk(set(owners.values()))
    earlier = defaultdict(list)
    for notice in Notice.objects.filter(tender__among=stored).order_by("id"):
        earlier[notice.tender_id].append(notice)

    added: list[Tender] = []
    updated: list[Tender] = []
    aliases = []
    for notices, own_names, ids in _procedures(fresh, owners):
        tender = _unite([stored[id_] for id_ in ids]) if ids else Tender(source=source)
        every = [*(each for id_ in ids for each in earlier[id_]), *notices]
        values = merging.merged([(n.published_at, Reading(**n.reading)) for n in every])
        vars(tender).update(values)
        if tender.opened_at is None and tender.state == Tender.Status.OPEN:
            tender.opened_at, tender.is_new, tender.source = now, notify, source
            tally.opened += 1
        (updated if ids else added).append(tender)
        aliases += [Alias(name=name, tender=tender) for name in own_names if name not in owners]
        for notice in notices:
            notice.tender = tender

    columns = [*values, "opened_at", "is_new", "source"]
    rows = [[tender.pk, *map(tender.serializable_value, columns)] for tender in updated]
    db.update_rows(Tender, columns, rows)
    Tender.objects.bulk_create(added)
    Alias.objects.bulk_create(aliases)
    Notice.objects.bulk_create(fresh)
    tally.added += len(added)
    tally.updated += len(updated)
    return [tender.pk for tender in updated]


def _procedures(
    notices: list[Notice], owners: dict[str, int]
) -> Iterator[tuple[list[Notice], list[str], list[int]]]:
    """Groups what shares an id, however indirectly: new notices, their ids, and stored tenders."""
    groups: dict[str | int, set[str | int]] = {}
    for notice in notices:
        names = notice.reading["ids"]
        linked = {*names, *(owners[name] for name in names if name in owners)}
        group = linked.union(*(groups.get(each, ()) for each in linked))
        groups |= dict.fromkeys(group, group)
    members = defaultdict(list)
    for notice in notices:
        members[frozenset(groups[notice.reading["ids"][0]])].append(notice)
    for links, grouped in members.items():
        ids = sorted(each for each in links if isinstance(each, int))
        yield grouped, [each for each in links if isinstance(each, str)], ids


def _unite(tenders: Sequence[Tender]) -> Tender:
    """Usually there is one. A notice can show that several were the same procedure all along."""
    kept, *others = tenders
    if not others:
        return kept
    if opened := [each for each in tenders if each.opened_at]:
        kept.opened_at, kept.is_new = opened[0].opened_at, all(each.is_new for each in opened)
    matches = TenderMatch.objects.filter(tender__in=tenders)
    told = matches.filter(search__recipient=OuterRef("search__recipient")).exclude(notified_at=None)
    matches.filter(Exists(told), notified_at=None).delete()
    for other in others:
        other.matches.exclude(search__in=kept.matches.values("search")).update(tender=kept)
        other.aliases.update(tender=kept)
        other.notices.update(tender=kept)
        other.delete()
    return kept
