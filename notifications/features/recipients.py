"""Creating and changing recipients."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from notifications.models import Recipient, Tenant
from notifications.pipeline import profiles


@transaction.atomic
def put(tenant: Tenant, external_id: str, values: Mapping[str, Any]) -> tuple[Recipient, bool]:
    """Creates or replaces a recipient, and says whether it is new.

    Details that are left out are cleared. `is_active` is not, or a routine sync of names and
    addresses would enable everyone who had been disabled.
    """
    draft = profiles.draft(external_id, values)
    replaced = [name for name in Recipient.PROFILE if name != "is_active" or name in values]
    wanted = {name: getattr(draft, name) for name in replaced}
    locked = tenant.recipients.select_for_update(no_key=True)
    recipient, is_new = locked.get_or_create(wanted, tenant=tenant, external_id=external_id)
    changed = {name: value for name, value in wanted.items() if getattr(recipient, name) != value}
    vars(recipient).update(changed)
    recipient.save(update_fields=changed)
    profiles.follow_changes([recipient.pk], changed)
    return recipient, is_new


@transaction.atomic
def update(recipient: Recipient, values: Mapping[str, Any]) -> Recipient:
    recipient = Recipient.objects.select_for_update(no_key=True).get(pk=recipient.pk)
    recipient.save(update_fields=(changed := profiles.apply(recipient, values)))
    profiles.follow_changes([recipient.pk], changed)
    return recipient
