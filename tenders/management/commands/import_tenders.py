from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from notifications.infra.errors import Refused
from notifications.management.base import PlainCommand
from tenders import catalogue, formats, radar


class Command(PlainCommand):
    help = "Adds OCDS, TED Search or eForms notices to the catalogue, from files, ZIPs or folders."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument(
            "--notify", action="store_true", help="match what is new, and tell people"
        )

    def handle(self, files: list[Path], notify: bool, **options: Any) -> None:
        self.need_current_database()
        found = (each for path in _files(files) for each in formats.within(str(path), _read(path)))
        tally = catalogue.store(found, notify=notify)
        if notify:
            radar.sweep()
        for refusal in tally.refused:
            self.stderr.write(str(refusal))
        self.stdout.write(f"Notices: {tally}.")
        if tally.refused:
            raise CommandError(f"{len(tally.refused)} refused, as listed above.")


def _files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            yield from sorted(each for each in path.rglob("[!.]*") if each.is_file())
        else:
            yield path


def _read(path: Path) -> formats.Found:
    try:
        if path.stat().st_size > settings.MAX_UPLOAD_BYTES:
            raise Refused("", f"Is over the limit of {settings.MAX_UPLOAD_BYTES} bytes.")
        content = path.read_bytes()
    except OSError as error:
        raise Refused("", f"{error.strerror}.") from None
    yield from formats.read(content)
