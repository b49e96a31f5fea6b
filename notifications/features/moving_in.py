"""Recipients from another system, with their preferences and devices. Nothing is sent."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction

from notifications.features import devices, preferences
from notifications.infra.errors import Refused, within
from notifications.models import DeviceToken, Recipient, Tenant
from notifications.models.recipient import GUEST_PREFIX
from notifications.pipeline import contacts, profiles


class Arrival(NamedTuple):
    contact: contacts.Contact
    choices: dict[str, Any]
    devices: list[DeviceToken]


class Move:
    """One batch, in a fixed number of queries. What an item leaves out stays as it is."""

    def __init__(self, tenant: Tenant, ids: Collection[str], source: str) -> None:
        self.tenant, self.source = tenant, source
        self.known = {r.external_id: r for r in tenant.recipients.filter(external_id__among=ids)}
        self.categories = preferences.category_keys(tenant.pk)
        self.seen: set[str] = set()

    def check(
        self,
        id_: str,
        profile: Mapping[str, Any],
        choices: Mapping[str, Any],
        their_devices: Sequence[Mapping[str, Any]],
    ) -> Arrival:
        if id_ in self.seen:
            raise Refused("id", "Is in an earlier item too.")
        if id_.startswith(GUEST_PREFIX):
            raise Refused("id", "Is a guest's, which only an event can make.")
        draft = profiles.draft(id_, profile)
        if "attributes" in profile and id_ in self.known:
            profiles.apply(self.known[id_], profile)  # merged, they may be over the limit
        with within("preferences"):
            choices = preferences.checked(choices, self.categories)
        if len(their_devices) > settings.MAX_DEVICES:
            raise Refused("devices", f"The limit is {settings.MAX_DEVICES} for each recipient.")
        drafts = []
        for index, device in enumerate(their_devices):
            with within(f"devices[{index}]"):
                drafts.append(devices.draft(**device))
        self.seen.add(id_)
        return Arrival(contacts.Contact(id_, id_, profile, draft), choices, drafts)

    @transaction.atomic
    def store(self, arrivals: Sequence[Arrival]) -> list[bool]:
        """Says which were new."""
        ids = contacts.resolve([each.contact for each in arrivals], self.tenant, may_update=True)
        keys = dict(Recipient.objects.filter(id__among=ids).values_list("external_id", "id"))
        patches = {keys[each.contact.id]: each.choices for each in arrivals if each.choices}
        preferences.update_many(patches, self.source)
        for arrival in arrivals:
            for device in arrival.devices:
                device.recipient_id = keys[arrival.contact.id]
        devices.register_many(self.tenant.pk, [d for each in arrivals for d in each.devices])
        return [each.contact.id not in self.known for each in arrivals]
