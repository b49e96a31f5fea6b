"""Prices, trades and the messages that they cause."""

from datetime import datetime, timedelta
from decimal import Decimal

import time_machine
from django.utils import timezone

from alerts import subscriptions
from alerts.calendar import NEW_YORK
from alerts.market import quotes
from alerts.models import Quote
from portfolios import trading
from tests.support.work import drain, inbox


def new_york(text):
    return datetime.fromisoformat(text).replace(tzinfo=NEW_YORK)


class Market:
    """A feed with its own clock, which starts on Tuesday 2 March 2027 at 10:00 in New York."""

    def __enter__(self):
        self._travel = time_machine.travel(new_york("2027-03-02 10:00").timestamp(), tick=False)
        self.clock = self._travel.start()
        return self

    def __exit__(self, *error):
        self._travel.stop()

    def at(self, text):
        self.clock.move_to(new_york(text).timestamp())

    def tick(self, age=timedelta(0), volume=None, **prices):
        """Two minutes pass, and then each ticker has a price, or a price and a previous close."""
        self.clock.shift(timedelta(minutes=2))
        ticks = []
        for ticker, given in prices.items():
            price, *close = (Decimal(str(n)) for n in (given if type(given) is tuple else [given]))
            moment = timezone.now() - age
            ticks.append(quotes.Tick(ticker, price, moment, next(iter(close), None), volume))
        return quotes.record(ticks)


def price(ticker):
    return Quote.objects.get(instrument__ticker=ticker).price


def watch(recipient, *tickers):
    for ticker in tickers:
        subscriptions.watch(recipient, ticker)


def buy(portfolio, **shares):
    """A negative number sells."""
    for ticker, count in shares.items():
        side = "buy" if count > 0 else "sell"
        trading.place_order(portfolio, ticker, side, abs(Decimal(str(count))))


def items(recipient, type_=""):
    drain()
    return [item for item in inbox(recipient) if item["type"].startswith(type_)]


def told(recipient, type_=""):
    return [item["body"] for item in items(recipient, type_)]
