"""After the close: each person's summary of the day, and the milestones that it brought."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet
from django.utils import timezone

from alerts import calendar
from alerts.models import Quote
from alerts.models.prices import percentage
from alerts.triggers.sending import send
from notifications.infra import db
from portfolios import achievements, valuation
from portfolios.models import CENT, LastSummary, Portfolio, Trade
from portfolios.notification_types import PortfolioSummary
from portfolios.valuation import Valuation

TOP_MOVERS = 3
ZERO = Decimal(0)


class _Fill(NamedTuple):
    quote: Quote
    side: str
    shares: Decimal
    amount: Decimal


@dataclass(slots=True)
class _Line:
    """One person's day in one instrument, over all of their portfolios."""

    quote: Quote
    shares: Decimal = ZERO
    shares_added: Decimal = ZERO  # today, less those sold
    paid: Decimal = ZERO
    received: Decimal = ZERO


def summarise_today() -> None:
    """A late run still serves until midnight in New York."""
    now = timezone.now()
    if calendar.is_trading_day(day := calendar.local_day(now)) and now >= calendar.closing(day):
        summarise(day, Portfolio.objects.exclude(recipient__last_portfolio_summary__day=day))


def after_replay(day: date, **_: Any) -> None:
    summarise(day, Portfolio.objects.all())


def summarise(day: date, portfolios: QuerySet[Portfolio]) -> None:
    unfinished = portfolios.filter(Q(closes_at=None) | Q(closes_at__gt=timezone.now()))
    for valuations in valuation.in_chunks(unfinished):
        _summarise(day, valuations)


def _summarise(day: date, valuations: Sequence[Valuation]) -> None:
    """Each step is safe to repeat, so those who are done are noted last."""

    @cache
    def is_current(quote: Quote) -> bool:
        return Quote.is_close(quote.quoted_at, day) or not quote.instrument.is_listed

    trades = _trades(valuations, day)
    messages = {}
    for owner, group in groupby(valuations, lambda each: each.owner):
        lines = _lines(own := list(group), trades[owner.id])
        is_priced = all(is_current(line.quote) for line in lines)
        if is_priced and (summary := _summary(own, lines, day)):
            messages[owner.id] = owner.gets(summary, key=f"summary:{day}")
    send(messages.values())
    achievements.award_milestones(
        each for each in valuations if all(is_current(p.quote) for p in each.positions)
    )
    db.insert_rows(
        LastSummary,
        ["recipient"],
        [(id_,) for id_ in messages],
        same={"day": day},
        on_conflict="ON CONFLICT (recipient_id) DO UPDATE SET day = excluded.day",
    )


def _trades(valuations: Sequence[Valuation], day: date) -> Mapping[int, list[_Fill]]:
    """By recipient. Only those that the valuation saw, though orders may still be coming in."""
    by_id = {each.portfolio_id: each for each in valuations}
    trades = Trade.objects.filter(day=day, portfolio__among=by_id)
    rows = list(trades.values_list("instrument", "id", "portfolio", "side", "shares", "amount"))
    quotes = valuation.quotes_of({row[0] for row in rows})
    found = defaultdict(list)
    for instrument_id, id_, portfolio_id, side, shares, amount in rows:
        if id_ <= (seen := by_id[portfolio_id]).last_trade_id:
            found[seen.owner.id].append(_Fill(quotes[instrument_id], side, shares, amount))
    return found


def _lines(valuations: Sequence[Valuation], trades: Iterable[_Fill]) -> list[_Line]:
    lines: dict[int, _Line] = {}
    for quote, shares, _ in (position for each in valuations for position in each.positions):
        lines.setdefault(quote.instrument_id, _Line(quote)).shares += shares
    for trade in trades:
        line = lines.setdefault(trade.quote.instrument_id, _Line(trade.quote))
        if trade.side == Trade.Side.BUY:
            line.shares_added += trade.shares
            line.paid += trade.amount
        else:
            line.shares_added -= trade.shares
            line.received += trade.amount
    return list(lines.values())


def _summary(
    valuations: Sequence[Valuation], lines: Iterable[_Line], day: date
) -> PortfolioSummary | None:
    """Shares held overnight count from the previous close, and today's from what they cost."""
    total, changes = ZERO, {}
    for line in lines:
        quote, overnight = line.quote, line.shares - line.shares_added
        close = quote.previous_close if quote.day == day else quote.price  # no longer listed
        if overnight and close is None:
            return None
        stake = overnight * (close or ZERO) + line.paid
        profit = line.shares * quote.price + line.received - stake
        total += profit
        if line.shares and quote.day == day and stake > 0:
            changes[quote.instrument.ticker] = percentage(profit, stake)
    if not changes:
        return None
    top = sorted(changes, key=lambda ticker: (-abs(changes[ticker]), ticker))[:TOP_MOVERS]
    worth_before = sum(each.value for each in valuations) - total
    return PortfolioSummary(
        day=day,
        profit=total.quantize(CENT),
        change=percentage(total, max(worth_before, CENT)),
        moves=[{"ticker": ticker, "change": changes[ticker]} for ticker in top],
        tickers=",".join(top),
    )
