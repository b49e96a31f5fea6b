from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone
from django_celery_beat.models import CrontabSchedule, PeriodicTask

from notifications.features import queues, timetable, volume
from notifications.models import DeliveryRecord, Recipient, Tenant
from tests import factories
from tests.support import work
from tests.support.staff import signed_in


def counted():
    found = Counter()
    for key, number in volume.counts(timezone.now().date() - timedelta(days=9)).items():
        found[key.channel, key.status] += number
    return found


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(volume, "BLOCK", 3)


def test_the_home_page_counts_by_outcome_and_day_for_ones_own_tenants(ana, smtp, clock):
    work.accept(ana, "Yesterday")
    work.drain()
    clock.shift(timedelta(days=1))
    work.accept(ana), work.accept(factories.RecipientFactory(tenant=factories.TenantFactory()))
    work.fan_out()

    home = signed_in("Viewer").get("/admin/", {"channel": "email"}).context
    assert home["totals"] == {"sent": 3, "failed": 0, "waiting": 1, "skipped": 2}
    assert [[part[:2] for part in parts] for _, parts in home["chart"].days[-3:]] == [
        [],
        [("sent", 1)],
        [("waiting", 1)],
    ]
    assert (home["due"], home["dead_letters"]) == (1, 0)


def test_tallies_follow_what_happens_to_old_messages(smtp, small_blocks):
    factories.many_recipients(40)
    work.accept(Recipient.objects.all())
    work.fan_out()
    volume.refresh()
    others = {("in_app", "sent"): 40, ("push", "skipped"): 40}
    assert counted() == {("email", "pending"): 40, **others}

    work.drain()
    volume.refresh()
    assert counted() == {("email", "sent"): 40, **others}

    DeliveryRecord.objects.filter(pk=DeliveryRecord.objects.earliest("id").pk).update(
        status="failed"
    )
    volume.refresh()
    assert counted() == {("email", "sent"): 39, ("email", "failed"): 1, **others}


def test_queues_tell_what_is_due_from_what_is_for_later(tenant, ana, smtp, clock):
    work.accept(ana)
    work.fan_out()
    work.accept(ana, "Later", send_at=timezone.now() + timedelta(hours=1))
    clock.shift(timedelta(seconds=90))

    depths = queues.by_name(queues.depths([tenant.pk]))
    assert {name: (each.due, each.later, each.age) for name, each in depths.items()} == {
        "email": (1, 0, 90),
        "fan_out": (0, 1, 0),
    }
    assert queues.depths([tenant.pk + 1]) == {}


def test_a_task_is_overdue_only_once_it_has_missed_its_time(db, clock):
    clock.move_to("2027-03-01T13:00:00Z")
    at_nine = CrontabSchedule.objects.create(minute=0, hour=9, timezone="America/New_York")
    PeriodicTask.objects.create(name="Nine", task="x", crontab=at_nine, last_run_at=timezone.now())

    def is_overdue_at(moment):
        clock.move_to(moment)
        return next(job.is_overdue for job in timetable.jobs() if job.name == "Nine")

    assert not is_overdue_at("2027-03-01T14:05:00Z")
    assert is_overdue_at("2027-03-01T14:15:00Z")


def test_the_checklist_goes_once_everything_is_set_up(api, ana, request):
    client = signed_in("Administrator")
    assert [step.is_done for step in client.get("/admin/").context["steps"]] == [0, 1, 0, 0]

    Tenant.objects.update(platform_name="Acme")
    request.getfixturevalue("smtp")
    work.accept(ana)
    assert "Finish setting up" not in client.get("/admin/").text
