from typing import Any

from django.conf import settings
from django.core.management import call_command

from notifications.features import defaults, demo
from notifications.management.base import PlainCommand


class Command(PlainCommand):
    help = "Fill a database that has no events with a made-up tenant. Nothing is sent outside."

    def handle(self, *args: Any, **options: Any) -> None:
        if settings.EMBEDDED and not defaults.database_is_current():
            call_command("migrate", verbosity=0)
        self.need_current_database()
        tenant = demo.create()
        people, events = tenant.recipients.count(), tenant.events.count()
        self.stdout.write(
            f"Made the tenant {tenant}, with {people} recipients and {events} events."
        )
        self.stdout.write(f"Run `manage.py serve`, and open {settings.PUBLIC_URL}/admin/")
