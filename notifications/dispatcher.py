"""The one door for sending. Whatever passes through it is stored in the caller's transaction."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from notifications.inbox import state
from notifications.infra import crypto
from notifications.infra.errors import Refused
from notifications.models import Event, NotificationType, Recipient, TemplateVersion, Tenant
from notifications.models.notification_type import definition
from notifications.pipeline import (
    acceptance,
    audience,
    contacts,
    duplicates,
    intake,
    people,
    resending,
    submissions,
    windows,
    withdrawal,
)
from notifications.pipeline.options import Options, check_key
from notifications.pipeline.plans import Plan
from notifications.pipeline.submissions import Receipt, Submission
from notifications.pipeline.withdrawal import Stopped
from notifications.transports.base import Attachment
from notifications.types import Payload, TypeSpec

__all__ = [
    "Attachment",
    "Payload",
    "Personal",
    "Receipt",
    "Refused",
    "Stopped",
    "cancel",
    "cancel_by_key",
    "dispatch",
    "dispatch_each",
    "dispatch_many",
    "resend",
    "retract",
    "send_test",
    "wanted_by",
]

Audience = contacts.Named | Iterable[contacts.Named] | QuerySet[Recipient]
# Recipients, or the ids that the caller knows them by.
Some = Recipient | str | Iterable[Recipient | str]


class Personal(NamedTuple):
    """One person's message. With a `key`, they get no other message with that key."""

    message: TypeSpec | Payload
    to: Recipient
    key: str = ""


class _Entry(NamedTuple):
    field: str
    recipient_id: int
    data: dict[str, Any]
    key: str


def dispatch(
    message: TypeSpec | Payload,
    *,
    to: Audience = (),
    tenant: Tenant | None = None,
    idempotency_key: str = "",
    update_recipients: bool = True,
    **options: Any,
) -> Receipt:
    """Accepts one event for any number of people, or raises Refused. `options` are `Options`."""
    submission = _submission(
        intake.find_type, message, to, tenant, idempotency_key, update_recipients, **options
    )
    if isinstance(result := submissions.store(submission), Refused):
        raise result
    return result


def dispatch_each(calls: Iterable[Mapping[str, Any]]) -> list[Receipt | Refused]:
    """`dispatch(**call)` for each in turn, in far fewer queries. A refusal stops no other."""
    find_type = cache(intake.find_type)
    refusals: list[Refused | None] = []

    def checked() -> Iterator[Submission]:
        for call in calls:
            try:
                submission = _submission(find_type, **call)
            except Refused as refusal:
                refusals.append(refusal.with_traceback(None))  # its frames hold the whole call
            else:
                refusals.append(None)
                yield submission

    stored = iter(submissions.store_each(checked()))
    return [refusal or next(stored) for refusal in refusals]


def dispatch_many(messages: Iterable[Personal], **options: Any) -> list[Receipt]:
    """Accepts different data for each person, all of it or none, in a few queries for each chunk.

    Messages of one type and tenant make one event. One whose key is already used is left out.
    """
    chosen = Options(**options)
    if chosen.topic or chosen.address:
        raise Refused("topic" if chosen.topic else "address", "Cannot go with personal messages.")
    grouped = defaultdict(list)
    for index, (message, recipient, key) in enumerate(messages):
        payload = _payload(message)
        grouped[recipient.tenant_id, payload.type].append((index, recipient.pk, payload.data, key))
    tenants = Tenant.objects.in_bulk({tenant_id for tenant_id, _ in grouped})

    batches = []
    for (tenant_id, type_key), group in grouped.items():
        type_ = intake.find_type(tenants[tenant_id], type_key)
        events: dict[object, list[_Entry]] = defaultdict(list)
        turns: Counter[int] = Counter()
        for index, recipient_id, data, key in group:
            check_key(key, f"messages[{index}].key")
            field = f"messages[{index}].data"
            entry = _Entry(field, recipient_id, intake.checked_data(type_, data, field), key)
            turns[recipient_id] += 1
            # An event reaches a person once, and has one set of secrets.
            events[index if type_.secret_fields else (bool(key), turns[recipient_id])].append(entry)
        for entries in events.values():
            shared = entries[0].data if type_.secret_fields else {}
            batches.append((intake.draft(tenants[tenant_id], type_, shared, chosen), entries))

    with transaction.atomic():
        receipts = [_accept_personal(plan, entries, chosen) for plan, entries in batches]
    return [receipt for receipt in receipts if receipt]


def send_test(
    type_: NotificationType,
    data: Mapping[str, Any],
    recipient: Recipient,
    versions: Mapping[str, TemplateVersion],
) -> Receipt:
    """Sends these versions, by channel, at once and whatever the recipient's preferences."""
    type_ = definition(type_.pk, type_.revision)
    texts = {channel: {version.template.language: version} for channel, version in versions.items()}
    # A language that is named is exact, so the test arrives whatever its reader speaks.
    options = Options(language=next(iter(versions.values())).template.language)
    data = intake.checked_data(type_, data)
    plan = intake.draft(recipient.tenant, type_, data, options, texts, is_test=True)
    with transaction.atomic():
        return Receipt(acceptance.accept(plan, [recipient.pk]))


@transaction.atomic
def resend(
    event: Event, recipients: Some | None = None, channels: Collection[str] | None = None
) -> Receipt:
    """Sends the event again, to all of its recipients or to some. Their inbox keeps one item."""
    return Receipt(resending.resend(event.pk, _ids(event.tenant, recipients), channels))


def cancel(event: Event, recipients: Some | None = None) -> Stopped:
    """Stops what has not gone yet, nudges included. What is in an inbox stays."""
    return withdrawal.cancel([event], _ids(event.tenant, recipients))


def cancel_by_key(tenant: Tenant, key: str, recipients: Some | None = None) -> Stopped:
    """Cancels every event that was sent with this `cancel_key`."""
    check_key(key, "cancel_key")
    events = tenant.events.filter(cancel_key__gt="", cancel_key=key, cancelled_at=None)
    return withdrawal.cancel(list(events), _ids(tenant, recipients))


@transaction.atomic
def retract(event: Event) -> tuple[Stopped, int]:
    """Cancels the event and takes it out of every inbox. Also returns how many those were."""
    stopped = cancel(event)
    Event.objects.filter(pk=event.pk, retracted_at=None).update(retracted_at=timezone.now())
    return stopped, state.remove(event.notifications.all())


def wanted_by(spec: type[TypeSpec], recipient_ids: Collection[int]) -> set[int]:
    """Those who are active, and have not turned this type off on all of its channels."""
    owners = dict(Recipient.objects.filter(id__among=recipient_ids).values_list("id", "tenant"))
    rules = {}
    for tenant in Tenant.objects.filter(id__among=set(owners.values())):
        type_ = intake.find_type(tenant, spec.declaration.key)
        rules[tenant.pk] = intake.draft(tenant, type_, {}, Options()).rules.values()
    return {
        id_
        for id_, person in people.load(owners).items()
        if person.is_active and any(r.is_wanted(person.choices) for r in rules[owners[id_]])
    }


def _submission(
    find_type: Callable[[Tenant, str], NotificationType],
    message: TypeSpec | Payload,
    to: Audience = (),
    tenant: Tenant | None = None,
    idempotency_key: str = "",
    update_recipients: bool = True,
    **options: Any,
) -> Submission:
    chosen = Options(**options)
    check_key(idempotency_key, "idempotency_key")
    if isinstance(to, Recipient | str | int | Mapping):
        to = [to]
    elif not isinstance(to, QuerySet):
        to = list(to)
    tenant = tenant or _tenant_of(to)
    payload = _payload(message)
    type_ = find_type(tenant, payload.type)
    data = intake.checked_data(type_, payload.data)
    plan = intake.draft(tenant, type_, data, chosen)

    if isinstance(to, QuerySet):
        named, found = [], audience.within(tenant, to)
        size, who = audience.census(found)
        # A retry under one key is the same request, even if the query now finds other people.
        who = None if idempotency_key else who
    else:
        named, found = contacts.parse(to, tenant), None
        size = len(named)
        who = sorted(((each.id, each.details) for each in named), key=lambda pair: pair[0])
    signature = duplicates.sign(plan, idempotency_key, [data, who, chosen.signature()])
    return Submission(plan, chosen, signature, named, update_recipients, found, size)


def _accept_personal(plan: Plan, entries: list[_Entry], options: Options) -> Receipt | None:
    if entries[0].key:
        keyed = {_window_key(each): each for each in entries}
        won = windows.take((windows.Bid(key, plan.event.pk, None) for key in keyed), timezone.now())
        if not (entries := [entry for key, entry in keyed.items() if key in won]):
            return None
    else:
        request = [[each[1:3] for each in entries], options.signature()]
        if firsts := duplicates.earlier_events([duplicates.sign(plan, "", request)]):
            return Receipt(firsts[plan.event.pk], duplicate=True)
    entries.sort(key=lambda entry: entry.recipient_id)
    own = [] if plan.type.secret_fields else [(entry.field, entry.data) for entry in entries]
    ids = [entry.recipient_id for entry in entries]
    return Receipt(acceptance.accept(plan, ids, personal=own, attachments=options.attachments))


def _window_key(entry: _Entry) -> str:
    # Led by the recipient, so that a chunk of people writes to a few pages of the index.
    return f"{entry.recipient_id:010x}{crypto.digest('personal', entry.key)}"[:32]


def _ids(tenant: Tenant, recipients: Some | None) -> list[int] | None:
    if recipients is None:
        return None
    return contacts.find(
        [recipients] if isinstance(recipients, Recipient | str) else recipients,
        tenant,
        "recipients",
    )


def _payload(message: TypeSpec | Payload) -> Payload:
    return message.payload() if isinstance(message, TypeSpec) else message


def _tenant_of(to: list[contacts.Named] | QuerySet[Recipient]) -> Tenant:
    """The tenant that the recipients leave no doubt about."""
    tenants = Tenant.objects.all()
    if not isinstance(to, QuerySet):
        if known := next((each for each in to if isinstance(each, Recipient)), None):
            return known.tenant
    elif tenants.count() > 1:
        tenants = tenants.filter(pk__in=to.values("tenant"))
    if len(candidates := list(tenants[:2])) > 1:
        raise Refused("tenant", "Must be given, since the recipients could be of several.")
    return candidates[0] if candidates else Tenant.default()
