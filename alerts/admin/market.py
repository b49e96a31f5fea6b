"""Market data, which all staff see and only superusers write."""

from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.formats import date_format

from alerts.admin.base import dollars, signed_percent
from alerts.market import splits
from alerts.models import Article, DailyPrice, EarningsReport, Instrument, Score, Split
from alerts.models.prices import percentage
from alerts.triggers import companies
from notifications.admin.base import ConsoleAdmin, ReadOnly


class SharedAdmin(ConsoleAdmin):
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    has_change_permission = has_delete_permission = has_add_permission


class OfInstrumentAdmin(SharedAdmin):
    autocomplete_fields = ["instrument"]
    list_select_related = ["instrument"]
    search_fields = ["instrument__ticker__iexact"]
    search_help_text = "A ticker"
    ordering = ["-day", "-id"]
    readonly_once_saved = ["instrument"]


@admin.register(Instrument)
class InstrumentAdmin(SharedAdmin):
    menu_icon = "candlestick_chart"
    list_display = ["ticker", "name", "price", "change", "volume", "quoted", "is_listed"]
    list_select_related = ["quote"]
    list_filter = ["is_listed"]
    search_fields = ["^ticker", "name"]
    readonly_once_saved = ["price", "change", "volume", "quoted"]
    ordering = ["ticker"]

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Its prices go with it, though nobody may delete them one by one.
        deleted, counts, _, protected = super().get_deleted_objects(objs, request)
        return deleted, counts, set(), protected

    @admin.display(ordering="quote__price")
    def price(self, instrument: Instrument) -> str | None:
        return dollars(_quoted(instrument, "price"))

    def change(self, instrument: Instrument) -> str | None:
        return signed_percent(_quoted(instrument, "change"))

    @admin.display(ordering="quote__volume")
    def volume(self, instrument: Instrument) -> str | None:
        volume = _quoted(instrument, "volume")
        return None if volume is None else f"{volume:,}"

    @admin.display(ordering="quote__stamp")
    def quoted(self, instrument: Instrument) -> str | None:
        moment = _quoted(instrument, "quoted_at")
        return moment and date_format(moment, "DATETIME_FORMAT")


def _quoted(instrument: Instrument, name: str) -> Any:
    return getattr(getattr(instrument, "quote", None), name, None)


@admin.register(DailyPrice)
class DailyPriceAdmin(ReadOnly, OfInstrumentAdmin):
    menu_icon = "history"
    list_display = fields = ["instrument", "day", "price", "change", "shares"]

    @admin.display(description="Close")
    def price(self, row: DailyPrice) -> str | None:
        return dollars(row.close)

    def change(self, row: DailyPrice) -> str | None:
        close = row.previous_close
        return signed_percent(close and percentage(row.close - close, close))

    @admin.display(description="Volume")
    def shares(self, row: DailyPrice) -> str | None:
        return None if row.volume is None else f"{row.volume:,}"


@admin.register(Split)
class SplitAdmin(OfInstrumentAdmin):
    menu_icon = "call_split"
    list_display = ["instrument", "day", "numerator", "denominator"]

    def save_model(self, request: HttpRequest, split: Split, form: Any, change: bool) -> None:
        split.save()
        splits.restate([split.instrument_id])

    def delete_model(self, request: HttpRequest, split: Split) -> None:
        self.delete_queryset(request, Split.objects.filter(pk=split.pk))

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, rows: QuerySet[Split]) -> None:
        instrument_ids = {split.instrument_id for split in rows}
        rows.delete()
        splits.restate(instrument_ids)


@admin.register(EarningsReport)
class EarningsReportAdmin(OfInstrumentAdmin):
    menu_icon = "event"
    list_display = ["instrument", "day", "time"]


@admin.register(Score)
class ScoreAdmin(OfInstrumentAdmin):
    menu_icon = "speed"
    list_display = ["instrument", "day", "value"]

    def save_model(self, request: HttpRequest, score: Score, form: Any, change: bool) -> None:
        score.save()
        companies.announce_scores([score.instrument_id])


@admin.register(Article)
class ArticleAdmin(SharedAdmin):
    menu_icon = "newspaper"
    list_display = ["title", "tickers", "published_at", "is_major"]
    list_filter = ["is_major"]
    search_fields = ["title"]
    autocomplete_fields = ["instruments"]
    ordering = ["-published_at", "-id"]
    actions = ["mark_major"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Article]:
        rows: QuerySet[Article] = super().get_queryset(request)
        return rows.prefetch_related("instruments")

    def tickers(self, article: Article) -> str:
        return ", ".join(sorted(map(str, article.instruments.all())))

    def save_related(self, request: HttpRequest, form: Any, *args: Any) -> None:
        super().save_related(request, form, *args)
        companies.announce_news([form.instance.pk])

    @admin.action(description="Mark as major, and tell watchers", permissions=["change"])
    @transaction.atomic
    def mark_major(self, request: HttpRequest, articles: QuerySet[Article]) -> None:
        ids = list(articles.values_list("id", flat=True))
        Article.objects.filter(id__among=ids).update(is_major=True)
        companies.announce_news(ids)
        self.message_user(request, "Marked. Watchers are told of those from the last 24 hours.")
