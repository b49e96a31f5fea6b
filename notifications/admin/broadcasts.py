"""A broadcast's three pages: the draft, the forecast that is confirmed, and its progress."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from notifications.admin.base import TenantAdmin, badge, url_of
from notifications.admin.broadcast_form import BroadcastForm
from notifications.admin.scope import tenants_of
from notifications.features import outcomes
from notifications.features.broadcasts import drafts, sending
from notifications.features.broadcasts.forecast import forecast
from notifications.infra.errors import Refused
from notifications.models import Channel, Reason, Status, Tenant
from notifications.models.broadcast import Broadcast
from notifications.models.delivery import RETRYABLE

TONES = {"sending": "pending", "partly_failed": "failed"}
STEERING: dict[str, Callable[[Broadcast], Any]] = {
    "pause": sending.pause,
    "resume": sending.resume,
    "cancel": sending.cancel,
    "retry": sending.retry,
}


def _badge(state: str) -> str:
    return badge(state.replace("_", " "), TONES.get(state, state))


@admin.register(Broadcast)
class BroadcastAdmin(TenantAdmin):
    menu_icon = "campaign"
    form = BroadcastForm
    change_form_template = "admin/broadcasts/draft.html"
    list_display = ("name", "state", "audience", "on", "category", "created_at", "tenant")
    list_select_related = ("category", "event", "tenant")
    search_fields = ("name",)
    actions = None
    radio_fields = {"audience": admin.VERTICAL}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).defer("texts", "recipient_ids")

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        states = sending.states(listing.result_list)
        for broadcast in listing.result_list:
            broadcast.listed_state = states[broadcast.pk]
        return listing

    def state(self, broadcast: Any) -> str:
        return _badge(broadcast.listed_state)

    @admin.display(description="Channels")
    def on(self, broadcast: Broadcast) -> str:
        return ", ".join(Channel(name).label for name in broadcast.channels)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not (obj and obj.event_id) and bool(super().has_delete_permission(request, obj))

    def get_urls(self) -> list[Any]:
        pages = {
            "review": self.review,
            "progress": self.progress,
            "send": require_POST(self.send),
            "steer": require_POST(self.steer),
        }
        own = [self.route("<int:pk>", name, view) for name, view in pages.items()]
        return [*own, *super().get_urls()]

    # The draft

    def add_view(self, request: HttpRequest, *args: Any, **options: Any) -> Any:
        if self.has_add_permission(request) and not self._tenant(request):
            return self.page(
                request,
                "admin/broadcasts/tenant.html",
                "Add broadcast",
                None,
                tenants=tenants_of(request),
            )
        return super().add_view(request, *args, **options)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **options: Any) -> Any:
        broadcast = self.get_object(request, object_id)
        if broadcast and broadcast.event_id:
            self.require(request, "view")
            if request.method == "POST":  # from a draft's page that was left open
                messages.error(request, "Your edits were not saved: it has already been sent.")
                return redirect(url_of(broadcast))
            return self.page(
                request,
                "admin/broadcasts/sent.html",
                broadcast.name,
                broadcast,
                **self._progress(request, broadcast),
            )
        if broadcast and not self.has_change_permission(request):
            return self.review(request, broadcast.pk)
        return super().change_view(request, object_id, *args, **options)

    def get_form(self, request: HttpRequest, obj: Any = None, **options: Any) -> Any:
        form = super().get_form(request, obj, **options)
        form.request, form.tenant = request, obj.tenant if obj else self._tenant(request)
        return form

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **options)
        if field and db_field.is_relation:
            field.widget = field.widget.widget  # without the buttons that edit the chosen row
        return field

    def save_model(self, request: HttpRequest, obj: Broadcast, form: Any, change: bool) -> None:
        try:
            drafts.save(obj)
        except Refused as refusal:  # someone sent it while this page was open
            messages.error(request, refusal.problem)

    def response_add(self, request: HttpRequest, obj: Broadcast, *args: Any) -> HttpResponse:
        if "_review" in request.POST:
            return redirect(url_of(obj, "review"))
        messages.success(request, "The draft is saved.")
        return redirect(url_of(obj))

    response_change = response_add

    def _tenant(self, request: HttpRequest) -> Tenant | None:
        tenants = list(tenants_of(request))
        chosen = [t for t in tenants if len(tenants) == 1 or str(t.pk) == request.GET.get("tenant")]
        return chosen[0] if chosen else None

    # The forecast

    def review(self, request: HttpRequest, pk: int) -> HttpResponse:
        broadcast = self.row_or_404(request, pk, "view")
        if broadcast.event_id:
            return redirect(url_of(broadcast))
        context: dict[str, Any] = {"may_change": self.has_change_permission(request)}
        try:
            context["forecast"] = result = forecast(broadcast)
        except Refused as refusal:
            context["problem"] = refusal.problem
        else:
            context["rows"] = [
                (
                    Channel(name).label,
                    tally,
                    tally.languages.most_common(),
                    _why(tally.held),
                    _why(tally.skipped),
                )
                for name, tally in result.channels.items()
            ]
        return self.page(
            request, "admin/broadcasts/review.html", broadcast.name, broadcast, **context
        )

    def send(self, request: HttpRequest, pk: int) -> HttpResponse:
        broadcast = self.row_or_404(request, pk, "change")
        try:
            if request.POST.get("seen") != broadcast.updated_at.isoformat():
                raise Refused("", "Someone changed it after this forecast. Look at it again.")
            if sending.send(broadcast, request.user):
                self.record(request, "Sent", [broadcast])
        except Refused as refusal:
            messages.error(request, f"Not sent. {refusal.problem}")
            return redirect(url_of(broadcast, "review"))
        return redirect(url_of(broadcast))

    # Its progress

    def progress(self, request: HttpRequest, pk: int) -> HttpResponse:
        broadcast = self.row_or_404(request, pk, "view")
        return TemplateResponse(
            request, "admin/broadcasts/progress.html", self._progress(request, broadcast)
        )

    def steer(self, request: HttpRequest, pk: int) -> HttpResponse:
        broadcast = self.row_or_404(request, pk, "change")
        if (action := request.POST.get("action", "")) not in STEERING:
            raise Http404
        try:
            STEERING[action](broadcast)
            self.record(request, action.capitalize(), [broadcast])
        except Refused:
            messages.error(request, "It has moved on since that page was drawn. Nothing was done.")
        return redirect(url_of(broadcast))

    def _progress(self, request: HttpRequest, broadcast: Broadcast) -> dict[str, Any]:
        if not (event := broadcast.event):
            raise Http404
        state, counts = sending.state(broadcast), outcomes.counts(event)
        rows = []
        for name in broadcast.channels:
            by_status = counts.get(name, {})
            waiting = sum(by_status.get(each, 0) for each in (Status.PENDING, Status.QUEUED))
            ended = sum(by_status.values()) - waiting
            rows.append(
                (
                    Channel(name).label,
                    by_status,
                    ended,
                    max(ended + waiting, event.recipient_count, 1),
                )
            )
        return {
            "original": broadcast,
            "state": state,
            "badge": _badge(state),
            "rows": rows,
            "is_live": state in (*sending.UNDER_WAY, "paused"),
            "failures": sum(
                each.get(status, 0) for each in counts.values() for status in RETRYABLE
            ),
            "may_change": self.has_change_permission(request),
        }


def _why(by_reason: dict[str, int]) -> list[tuple[int, str]]:
    return sorted(((n, Reason(reason).label) for reason, n in by_reason.items()), reverse=True)
