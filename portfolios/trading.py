"""Opening portfolios and filling orders."""

from collections import defaultdict
from datetime import date
from decimal import ROUND_DOWN, ROUND_UP, Decimal
from fractions import Fraction
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from alerts import calendar
from alerts.market import splits
from alerts.models import Instrument, Quote
from alerts.triggers.sending import Person
from notifications.infra import db
from notifications.infra.errors import Refused
from notifications.models import Recipient
from portfolios import achievements
from portfolios.models import (
    CENT,
    DEFAULT_CASH,
    MOST_MONEY,
    MOST_SHARES,
    SHARE_STEP,
    Holding,
    Portfolio,
    Trade,
)


@transaction.atomic
def open_portfolio(
    recipient: Recipient, name: str = "My portfolio", starting_cash: Decimal = DEFAULT_CASH
) -> Portfolio:
    db.lock([f"portfolios of {recipient.pk}"])
    if recipient.portfolios.filter(closes_at=None).count() >= settings.MAX_PORTFOLIOS:
        raise Refused("", f"The limit is {settings.MAX_PORTFOLIOS} portfolios. Delete one first.")
    return recipient.portfolios.create(name=name, starting_cash=starting_cash, cash=starting_cash)


@transaction.atomic
def place_order(
    portfolio: Portfolio, ticker: str, side: str, shares: Decimal, key: str = ""
) -> tuple[Trade, bool]:
    """Fills it at the latest quote. Returns the trade, and whether it is new under `key`."""
    instrument = Instrument.find(ticker)
    quote = splits.hold_still(instrument.pk)
    # One order at a time, so that neither cash nor shares can be spent twice.
    if not (locked := Portfolio.objects.select_for_update().filter(pk=portfolio.pk).first()):
        raise Refused("", "The portfolio has been deleted.")
    if key and (earlier := locked.trades.filter(key=key).first()):
        if (earlier.instrument_id, earlier.side, earlier.shares) != (instrument.pk, side, shares):
            raise Refused("idempotency_key", "Was already used for a different order.")
        return earlier, False
    if not locked.is_open(timezone.now()):
        raise Refused("", "This portfolio trades only while its competition runs.")
    quote = _tradable(instrument, quote)

    holding = locked.holdings.filter(instrument=instrument).first() or Holding(
        portfolio=locked, instrument=instrument, shares=Decimal(0), cost=Decimal(0)
    )
    fill = _buy if side == Trade.Side.BUY else _sell
    amount = fill(locked, holding, shares, quote.price)
    if holding.shares:
        holding.save()
    else:
        holding.delete()
    trade = locked.trades.create(
        instrument=instrument,
        holding=holding if holding.shares else None,
        side=side,
        shares=shares,
        price=quote.price,
        amount=amount,
        day=quote.day,
        key=key,
    )
    locked.last_trade_id = trade.pk
    locked.save(update_fields=["cash", "last_trade_id"])
    achievements.award_first_trade(Person(portfolio.recipient_id, portfolio.recipient.tenant_id))
    return trade, True


def _tradable(instrument: Instrument, quote: Quote | None) -> Quote:
    if not quote:
        raise Refused("ticker", f"{instrument} has no price yet.")
    # While a feed is down, everyone knows the real price and could buy at the old one.
    oldest = calendar.previous_trading_day(calendar.trading_day(timezone.now()))
    if quote.is_live and instrument.is_listed and quote.day < oldest:
        raise Refused("ticker", f"{instrument} has had no price since {quote.day}.")
    return quote


# Part of a cent counts against the trader, or many tiny orders would make money from nothing.


def _buy(portfolio: Portfolio, holding: Holding, shares: Decimal, price: Decimal) -> Decimal:
    amount = (shares * price).quantize(CENT, ROUND_UP)
    if not holding.instrument.is_listed:
        raise Refused("ticker", f"{holding.instrument} is no longer listed.")
    if amount > portfolio.cash:
        raise Refused("shares", f"Would cost ${amount:,}, and the cash is ${portfolio.cash:,}.")
    if holding.shares + shares > MOST_SHARES:
        raise Refused("shares", f"A holding's limit is {MOST_SHARES:,} shares.")
    portfolio.cash -= amount
    holding.shares += shares
    holding.cost += amount
    return amount


def _sell(portfolio: Portfolio, holding: Holding, shares: Decimal, price: Decimal) -> Decimal:
    amount = (shares * price).quantize(CENT, ROUND_DOWN)
    if shares > holding.shares:
        raise Refused("shares", f"The portfolio holds only {holding.shares.normalize():f}.")
    if portfolio.cash + amount > MOST_MONEY:
        raise Refused("shares", f"Would take the cash past its limit of ${MOST_MONEY:,}.")
    portfolio.cash += amount
    holding.cost -= (holding.cost * shares / holding.shares).quantize(CENT)
    holding.shares -= shares
    return amount


def restate_holdings(instrument_id: int, history: splits.History, day: date, **_: Any) -> None:
    """Counts from the trades, so a split that is late, repeated or corrected comes out right."""
    counts: dict[int, Fraction] = defaultdict(Fraction)
    trades = Trade.objects.filter(instrument=instrument_id, holding__isnull=False)
    for holding_id, side, shares, traded_on in trades.values_list(
        "holding", "side", "shares", "day"
    ):
        sign = 1 if side == Trade.Side.BUY else -1
        counts[holding_id] += sign * Fraction(shares) * history.factor(traded_on, day)
    rows = [
        (id_, min(max(round(count / Fraction(SHARE_STEP)), 0) * SHARE_STEP, MOST_SHARES))
        for id_, count in counts.items()
    ]
    db.update_rows(Holding, ["shares"], rows)
