"""Stores many requests in one transaction, with the results that each would have had alone."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from notifications.infra import db
from notifications.infra.carpool import Carpool
from notifications.infra.errors import Refused
from notifications.models import Event, Recipient
from notifications.pipeline import acceptance, audience, contacts, duplicates, selection
from notifications.pipeline.options import Options
from notifications.pipeline.plans import Plan

MOST_IN_A_GROUP = 50  # SQLite's other writers wait for a whole group


class Receipt(NamedTuple):
    event: Event
    duplicate: bool = False  # if so, `event` is the first one and nothing more is sent


class Submission(NamedTuple):
    """A request that has passed the checks that need no transaction."""

    plan: Plan
    options: Options
    signature: duplicates.Signature | None
    named: list[contacts.Contact]
    may_update: bool  # the details of those who are named
    found: QuerySet[Recipient] | None  # in place of `named`
    size: int

    @property
    def may_share(self) -> bool:
        """Those who share a transaction also wait for each other's locks."""
        is_small = self.size <= audience.MOST_IN_A_REQUEST and self.found is None
        return is_small and not self.plan.type.is_urgent


def store(submission: Submission) -> Receipt | Refused:
    """Outside a transaction, a tenant's small requests that coincide share one."""
    receipt = None
    if submission.may_share and transaction.get_autocommit():
        receipt = _carpool(submission.plan.tenant.pk).take(submission)
    return receipt or _store_or_split([submission])[0]


def store_each(submissions: Iterable[Submission]) -> list[Receipt | Refused]:
    return [result for group in _groups(submissions) for result in _store_or_split(group)]


@cache
def _carpool(tenant_id: int) -> Carpool[Submission, Receipt | Refused | None]:
    return Carpool(_store_for_strangers)


def _store_for_strangers(submissions: list[Submission]) -> list[Receipt | Refused | None]:
    """Gives None to each in a group that failed. Its caller tries alone, and gets its own error."""
    if len(submissions) == 1:
        return [*_store_or_split(submissions)]
    results: list[Receipt | Refused | None] = []
    for group in _groups(submissions):
        try:
            results += _store(group)
        except Exception:
            results += [None] * len(group)
    return results


def _groups(submissions: Iterable[Submission]) -> Iterator[list[Submission]]:
    """Runs of requests in which none depends on another."""
    group = _Group()
    for each in submissions:
        if not group.admits(each):
            yield group.members
            group = _Group()
        group.add(each)
    if group.members:
        yield group.members


class _Group:
    def __init__(self) -> None:
        self.members: list[Submission] = []
        self._size = 0
        self._keys: set[str] = set()
        self._contacts = contacts.Company()

    def admits(self, new: Submission) -> bool:
        if not self.members:
            return True
        first, last = self.members[0], self.members[-1]
        return (
            len(self.members) < MOST_IN_A_GROUP
            and last.found is None  # or it would find those whom later requests create
            and self._size + new.size <= db.chunk_size()
            and (new.plan.tenant, new.may_update) == (first.plan.tenant, first.may_update)
            and not (new.signature and new.signature.bid.key in self._keys)
            and self._contacts.admits(new.named)
        )

    def add(self, new: Submission) -> None:
        self.members.append(new)
        self._size += new.size
        self._contacts.add(new.named)
        if new.signature:
            self._keys.add(new.signature.bid.key)


def _store_or_split(group: list[Submission]) -> list[Receipt | Refused]:
    """A refusal undoes its whole group, which is then halved until the cause stands alone."""
    try:
        return [*_store(group)]
    except Refused as refusal:
        if len(group) == 1:
            return [refusal]
    half = len(group) // 2
    return _store_or_split(group[:half]) + _store_or_split(group[half:])


@transaction.atomic
def _store(group: list[Submission]) -> list[Receipt]:
    firsts = duplicates.earlier_events([each.signature for each in group])
    new = [each for each in group if each.plan.event.pk not in firsts]
    named = contacts.resolve_each(
        [each.named for each in new], group[0].plan.tenant, may_update=group[0].may_update
    )
    with db.together():
        for each, recipient_ids in zip(new, named, strict=True):
            _accept(each, recipient_ids)
    events = [each.plan.event for each in group]
    return [Receipt(firsts.get(event.pk, event), event.pk in firsts) for event in events]


def _accept(submission: Submission, recipient_ids: list[int]) -> None:
    plan, options, found = submission.plan, submission.options, submission.found
    size = len(recipient_ids) if found is None else submission.size
    if options.address and (size != 1 or options.topic):
        raise Refused("address", "Can stand in for the address of one recipient only.")
    acceptance.accept(
        plan,
        recipient_ids if found is None else found,
        size=size,
        selection=selection.of_topic(plan.tenant, options.topic) if options.topic else None,
        attachments=options.attachments,
        for_teams=True,
    )
