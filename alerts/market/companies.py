"""Stores earnings dates, scores and news, and announces what is worth it."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from alerts import calendar
from alerts.models import Article, EarningsReport, Instrument, Score
from alerts.triggers import companies
from notifications.infra import db

# Companies report each quarter, so two dates this close are one report that has moved.
SAME_REPORT = timedelta(days=45)


class Earnings(NamedTuple):
    ticker: str
    day: date
    time: str = ""


class Rating(NamedTuple):
    ticker: str
    day: date
    score: Decimal


class News(NamedTuple):
    tickers: list[str]
    title: str
    url: str
    published_at: datetime
    major: bool = False


@transaction.atomic
def record_earnings(reports: Collection[Earnings]) -> None:
    db.lock(["earnings"])
    ids = Instrument.ids({report.ticker for report in reports})
    times = {(ids[ticker], day): time for ticker, day, time in reports}
    days = defaultdict(list)
    for instrument_id, day in times:
        days[instrument_id].append(day)
    today = calendar.local_day(timezone.now())
    moved = [
        report.pk
        for report in EarningsReport.objects.filter(instrument__among=days, day__gt=today)
        if (report.instrument_id, report.day) not in times
        and any(abs(day - report.day) < SAME_REPORT for day in days[report.instrument_id])
    ]
    EarningsReport.objects.filter(id__among=moved).delete()
    db.insert_rows(
        EarningsReport,
        ["instrument", "day", "time"],
        [(*key, time) for key, time in times.items()],
        on_conflict='ON CONFLICT (instrument_id, day) DO UPDATE SET "time" = excluded."time" '
        "WHERE excluded.\"time\" <> ''",
    )


@transaction.atomic
def record_scores(ratings: Collection[Rating]) -> None:
    db.lock(["scores"])
    ids = Instrument.ids({rating.ticker for rating in ratings})
    scores = {(ids[ticker], day): score for ticker, day, score in ratings}
    changed = db.insert_rows(
        Score,
        ["instrument", "day", "value"],
        [(*key, score) for key, score in scores.items()],
        on_conflict="ON CONFLICT (instrument_id, day) DO UPDATE SET value = excluded.value "
        f"WHERE {Score._meta.db_table}.value <> excluded.value",
        returning="instrument_id",
    )
    companies.announce_scores(set(changed))


@transaction.atomic
def record_news(items: Collection[News]) -> None:
    """A feed repeats its articles, so only those that gain a ticker or become major count."""
    db.lock(["news"])
    instruments = Instrument.ids({ticker for item in items for ticker in item.tickers})
    rows = list({item.url: (item.url, item.title, item.published_at) for item in items}.values())
    nothing = "ON CONFLICT DO NOTHING"
    db.insert_rows(Article, ["url", "title", "published_at"], rows, on_conflict=nothing)
    articles = Article.objects.filter(url__among=[item.url for item in items])
    ids = dict(articles.values_list("url", "id"))
    linked = db.insert_rows(
        Article.instruments.through,
        ["article", "instrument"],
        [(ids[item.url], instruments[ticker]) for item in items for ticker in item.tickers],
        on_conflict=nothing,
        returning="article_id",
    )
    major = [(id_,) for id_ in {ids[item.url] for item in items if item.major}]
    promoted = db.update_rows(
        Article, [], major, same={"is_major": True}, where={"is_major": False}
    )
    companies.announce_news({*linked, *promoted})
