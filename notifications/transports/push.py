from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from yarl import URL

from notifications.infra import db
from notifications.models import Channel, DeviceToken
from notifications.transports.base import WEB_PUSH, Address, Addressee, Transport
from notifications.transports.fcm import FcmConnection
from notifications.transports.web_push import WebPushConnection


class PushTransport(Transport):
    channel = Channel.PUSH
    connectors = {"fcm": FcmConnection, WEB_PUSH: WebPushConnection}
    editor_fields = ("title", "body", "action_url", "image_url", "android_channel")
    preview_template = "admin/previews/push.html"
    shows_badge = True

    def addresses(self, people: Collection[Addressee]) -> dict[int, list[Address]]:
        found = defaultdict(list)
        for row in _active().rows(owners=[person.id for person in people]):
            address = Address(*row[1:])
            if address.kind == WEB_PUSH:
                address = address._replace(endpoint=str(URL(address.value).origin()))
            found[row[0]].append(address)
        return found

    def bound_for(self, endpoints: Collection[str]) -> Q:
        return Q(*(Q(address__startswith=f"{each}/") for each in endpoints), _connector=Q.OR)

    def retire(self, tenant_id: int, addresses: list[Address]) -> None:
        _devices(addresses).update(is_active=False)

    def note_use(self, addresses: list[Address], now: datetime) -> None:
        # A device that is locked is being stamped by someone else; waiting could deadlock.
        free = _devices(addresses).select_for_update(skip_locked=True)
        DeviceToken.objects.filter(id__in=free.values("id")).update(last_used_at=now)


@db.prepared
def _active() -> QuerySet[Any]:
    devices = DeviceToken.objects.filter(recipient__among=db.slot("owners"), is_active=True)
    keys = Cast("keys", TextField())  # only a Web Push subscription's are ever parsed
    return devices.values_list("recipient", "token", "id", "kind", "platform", keys)


def _devices(addresses: list[Address]) -> QuerySet[DeviceToken]:
    return DeviceToken.objects.filter(id__among=[address.device_id for address in addresses])
