from argparse import ArgumentParser, ArgumentTypeError
from datetime import date
from typing import Any

from django.template.defaultfilters import pluralize

from alerts.market import history
from notifications.management.base import PlainCommand


def iso_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"'{text}' is not a date like 2020-03-16") from None


class Command(PlainCommand):
    help = "Runs an imported day's closing prices through the alerts. People are really notified."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("day", type=iso_date, metavar="DATE", help="like 2020-03-16")

    def handle(self, day: date, **options: Any) -> None:
        self.need_current_database()
        replay = history.replay(day)
        if replay.left_live:
            self.stderr.write(f"Left with their later, live prices: {', '.join(replay.left_live)}")
        count = len(replay.replayed)
        self.stdout.write(f"Replayed {day} for {count:,} ticker{pluralize(count)}.")
