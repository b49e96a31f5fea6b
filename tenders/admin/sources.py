from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from notifications.admin.base import ConsoleAdmin, SuperusersOnly, badge, url_of
from tenders.models import Source
from tenders.sources import polling

_TONES = {"Healthy": "done", "Reading history": "pending", "Failing": "failed"}
_STATE = ["state", "position", "succeeded_at", "due_at", "failures", "report"]


@admin.register(Source)
class SourceAdmin(SuperusersOnly, ConsoleAdmin):
    menu_icon = "rss_feed"
    list_display = ["name", "kind", "state", "interval", "position", "switch"]
    actions = ["poll_now"]
    readonly_fields = _STATE

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        ocds = [("from_parameter", "to_parameter"), "halves_windows"]
        by_kind = {"ocds": ("OCDS", {"fields": ocds}), "ted": ("TED", {"fields": ["query"]})}
        return [
            (None, {"fields": ["name", "kind", "url", "is_enabled"]}),
            *([("Health", {"fields": _STATE})] if obj else []),
            ("Timing", {"fields": [("interval", "overlap"), ("pause", "history_days")]}),
            *(each for kind, each in by_kind.items() if not obj or obj.kind == kind),
        ]

    def save_model(self, request: HttpRequest, source: Source, form: Any, change: bool) -> None:
        if not change:
            return source.save()
        # Only what was edited: a poll may be writing the rest.
        values = {name: getattr(source, name) for name in form.changed_data}
        if values.keys() & {"kind", "url", "query"}:
            values |= {"position": None, "history_until": None}  # other notices, so other history
        if values:
            values["due_at"] = timezone.now()
        Source.objects.filter(pk=source.pk).update(**values)
        return None

    def get_urls(self) -> list[Any]:
        return [self.route("<int:pk>", "toggle", require_POST(self.toggle)), *super().get_urls()]

    def toggle(self, request: HttpRequest, pk: int) -> HttpResponse:
        source, row = self.row_or_404(request, pk, "change"), Source.objects.filter(pk=pk)
        if is_on := request.POST.get("switch") == "on":
            polling.enable(row)
        else:
            row.update(is_enabled=False)
        self.record(request, "Enabled" if is_on else "Disabled", [source])
        done = "will be polled within a minute" if is_on else "is off"
        self.message_user(request, f"{source} {done}.")
        return redirect("admin:tenders_source_changelist")

    @admin.display(description="Health")
    def state(self, source: Source) -> str:
        return badge(source.health, _TONES.get(source.health, ""))

    @admin.display(description="")
    def switch(self, source: Source) -> str:
        """A button of the list's own form, which carries the CSRF token."""
        return format_html(
            '<button formaction="{}" name="switch" value="{}" '
            'class="tocsin-link cursor-pointer">{}</button>',
            url_of(source, "toggle"),
            *(("off", "Disable") if source.is_enabled else ("on", "Enable")),
        )

    @admin.action(description="Enable, and poll within a minute", permissions=["change"])
    def poll_now(self, request: HttpRequest, sources: QuerySet[Source]) -> None:
        polling.enable(sources)
        self.message_user(request, "They will be polled within a minute.")
