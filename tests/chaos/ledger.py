"""What the providers' own records say about loss and repeats."""

import asyncio
import math
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(slots=True)
class Arrival:
    message: tuple[str, str, str]  # channel, recipient and title
    id: str  # what lets a receiver tell a repeat: the Message-ID, `webhook-id` or collapse id
    at: float
    answered_at: float = math.inf


class Doubt(NamedTuple):
    """A fault may have lost the result of a send that was on the wire between these moments."""

    fault: str
    start: float
    end: float
    most: dict[str, int] | None = None  # how many sends, on each channel

    def covers(self, arrival, grace):
        return arrival.at <= self.end and arrival.answered_at + grace >= self.start


class Recorder(list):
    """Stands in for a fake's list of what it accepted, and keeps only what is needed."""

    def __init__(self, fake, read):
        self.fake, self.read = fake, read

    def append(self, received):
        *message, id_ = self.read(received)
        super().append(arrival := Arrival(tuple(message), id_, time.monotonic()))
        # On the fake's own loop, so that it is as late as the answer is.
        asyncio.get_running_loop().call_later(self.fake.delay, _answer, arrival)


def _answer(arrival):
    arrival.answered_at = time.monotonic()


def judge(expected, arrivals, doubts, grace=0):
    """Counts what went wrong, and the repeats that each fault excuses. Also lists the others.

    Of the copies of a message, only one may have been sent when nothing was in doubt. `grace` is
    how much longer than promised a result may take to be stored.
    """
    copies = defaultdict(list)
    for arrival in arrivals:
        copies[arrival.message].append(arrival)
    wrong, excused, used, strays = Counter(), Counter(), Counter(), []
    wrong["lost"] = len(expected - copies.keys())
    wrong["never asked for"] = len(copies.keys() - expected)
    wrong["repeats with no excuse"] = wrong["repeats under a new id"] = 0
    for (channel, *_), each in copies.items():
        repeats = len(each) - 1
        for arrival in each:
            for number, doubt in enumerate(doubts if repeats else ()):
                has_room = not doubt.most or used[number, channel] < doubt.most[channel]
                if has_room and doubt.covers(arrival, grace):
                    used[number, channel] += 1
                    excused[doubt.fault] += 1
                    repeats -= 1
                    break
        wrong["repeats with no excuse"] += repeats
        if repeats:
            strays.append(each)
        wrong["repeats under a new id"] += len({arrival.id for arrival in each}) - 1
    return wrong, excused, strays


def nearest(arrival, doubts):
    """How many seconds the send was before or after the nearest span of doubt, and its fault."""
    gaps = [
        (min(arrival.answered_at - each.start, 0) + max(arrival.at - each.end, 0), each.fault)
        for each in doubts
    ]
    return min(gaps, key=lambda pair: abs(pair[0]), default=(math.inf, "any fault"))
