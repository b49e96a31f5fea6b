import pytest
from django.core.management import CommandError, call_command

from notifications.features import demo
from notifications.models import Tenant
from tests.factories import TenantFactory
from tests.support import work


def test_the_demo_sends_nothing_outside_then_or_later(smtp, fcm):
    demo.fill(tenant := TenantFactory(), size=8, days=2)
    work.send(tenant.recipients.all())

    sent = tenant.recipients.filter(deliveries__status="sent")
    assert {"email", "push"} <= set(sent.values_list("deliveries__channel", flat=True))
    assert smtp.attempts == fcm.attempts == []


def test_a_database_with_events_is_refused(ana):
    work.accept(ana)
    with pytest.raises(CommandError, match="has events"):
        call_command("demo")
    assert Tenant.objects.count() == 1
