"""Named audiences, and who is in them."""

from collections.abc import Iterable

from django.db import transaction

from notifications.infra import db
from notifications.infra.errors import within
from notifications.models import Recipient, Subscription, Tenant, Topic
from notifications.pipeline import contacts


def put(tenant: Tenant, key: str, name: str | None = None) -> tuple[Topic, bool]:
    """Creates or renames a topic, and says whether it is new."""
    with within():
        Topic(key=key, name=name or "").clean_fields(exclude=["tenant"])
    return tenant.topics.update_or_create(key=key, defaults={} if name is None else {"name": name})


@transaction.atomic
def subscribe(topic: Topic, recipients: Iterable[Recipient | str]) -> int:
    """Returns how many were not subscribed before."""
    added = db.insert_rows(
        Subscription,
        ["recipient"],
        [[id_] for id_ in contacts.find(recipients, topic.tenant, "recipients")],
        same={"topic": topic.pk},
        on_conflict="ON CONFLICT DO NOTHING",
        returning="id",
    )
    return len(added)


def unsubscribe(topic: Topic, recipients: Iterable[Recipient | str]) -> int:
    """Returns how many had been subscribed."""
    ids = contacts.find(recipients, topic.tenant, "recipients")
    return topic.subscriptions.filter(recipient__among=ids).delete()[0]
