"""What portfolios are worth at the latest quotes, for any number of them in two queries."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from django.db.models import QuerySet

from alerts.models import Quote
from alerts.models.prices import percentage
from alerts.triggers.sending import Person
from notifications.infra import db
from portfolios.models import CENT, Portfolio


class Position(NamedTuple):
    quote: Quote  # with its instrument
    shares: Decimal
    cost: Decimal

    @property
    def ticker(self) -> str:
        return self.quote.instrument.ticker

    @property
    def value(self) -> Decimal:
        price: Decimal = self.quote.price
        return self.shares * price


@dataclass(slots=True)
class Valuation:
    positions: list[Position]
    portfolio_id: int
    owner: Person
    name: str
    starting_cash: Decimal
    cash: Decimal
    last_trade_id: int

    @property
    def value(self) -> Decimal:
        return (self.cash + sum(each.value for each in self.positions)).quantize(CENT)

    @property
    def return_percent(self) -> Decimal:
        return percentage(self.value - self.starting_cash, self.starting_cash)


def value(portfolios: QuerySet[Portfolio]) -> list[Valuation]:
    """In the order of their owners."""
    # Cash and holdings in one query, so that an order cannot fall between them.
    rows = list(
        portfolios.order_by("recipient", "id").values_list(
            *("holdings__instrument", "holdings__shares", "holdings__cost"),
            *("id", "recipient", "recipient__tenant"),
            *("name", "starting_cash", "cash", "last_trade_id"),
        )
    )
    quotes = quotes_of({row[0] for row in rows if row[0]})
    valuations = []
    for (id_, recipient_id, tenant_id, *rest), own in groupby(rows, itemgetter(slice(3, None))):
        positions = [Position(quotes[row[0]], row[1], row[2]) for row in own if row[1]]
        valuations.append(Valuation(positions, id_, Person(recipient_id, tenant_id), *rest))
    return valuations


def quotes_of(instrument_ids: Collection[int]) -> dict[int, Quote]:
    quotes = Quote.objects.filter(instrument__among=instrument_ids).select_related("instrument")
    return {quote.instrument_id: quote for quote in quotes}


def of(portfolio: Portfolio) -> Valuation:
    return value(Portfolio.objects.filter(pk=portfolio.pk))[0]


def in_chunks(portfolios: QuerySet[Portfolio]) -> Iterator[list[Valuation]]:
    """A person's portfolios are never in two chunks."""
    # Listed once, since a filter that joins would be run whole again for each chunk.
    owned = defaultdict(list)
    for owner, id_ in portfolios.order_by("recipient").values_list("recipient", "id"):
        owned[owner].append(id_)
    for chunk in db.chunks(owned.values()):
        yield value(Portfolio.objects.filter(id__among=[id_ for ids in chunk for id_ in ids]))
