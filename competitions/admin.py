from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from alerts.admin.base import ShowsRefusals, dollars, signed_percent
from competitions import lifecycle
from competitions.models import Competition, Entry
from notifications.admin.base import PersonalAdmin, ReadOnly, TenantAdmin, badge, link, url_of
from notifications.admin.dialogs import dialog, leave
from notifications.infra.errors import Refused

Status = Competition.Status
TONES = {"published": "pending", "running": "done"}


@admin.register(Competition)
class CompetitionAdmin(ShowsRefusals, TenantAdmin):
    menu_icon = "trophy"
    list_display = ["name", "state", "starts_at", "ends_at", "entrants", "tenant"]
    list_select_related = ["tenant"]
    list_filter = ["status"]
    search_fields = ["name"]
    ordering = ["-id"]
    actions_detail = ["publish", "start", "finish"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Competition]:
        rows: QuerySet[Competition] = super().get_queryset(request)
        return rows.annotate(entry_count=Count("entries"))

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        about = ["tenant", "name", "description", *([("state", "entrants")] if obj else [])]
        return [
            (None, {"fields": about}),
            (
                "Terms",
                {"fields": ["starts_at", "ends_at", "starting_cash", "required_attributes"]},
            ),
            ("Leaderboard updates", {"fields": [("rank_step", "update_minutes")]}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["tenant", "state", "entrants", *obj.fixed_fields] if obj else []

    @admin.display(description="Status", ordering="status")
    def state(self, competition: Competition) -> str:
        return badge(competition.get_status_display(), TONES.get(competition.status, ""))

    @admin.display(description="Entrants", ordering="entry_count")
    def entrants(self, competition: Any) -> str:
        query = {"competition__id__exact": competition.pk}
        url = reverse("admin:competitions_entry_changelist", query=query)
        return link(url, f"{competition.entry_count:,} (leaderboard)")

    def save_model(self, request: HttpRequest, row: Competition, form: Any, change: bool) -> None:
        lifecycle.save(row, **{name: getattr(row, name) for name in form.changed_data})

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Its entries go with it, though nobody may delete them one by one.
        count = Entry.objects.filter(competition__in=[each.pk for each in objs]).count()
        counts = {"competitions": len(objs), "entries, with their portfolios": count}
        return [str(each) for each in objs], counts, set(), []

    def delete_model(self, request: HttpRequest, competition: Competition) -> None:
        lifecycle.remove(competition)

    def delete_queryset(self, request: HttpRequest, rows: QuerySet[Competition]) -> None:
        for competition in rows:
            lifecycle.remove(competition)

    @dialog(
        *("Publish", "campaign", "publish", "Publish this competition?"),
        "Everyone who is eligible is invited, and the starting cash is then fixed.",
    )
    def publish(self, request: HttpRequest, form: Any, object_id: str) -> HttpResponse:
        return self._step(request, object_id, lifecycle.publish)

    @dialog(
        *("Start now", "play_arrow", "start", "Start before its time?"),
        "Trading opens at once. Left alone, it starts by itself.",
    )
    def start(self, request: HttpRequest, form: Any, object_id: str) -> HttpResponse:
        return self._step(request, object_id, lifecycle.start)

    @dialog(
        *("Finish now", "flag", "finish", "Finish before its time?"),
        "Trading stops, the ranks become final, and each entrant is told their result.",
    )
    def finish(self, request: HttpRequest, form: Any, object_id: str) -> HttpResponse:
        return self._step(request, object_id, lifecycle.finish)

    def _step(
        self, request: HttpRequest, object_id: str, step: Callable[[Competition], None]
    ) -> HttpResponse:
        competition = self.row_or_404(request, object_id)
        try:
            step(competition)
            messages.success(request, f"{competition} is now {competition.status}.")
        except Refused as refusal:
            messages.error(request, refusal.problem)
        return leave(request, url_of(competition))

    def has_publish_permission(self, request: HttpRequest, object_id: str = "") -> bool:
        return self._may_leave(Status.DRAFT, request, object_id)

    def has_start_permission(self, request: HttpRequest, object_id: str = "") -> bool:
        return self._may_leave(Status.PUBLISHED, request, object_id)

    def has_finish_permission(self, request: HttpRequest, object_id: str = "") -> bool:
        return self._may_leave(Status.RUNNING, request, object_id)

    def _may_leave(self, status: str, request: HttpRequest, object_id: str) -> bool:
        competition = self.get_object(request, str(object_id))
        return bool(
            competition and competition.status == status and self.has_change_permission(request)
        )


@admin.register(Entry)
class EntryAdmin(ReadOnly, PersonalAdmin):
    menu_icon = "leaderboard"
    list_display = ["rank", "__str__", "recipient", "worth", "gain", "competition"]
    list_display_links = ["__str__"]
    list_select_related = ["recipient", "competition"]
    list_filter = ["competition"]
    ordering = ["-competition_id", "-value", "id"]
    fields = ["competition", "recipient", "nickname", "portfolio", "rank", "worth", "gain"]

    @admin.display(description="Value")
    def worth(self, entry: Entry) -> str | None:
        return dollars(entry.value)

    @admin.display(description="Return")
    def gain(self, entry: Entry) -> str | None:
        return signed_percent(entry.competition.return_on(entry.value))
