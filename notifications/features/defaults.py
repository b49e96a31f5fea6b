"""The rows that every installation has. Installed after each migration, keeping staff's edits."""

from typing import Any

from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils.module_loading import autodiscover_modules
from django_celery_beat.models import CrontabSchedule, IntervalSchedule, PeriodicTask

from notifications.features import declared_types, otp_policies, roles
from notifications.infra import db, schedules
from notifications.models import Notification, Tenant
from notifications.pipeline import providers


def install() -> None:
    if not database_is_current():
        return  # a partial or a backward migration
    with transaction.atomic():
        if not Tenant.objects.exists():
            Tenant.objects.create(slug="default", company_name="Tocsin", platform_name="Tocsin")
        declared_types.sync()
        otp_policies.install()
        roles.install()
        db.adopt_changes(Notification)
        providers.sync_environment()
        autodiscover_modules("tasks")
        known = set(PeriodicTask.objects.values_list("task", flat=True))
        for task, schedule in schedules.declared.items():
            if task not in known:
                _schedule(task, schedule)


def database_is_current() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def _schedule(task: str, schedule: schedules.Schedule) -> None:
    when: dict[str, Any]
    if isinstance(schedule.when, str):
        names = ("minute", "hour", "day_of_month", "month_of_year", "day_of_week")
        fields = dict(zip(names, schedule.when.split(), strict=True))
        when = {"crontab": CrontabSchedule.objects.create(timezone=schedule.zone, **fields)}
    else:
        seconds = int(schedule.when.total_seconds())
        every, period = (seconds, "seconds") if seconds % 60 else (seconds // 60, "minutes")
        when = {"interval": IntervalSchedule.objects.create(every=every, period=period)}
    PeriodicTask.objects.create(name=schedule.name, task=task, **when)
