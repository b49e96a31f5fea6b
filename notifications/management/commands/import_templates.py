from argparse import FileType
from typing import IO, Any

from django.core.management import CommandError, CommandParser

from notifications.features.authoring import files, imports
from notifications.infra.errors import Refused
from notifications.management.base import PlainCommand
from notifications.management.commands import _tenants


class Command(PlainCommand):
    help = "Import templates from a JSON file, creating the types and fields that they need."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=FileType("rb"), help="a path, or - for standard input")
        parser.add_argument("--preview", action="store_true", help="only show what would change")
        parser.add_argument("--drafts", action="store_true", help="leave the texts unpublished")
        _tenants.add_option(parser)

    def handle(self, *args: Any, file: IO[bytes], **options: Any) -> None:
        self.need_current_database()
        tenant = _tenants.find(options["tenant"])
        try:
            with file:
                bundle = files.read(files.load(file))
            if options["preview"]:
                report = imports.preview(tenant, bundle)
            else:
                report = imports.run(tenant, bundle, publish=not options["drafts"])
        except Refused as refusal:
            raise CommandError(f"Nothing was imported. {refusal}") from None
        for change in report.changes:
            self.stdout.write(change)
        for each in report.templates:
            if each.status != "unchanged":
                slot = f"{each.channel} {each.language}" + " batch" * each.for_batch
                self.stdout.write(f"{each.status}: {each.type} {slot}: {each.excerpt}")
            for warning in each.warnings:
                self.stdout.write(self.style.WARNING(f"  {warning}"))
        self.stdout.write(
            f"{'Would import' if options['preview'] else 'Imported'}: {report.summary}."
        )
