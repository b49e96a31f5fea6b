from typing import Any

from django.core.management import CommandParser

from notifications.features.authoring import files
from notifications.management.base import PlainCommand
from notifications.management.commands import _tenants


class Command(PlainCommand):
    help = "Print a tenant's types, categories and published templates as JSON."

    def add_arguments(self, parser: CommandParser) -> None:
        _tenants.add_option(parser)

    def handle(self, *args: Any, tenant: str | None, **options: Any) -> None:
        self.need_current_database()
        self.stdout.write(files.export(_tenants.find(tenant)).decode())
