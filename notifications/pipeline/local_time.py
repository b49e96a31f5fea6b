"""Wall-clock times in a person's zone. Every moment that goes in or comes out is in UTC."""

from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo


def at(day: date, wall: time, zone: ZoneInfo) -> datetime:
    """A time that a clock change skips is an hour later, and one that it repeats is the first."""
    return datetime.combine(day, wall, zone).astimezone(UTC)


def day_of(moment: datetime, zone: ZoneInfo) -> date:
    return moment.astimezone(zone).date()


def next_hour(after: datetime, zone: ZoneInfo) -> datetime:
    minutes = 60 - after.astimezone(zone).minute
    return after.replace(second=0, microsecond=0) + timedelta(minutes=minutes)


@lru_cache(maxsize=1024)  # a chunk of people has a few zones and times between them
def next_time(after: datetime, wall: time, zone: ZoneInfo, weekday: int | None = None) -> datetime:
    day = day_of(after, zone)
    while weekday not in (None, day.weekday()) or at(day, wall, zone) <= after:
        day += timedelta(days=1)
    return at(day, wall, zone)


class Hours(NamedTuple):
    """Part of every day, which may run over midnight. It includes its start and not its end."""

    start: time
    end: time

    def cover(self, moment: datetime, zone: ZoneInfo) -> bool:
        wall = moment.astimezone(zone).time()
        if self.start < self.end:
            return self.start <= wall < self.end
        return wall >= self.start or wall < self.end

    def first_outside(self, moment: datetime, zone: ZoneInfo) -> datetime:
        if not self.cover(moment, zone):
            return moment
        # On the night that clocks go back, the end can come twice.
        ends = (
            at(day_of(moment, zone) + timedelta(days), self.end.replace(fold=fold), zone)
            for days in range(3)
            for fold in (0, 1)
        )
        return min(end for end in ends if end > moment and not self.cover(end, zone))
