"""Polls Financial Modeling Prep for the listed instruments, as often as the plan's calls allow."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db.models import F, Q
from django.utils import timezone

from alerts import calendar
from alerts.feeds import rows
from alerts.feeds.fmp_client import Client, Failed, Halt, NotInPlan, SymbolNotInPlan
from alerts.market import companies, quotes, splits
from alerts.models import FeedProblem, FmpAccount, Instrument
from notifications.infra import db
from notifications.infra.crypto import Unreadable

SOURCE = "FMP"
POLL_LASTS, LEASE = timedelta(seconds=45), timedelta(minutes=5)
BATCH = 100  # symbols in one call
NEWS_PAGE = 250  # the most that it gives
# Of the day's calls. The rest is for the calendars, and for calls that fail.
QUOTES_SHARE, NEWS_SHARE = 0.75, 0.15
CALENDARS_EVERY, NEWS_EVERY = timedelta(hours=8), timedelta(minutes=5)
RETRY_AFTER = timedelta(minutes=15)
# Time for the closing auction's price to arrive, and the latest that it is still asked for.
CLOSE_SETTLES, CLOSE_LAPSES = timedelta(minutes=1), timedelta(hours=4)


def poll() -> None:
    now = timezone.now()
    free = FmpAccount.objects.filter(Q(busy_until=None) | Q(busy_until__lte=now), is_active=True)
    account = free.first()
    if account and free.filter(pk=account.pk).update(busy_until=now + LEASE):
        account.refresh_from_db()
        _Poll(account, now).run()


class _Poll:
    def __init__(self, account: FmpAccount, now: datetime) -> None:
        self.account, self.now, self.today = account, now, calendar.local_day(now)
        if account.day != self.today:
            account.day, account.calls, account.refused, account.due = self.today, 0, [], {}
        self.client = Client(account, POLL_LASTS)
        self.has_failed = False
        # Longest unquoted first, so that a poll which is cut short starves nobody.
        listed = Instrument.objects.filter(is_listed=True)
        listed = listed.order_by(F("quote__stamp").asc(nulls_first=True), "ticker")
        self.tickers = list(listed.values_list("ticker", flat=True))
        self.known = set(self.tickers)

    def run(self) -> None:
        rest = timedelta(0)
        try:
            # Quotes come last. They can use up a poll's calls, and must find splits known.
            for job in (self.splits, self.earnings, self.news, self.quotes) if self.tickers else ():
                self._run_if_due(job)
        except Halt as halt:
            rest = halt.rest
            FeedProblem.report(SOURCE, [("account", str(halt))] if str(halt) else [])
        except Unreadable as error:
            FeedProblem.report(SOURCE, [("account", f"The key cannot be read. {error}")])
        finally:
            self.account.busy_until = timezone.now() + rest if rest else None
            state = ["busy_until", "answered_at", "day", "calls", "refused", "due"]
            self.account.save(update_fields=state)

    def _run_if_due(self, job: Callable[[], datetime]) -> None:
        """A job returns when it is next due."""
        if self.account.due.get(job.__name__, 0) <= self.now.timestamp():
            self.has_failed = False
            due = job()
            due = min(due, self.now + RETRY_AFTER) if self.has_failed else due
            self.account.due[job.__name__] = due.timestamp()

    def quotes(self) -> datetime:
        opening, last = calendar.opening(self.today), calendar.closing(self.today) + CLOSE_SETTLES
        if not calendar.is_trading_day(self.today) or self.now > last + CLOSE_LAPSES:
            return self.now + calendar.DAY
        if self.now < opening:
            return opening
        found: list[Any] = []
        try:
            for batch in db.chunks(self._in_plan(), BATCH):
                found += self._quote_rows(batch)
        finally:
            # Together, so that moves from different batches make one notification.
            quotes.record(rows.QuoteRow.sift([_quote(row) for row in found], SOURCE)[0])
        if self.now >= last:
            return self.now + calendar.DAY
        wanted = self._in_plan()
        cost = len(
            wanted if "batch-quote" in self.account.refused else list(db.chunks(wanted, BATCH))
        )
        return min(self.now + self._pause(last - opening, cost, QUOTES_SHARE), last)

    def splits(self) -> datetime:
        period = {"from": self.today - 7 * calendar.DAY, "to": self.today + 7 * calendar.DAY}
        found = self._ours(self._get("splits-calendar", **period))
        mapped = [_renamed(row, "date", "numerator", "denominator") for row in found]
        splits.record(rows.SplitRow.sift(mapped, SOURCE)[0])
        return self.now + CALENDARS_EVERY

    def earnings(self) -> datetime:
        # One day, because the calendar is worldwide and is silently cut at 4,000 rows.
        period = dict.fromkeys(("from", "to"), self.today + calendar.DAY)
        found = self._ours(self._get("earnings-calendar", **period))
        mapped = [_renamed(row, "date") for row in found]
        companies.record_earnings(rows.EarningsRow.sift(mapped, SOURCE)[0])
        return self.now + CALENDARS_EVERY

    def news(self) -> datetime:
        watched = Instrument.objects.filter(is_listed=True, watchers__isnull=False).distinct()
        batches = list(db.chunks(sorted(watched.values_list("ticker", flat=True)), BATCH))
        # Noted first, so that news which uses up a poll's calls does not use up the next one's.
        due = self.now + max(NEWS_EVERY, self._pause(calendar.DAY, len(batches), NEWS_SHARE))
        self.account.due["news"] = due.timestamp()
        for batch in batches:
            found = self._ours(self._get("news/stock", symbols=",".join(batch), limit=NEWS_PAGE))
            companies.record_news(rows.NewsRow.sift([_news(row) for row in found], SOURCE)[0])
        return due

    def _quote_rows(self, batch: Sequence[str]) -> Iterator[Any]:
        answer = self._get("batch-quote", symbols=",".join(batch))
        if "batch-quote" in self.account.refused:
            for ticker in batch:
                yield from self._answered([ticker], self._get("quote", symbol=ticker))
        else:
            yield from self._answered(batch, answer)

    def _answered(self, asked: Sequence[str], answer: list[Any] | None) -> list[Any]:
        found = self._ours(answer)
        missing = set(asked) - {row["symbol"] for row in found} if answer is not None else ()
        FeedProblem.report(SOURCE, [(f"quotes {t}", "The answer has no quote.") for t in missing])
        return found

    def _get(self, path: str, **query: object) -> list[Any] | None:
        """None after a failure, which is reported. What the plan lacks is left until tomorrow."""
        if path in self.account.refused:
            return None
        try:
            return self.client.get(path, **query)
        except Failed as error:
            symbol = query.get("symbol")
            FeedProblem.report(SOURCE, [(f"quotes {symbol}" if symbol else path, str(error))])
            if isinstance(error, SymbolNotInPlan | NotInPlan):
                is_one = symbol and isinstance(error, SymbolNotInPlan)
                self.account.refused.append(symbol if is_one else path)
            else:
                self.has_failed = True
            return None

    def _in_plan(self) -> list[str]:
        refused = set(self.account.refused)
        return [ticker for ticker in self.tickers if ticker not in refused]

    def _ours(self, answer: list[Any] | None) -> list[dict[str, Any]]:
        objects = (row for row in answer or () if isinstance(row, dict))
        return [row for row in objects if str(row.get("symbol")) in self.known]

    def _pause(self, period: timedelta, cost: int, share: float) -> timedelta:
        """The wait between rounds of `cost` calls, from the start of `period` to its end."""
        if not (self.account.calls_a_day and cost):
            return timedelta(0)
        return period / max(int(self.account.calls_a_day * share) // cost - 1, 1)


def _renamed(row: dict[str, Any], *kept: str) -> dict[str, Any]:
    return {"ticker": row["symbol"], **{name: row.get(name) for name in kept}}


def _quote(row: dict[str, Any]) -> dict[str, Any]:
    quoted_at: Any = "unreadable"  # a quote without a time must not pass for a fresh one
    with suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
        quoted_at = datetime.fromtimestamp(row["timestamp"], UTC)
    volume = row.get("volume")
    return _renamed(row, "price", "name") | {
        "previous_close": row.get("previousClose") or None,
        "volume": round(volume) if isinstance(volume, float) else volume,
        "quoted_at": quoted_at,
    }


def _news(row: dict[str, Any]) -> dict[str, Any]:
    published_at: Any = "unreadable"
    with suppress(KeyError, TypeError, ValueError):
        # It names no zone. If New York's is wrong, the article still must not be in the future.
        local = datetime.fromisoformat(row["publishedDate"]).replace(tzinfo=calendar.NEW_YORK)
        published_at = min(local, timezone.now())
    return {
        "tickers": [row["symbol"]],
        "title": row.get("title"),
        "url": row.get("url"),
        "published_at": published_at,
    }
