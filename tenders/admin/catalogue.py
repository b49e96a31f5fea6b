from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.formats import localize
from django.utils.html import format_html
from unfold.admin import TabularInline

from notifications.admin.base import ConsoleAdmin, ReadOnly, badge
from tenders import words
from tenders.filters import meaning
from tenders.models import Notice, Tender

_TONES = {"open": "done", "planned": "pending", "cancelled": "failed"}


class NoticeInline(ReadOnly, TabularInline):  # type: ignore[misc]
    model = Notice
    fields = readonly_fields = ["published_at", "stage", "deadline", "ids"]
    ordering = ["published_at"]

    def stage(self, notice: Notice) -> str:
        return str(notice.reading["stage"]).capitalize()

    def deadline(self, notice: Notice) -> str:
        return notice.reading["deadline"] or "-"

    def ids(self, notice: Notice) -> str:
        return ", ".join(notice.reading["ids"])


@admin.register(Tender)
class TenderAdmin(ReadOnly, ConsoleAdmin):
    menu_icon = "gavel"
    list_display = ["__str__", "buyer", "state", "worth", "due"]
    list_filter = ["status", "source"]
    ordering = ["-id"]
    search_fields = ["title"]
    search_help_text = "A word or a phrase"
    inlines = [NoticeInline]
    fieldsets = [
        (None, {"fields": ["title", "buyer", "state", "worth", "due", "link", "description"]}),
        ("Classification", {"fields": ["cpv", "countries", "regions"]}),
        ("Origin", {"fields": ["key", "source", "published_at", "opened_at"]}),
    ]

    def get_search_results(
        self, request: HttpRequest, tenders: QuerySet[Tender], term: str
    ) -> tuple[QuerySet[Tender], bool]:
        if words.split(term):
            term = term.strip()
            tenders = tenders.filter(
                meaning.mention("words", term) | meaning.mention("buyer_words", term)
            )
        return tenders, False

    @admin.display(description="Status")
    def state(self, tender: Tender) -> str:
        return badge(tender.state.capitalize(), _TONES.get(tender.state, ""))

    @admin.display(description="Value")
    def worth(self, tender: Tender) -> str:
        return f"{tender.currency}\u00a0{tender.value:,.0f}" if tender.value else "-"

    @admin.display(description="Deadline", ordering="deadline")
    def due(self, tender: Tender) -> Any:
        return localize(tender.stated_deadline) or "-"

    @admin.display(description="Notice")
    def link(self, tender: Tender) -> str:
        return format_html('<a href="{0}" rel="noreferrer">{0}</a>', tender.url)
