from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from alerts.feeds import files, spellings
from notifications.infra.errors import Refused
from notifications.management.base import PlainCommand

MOST_SHOWN = 10


class Command(PlainCommand):
    help = "Imports daily prices from CSV or Excel files, as Yahoo and Nasdaq export them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--ticker", help="when neither a column nor the file's name gives it")
        parser.add_argument("--dates", choices=spellings.ORDERS, help="how to read 03/04/2020")
        parser.add_argument("--decimal", choices=spellings.MARKS, help="the decimal mark")

    def handle(self, paths: list[Path], **options: Any) -> None:
        self.need_current_database()
        refused = 0
        for path in paths:
            try:
                imported = files.import_file(
                    path, options["ticker"], options["dates"], options["decimal"]
                )
            except Refused as refusal:
                self.stderr.write(f"{path}: {refusal.problem}")
                refused += 1
            else:
                self._describe(path, imported)
        if refused:
            raise CommandError(f"{refused} of {len(paths)} files could not be imported.")

    def _describe(self, path: Path, imported: files.Imported) -> None:
        for ticker, days in sorted(imported.bars.items()):
            self.stdout.write(f"{ticker}: {len(days):,} days, {min(days)} to {max(days)}")
        for row, problem in imported.problems[:MOST_SHOWN]:
            self.stderr.write(f"{path}, {row} is left out: {problem}")
        if (more := len(imported.problems) - MOST_SHOWN) > 0:
            self.stderr.write(f"{path}: {more:,} more are under Feed problems in the admin.")
