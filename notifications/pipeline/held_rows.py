"""Reads held deliveries for `release`, and writes what it decides."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from notifications.infra import db
from notifications.models import DeliveryRecord, DeviceToken, Reason, Status
from notifications.pipeline import holds
from notifications.pipeline.lanes import Lane
from notifications.pipeline.policy import Hold
from notifications.transports.base import Address


class Held(NamedTuple):
    id: int
    recipient_id: int
    channel: str
    device_id: int | None
    destination_id: int | None
    address: str
    event_id: UUID | None
    reason: str
    attempts: int
    lapses: int
    batch_key: str
    created_at: datetime
    ready_at: datetime | None
    due_at: datetime

    @property
    def mailbox(self) -> holds.Mailbox:
        return self.recipient_id, self.channel, (self.device_id, self.destination_id)


class Message(NamedTuple):
    rows: list[Held]  # several make a digest
    priority: int


def take(recipient_ids: Collection[int]) -> list[Held]:
    """Locks all that each person has waiting, or passes them over. Waiting could deadlock."""
    owners = dict(holds.held(recipient_ids).values_list("id", "recipient"))
    free = holds.held(recipient_ids).select_for_update(skip_locked=True)
    rows = sorted(map(Held._make, free.values_list(*Held._fields)))
    busy = {owners[id_] for id_ in owners.keys() - {row.id for row in rows}}
    return [row for row in rows if row.recipient_id not in busy]


def end(rows: Sequence[tuple[Held, Reason]]) -> None:
    _update(["status", "reason"], [(row.id, why.status, why) for row, why in rows], due_at=None)


def hold_again(rows: Sequence[tuple[Held, Hold]]) -> None:
    _update(["reason", "due_at", "ready_at"], [(row.id, *hold, row.ready_at) for row, hold in rows])


def let_go(tenant_id: int, messages: Sequence[Message], now: datetime) -> None:
    devices = DeviceToken.objects.filter(id__among={m.rows[0].device_id for m in messages} - {None})
    networks: dict[int | None, str] = {
        id_: Address("", kind=kind).network for id_, kind in devices.values_list("id", "kind")
    }
    lanes: dict[Lane, str] = {}
    alone, digests, members = [], [], []
    for rows, priority in messages:
        first = rows[0]
        lane = Lane(first.channel, tenant_id, priority, networks.get(first.device_id, ""))
        name = lanes.get(lane) or lanes.setdefault(lane, str(lane))
        if len(rows) == 1:
            alone.append((first.id, name))
        else:
            digests.append((*first[1:6], name))
            members.append(rows)
    going = {"due_at": now, "counted_at": now}
    _update(["lane"], alone, **going)
    ids = db.insert_rows(
        DeliveryRecord,
        ("recipient", "channel", "device", "destination", "address", "lane"),
        digests,
        same={"tenant": tenant_id, "created_at": now, **going},
        returning="id",
    )
    merged = [
        # One that was resumed has no reason, and is still to be left out if it has been read.
        (row.id, id_, row.reason or Reason.DIGEST)
        for id_, rows in zip(sorted(ids), members, strict=True)
        for row in rows
    ]
    _update(["merged_into", "reason"], merged, status=Status.MERGED, due_at=None)
    for lane in lanes:
        lane.wake()


def _update(names: list[str], rows: list[Any], **same: Any) -> None:
    db.update_rows(DeliveryRecord, names, rows, same=same)
