"""An audience that is described, not listed, and so is looked up when its event is due."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from django.db.models import Q, QuerySet, TextField, Value
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Lower
from django.db.models.lookups import Exact

from notifications.infra.errors import Refused
from notifications.models import Recipient, Tenant
from notifications.models.recipient import GUEST_PREFIX


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Those of a tenant's recipients who meet every condition that is given."""

    topic_id: int | None = None
    ids: Sequence[int] | None = None
    languages: Sequence[str] = ()
    attributes: Mapping[str, str] = field(default_factory=dict)  # compared as text, in any case
    local_time: str = ""  # when it reaches each of them, on their own clock

    def recipients(self, tenant: Tenant) -> QuerySet[Recipient]:
        found = tenant.recipients.all()
        if self.topic_id:
            found = found.filter(subscriptions__topic=self.topic_id)
        if self.ids is not None:
            found = found.filter(id__among=self.ids)
        elif not self.topic_id:
            # A guest is an address that one event once named, and has signed up for nothing.
            found = found.exclude(external_id__startswith=GUEST_PREFIX)
        speaks = Q()
        for tag in self.languages:
            speaks |= Q(language=tag) | Q(language__startswith=f"{tag}-")
            if f"{tenant.language}-".startswith(f"{tag}-"):
                speaks |= Q(language="")
        for name, value in self.attributes.items():
            text = Cast(KeyTextTransform(name, "attributes"), TextField())
            found = found.filter(Exact(Lower(text), Lower(Value(value))))
        return found.filter(speaks)

    def due_at(self, zone: str, now: datetime) -> datetime:
        if not self.local_time:
            return now
        wall = datetime.fromisoformat(self.local_time)
        return max(wall.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC), now)


def of_topic(tenant: Tenant, key: str) -> Selection:
    if not (topic := tenant.topics.filter(key=key).first()):
        raise Refused("topic", f"There is no topic with the key '{key}'.")
    return Selection(topic_id=topic.pk)
