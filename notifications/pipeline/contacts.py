"""The recipients that a request names: by id, by id with details, or by a bare address."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Lower

from notifications.infra import db, documents
from notifications.infra.errors import Refused
from notifications.models import Recipient, Tenant
from notifications.models.recipient import GUEST_PREFIX, e164, guest_id
from notifications.pipeline import profiles

Named = Recipient | str | int | Mapping[str, Any]


class Contact(NamedTuple):
    field: str  # where in the request it stands
    id: str
    # The details that came with it, and the recipient that they would make.
    details: Mapping[str, Any] | None = None
    draft: Recipient | None = None


def parse(to: Iterable[Named], tenant: Tenant, field: str = "to") -> list[Contact]:
    """Checks all that can be checked without the database."""
    named = list(to)
    if len(named) > settings.MAX_EVENT_RECIPIENTS:
        limit = settings.MAX_EVENT_RECIPIENTS
        raise Refused(field, f"Names {len(named)} recipients, and the limit is {limit}.")
    return [_contact(each, tenant, f"{field}[{index}]") for index, each in enumerate(named)]


class Company:
    """Contacts from several requests, who resolve together just as they would in turn."""

    def __init__(self) -> None:
        self._details: dict[str, Mapping[str, Any] | None] = {}
        self._may_move_addresses = False

    def admits(self, contacts: Iterable[Contact]) -> bool:
        return not any(
            self._details.get(id_, details) != details
            or (draft.is_guest and self._may_move_addresses)
            for _, id_, details, draft in contacts
            if draft
        )

    def add(self, contacts: Iterable[Contact]) -> None:
        for _, id_, details, draft in contacts:
            self._details[id_] = details if draft else self._details.get(id_)
            self._may_move_addresses |= bool(draft and not draft.is_guest)


def resolve(contacts: Sequence[Contact], tenant: Tenant, *, may_update: bool = False) -> list[int]:
    """The contacts' primary keys, each once, after creating and updating those with details."""
    return resolve_each([contacts], tenant, may_update=may_update)[0]


def resolve_each(
    lists: Sequence[Sequence[Contact]], tenant: Tenant, *, may_update: bool
) -> list[list[int]]:
    contacts = with_address_holders([each for named in lists for each in named], tenant)
    if detailed := [contact for contact in contacts if contact.draft]:
        _store(detailed, tenant, may_update)
    ids = {contact.id for contact in contacts}
    found = dict(_keys().rows(tenant=tenant.pk, ids=ids) if ids else ())
    for contact in contacts:
        if contact.id not in found:
            raise Refused(contact.field, f"There is no recipient with the id '{contact.id}'.")
    keys = (found[contact.id] for contact in contacts)
    return [sorted(set(islice(keys, len(named)))) for named in lists]


@db.prepared
def _keys() -> QuerySet[Any]:
    named = Recipient.objects.filter(tenant=db.slot("tenant"), external_id__among=db.slot("ids"))
    return named.values_list("external_id", "id")


def find(known: Iterable[Recipient | str], tenant: Tenant, field: str = "to") -> list[int]:
    """The primary keys of recipients who already exist."""
    named = list(known)
    for index, each in enumerate(named):
        if isinstance(each, Mapping):
            raise Refused(f"{field}[{index}]", "Must be a recipient's id.")
    return resolve(parse(named, tenant, field), tenant)


def holders(tenant: Tenant, keys: Collection[tuple[str, str]]) -> dict[tuple[str, str], list[int]]:
    """The recipients who have each `("id" | "email" | "phone", value)`. Nobody is created."""
    columns: dict[str, F | Lower] = {
        "id": F("external_id"),
        "email": Lower("email"),
        "phone": F("phone"),
    }
    found = defaultdict(list)
    for field, column in columns.items():
        spellings = defaultdict(list)
        for value in (value for name, value in keys if name == field and "\0" not in value):
            spellings[_usual(field, value)].append(value)
        known = tenant.recipients.annotate(key=column).filter(key__in=spellings)
        rows = list(known.values_list("key", "id", "external_id"))
        # A guest from before its address had an owner would get a copy, whatever they had chosen.
        owned = {key for key, _, name in rows if not name.startswith(GUEST_PREFIX)}
        for key, id_, name in rows:
            if not (key in owned and name.startswith(GUEST_PREFIX)):
                for value in spellings[key]:
                    found[field, value].append(id_)
    return found


def _usual(field: str, value: str) -> str:
    if field == "phone":
        with suppress(ValidationError):
            return e164(value)
    return value.lower() if field == "email" else value


def _contact(named: Named, tenant: Tenant, field: str) -> Contact:
    if isinstance(named, Recipient):
        if named.tenant_id != tenant.pk:
            raise Refused(field, f"'{named.external_id}' belongs to another tenant.")
        return Contact(field, named.external_id)
    if not isinstance(named, Mapping):
        return Contact(field, _id(named, field))
    details = {name: value for name, value in named.items() if name != "id"}
    has_id = named.get("id") is not None
    id_ = _id(named["id"], f"{field}.id") if has_id else "guest"
    draft = profiles.draft(id_, details, f"{field}.")
    if not has_id:
        if not (draft.email or draft.phone):
            raise Refused(field, "Needs an id, an email or a phone.")
        draft.external_id = guest_id(draft.email or draft.phone)
    return Contact(field, draft.external_id, details, draft)


def _id(value: Any, field: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise Refused(field, "Must be a recipient's id, or an object with an id or an address.")
    documents.check(value, field, levels=0)
    return str(value)


def with_address_holders(contacts: Sequence[Contact], tenant: Tenant) -> Sequence[Contact]:
    """A bare address means the recipient who holds it, when there is one."""
    guests = [c.draft for c in contacts if c.draft and c.draft.is_guest]
    if not guests:
        return contacts
    emails = {guest.email.lower() for guest in guests if guest.email}
    phones = {guest.phone for guest in guests if not guest.email}
    candidates = (
        tenant.recipients.alias(lower_email=Lower("email"))
        .filter(Q(lower_email__in=emails) | Q(phone__in=phones))
        .exclude(external_id__startswith=GUEST_PREFIX)
    )
    owners = defaultdict(list)
    for id_, *addresses in candidates.values_list("external_id", "email", "phone"):
        for address in addresses:
            owners[guest_id(address)].append(id_)
    for contact in contacts:
        if len(owners.get(contact.id, ())) > 1:
            raise Refused(contact.field, "Several recipients hold this address. Name one by id.")
    return [Contact(c.field, owners[c.id][0]) if c.id in owners else c for c in contacts]


@transaction.atomic(savepoint=False)
def _store(contacts: Sequence[Contact], tenant: Tenant, may_update: bool) -> None:
    known = tenant.recipients.filter(external_id__among={c.id for c in contacts})
    recipients = {recipient.external_id: recipient for recipient in known}
    changed: dict[str, set[str]] = defaultdict(set)
    for field, id_, details, draft in contacts:
        assert draft
        recipient = recipients.setdefault(id_, draft)
        if recipient is not draft and (may_update or not recipient.pk):
            changed[id_].update(profiles.apply(recipient, details or {}, f"{field}."))

    columns = ("external_id", *Recipient.PROFILE)
    new = [recipient for _, recipient in sorted(recipients.items()) if not recipient.pk]
    db.insert_rows(
        Recipient,
        columns,
        [[getattr(recipient, name) for name in columns] for recipient in new],
        same={"tenant": tenant.pk},
        on_conflict="ON CONFLICT DO NOTHING",  # a concurrent request has just created it
    )
    # Only what changed is written, so a concurrent change to another field is not undone.
    updates = defaultdict(list)
    for id_, names in sorted(changed.items()):
        if names and (recipient := recipients[id_]).pk:
            fields = tuple(sorted(names))
            updates[fields].append([recipient.pk, *(getattr(recipient, name) for name in fields)])
    if len(ids := [row[0] for rows in updates.values() for row in rows]) > 1:
        # One order for everyone, so that none can deadlock.
        in_order = Recipient.objects.filter(id__among=ids).order_by("id")
        list(in_order.select_for_update(no_key=True).values_list("id"))
    for fields, rows in updates.items():
        db.update_rows(Recipient, fields, rows)
        profiles.follow_changes([row[0] for row in rows], fields)
