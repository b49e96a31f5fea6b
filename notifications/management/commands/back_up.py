from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from notifications.features import data_folder
from notifications.management.base import PlainCommand


class Command(PlainCommand):
    help = "Copy an embedded installation, running or not, into a folder that can be its DATA_DIR."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, help="one that does not exist yet")

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        if not settings.EMBEDDED:
            raise CommandError("This is for embedded mode. Back PostgreSQL up with pg_dump.")
        data_folder.back_up(folder)
        self.stdout.write(f"Backed up {settings.DATA_DIR} into {folder}.")
