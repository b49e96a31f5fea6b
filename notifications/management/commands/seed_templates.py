from typing import Any

from notifications.features.authoring import imports
from notifications.management.base import PlainCommand


class Command(PlainCommand):
    help = "Add the built-in templates that are missing. No edit is overwritten."

    def handle(self, *args: Any, **options: Any) -> None:
        self.need_current_database()
        self.stdout.write(f"Built-in texts added or updated: {imports.seed()}.")
