"""Messages to outside channels, and retrying those that failed."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST
from unfold.forms import BaseDialogForm
from unfold.widgets import UnfoldAdminSelectWidget

from notifications.admin import verdicts
from notifications.admin.base import url_of
from notifications.admin.dialogs import dialog, leave
from notifications.admin.log import LogAdmin, have_few_rows
from notifications.features import previews
from notifications.features.outcomes import Outcome
from notifications.models import Channel, DeliveryRecord, Provider, Status

MEMBERS_SHOWN = 50
# Spelled as the condition of its index is, or SQLite would not use that.
DEAD_LETTERS = (Q(status=Status.FAILED) | Q(status=Status.DEAD)) & Q(stop="")
OUTSIDE = [(value, label) for value, label in Channel.choices if value != Channel.IN_APP]


class Attention(admin.SimpleListFilter):
    title = "need of attention"
    parameter_name = "show"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("dead_letters", "Dead letters"), ("waiting", "Waiting")]

    def queryset(self, request: HttpRequest, rows: QuerySet[Any]) -> QuerySet[Any]:
        # Through the queue's own index, or a short queue would be looked for in the whole log.
        waiting = DeliveryRecord.objects.filter(due_at__isnull=False).values("id")
        chosen = {"dead_letters": DEAD_LETTERS, "waiting": Q(id__in=waiting)}
        return rows.filter(chosen.get(self.value() or "", Q()))


class ReplayForm(BaseDialogForm):  # type: ignore[misc]
    days = forms.TypedChoiceField(
        label="Created in the last",
        choices=[(1, "24 hours"), (3, "3 days"), (7, "7 days"), (30, "30 days")],
        coerce=int,
        widget=UnfoldAdminSelectWidget,
    )
    channel = forms.ChoiceField(
        choices=[("", "Every channel"), *OUTSIDE], required=False, widget=UnfoldAdminSelectWidget
    )


@admin.register(DeliveryRecord)
class DeliveryAdmin(LogAdmin):
    menu_icon = "send"
    detail_template = "admin/delivery.html"
    list_display = ["when", "what", "recipient", "channel", "to", "outcome", "attempts"]
    list_display_links = ["when", "what"]
    list_select_related: list[str] = []
    list_filter = [Attention, "status", "channel", "created_at"]
    actions = ["retry"]
    actions_list = ["replay"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[DeliveryRecord]:
        rows = super().get_queryset(request)
        return rows.prefetch_related("recipient", "event__type")

    def owned_by(self, tenant_ids: list[int]) -> Q:
        if not have_few_rows(tenant_ids):
            return super().owned_by(tenant_ids)
        ids = DeliveryRecord.objects.values("id")
        digests = ids.filter(event=None, tenant__in=tenant_ids)
        return Q(id__in=ids.filter(event__tenant__in=tenant_ids).union(digests, all=True))

    def get_urls(self) -> list[Any]:
        retry = self.route("<path:object_id>", "retry", require_POST(self.retry_one))
        return [retry, *super().get_urls()]

    @admin.display(description="Type")
    def what(self, delivery: DeliveryRecord) -> str:
        return delivery.event.type.name if delivery.event else "Digest"

    def to(self, delivery: DeliveryRecord) -> str:
        return delivery.masked_address

    def outcome(self, delivery: DeliveryRecord) -> str:
        return verdicts.cell(Outcome(delivery.status, delivery.reason, deliveries=(delivery,)))

    def details(self, request: HttpRequest, delivery: DeliveryRecord) -> dict[str, Any]:
        members = delivery.members.select_related("event__type").order_by("id")
        return {
            "verdict": verdicts.of_delivery(delivery),
            "content": previews.of_delivery(delivery),
            "members": members[:MEMBERS_SHOWN] if delivery.is_digest else [],
            "provider": Provider.objects.filter(pk=delivery.provider_id or 0).first(),
            "may_retry": self.has_retry_permission(request),
        }

    @admin.action(description="Retry", permissions=["retry"])
    def retry(self, request: HttpRequest, deliveries: QuerySet[DeliveryRecord]) -> None:
        self.queue_again(request, deliveries)

    def retry_one(self, request: HttpRequest, object_id: str) -> HttpResponse:
        delivery = self.row_or_404(request, object_id, "retry")
        self.queue_again(request, DeliveryRecord.objects.filter(pk=delivery.pk))
        return redirect(url_of(delivery.notification or delivery))

    @dialog(
        *("Replay failures", "replay", "retry", "Try all the failed and dead messages again?"),
        "Each gets fresh attempts. Opt-outs and expiry are checked again first.",
        ReplayForm,
    )
    def replay(self, request: HttpRequest, form: ReplayForm) -> HttpResponse:
        since = timezone.now() - timedelta(days=form.cleaned_data["days"])
        rows = self.get_queryset(request).filter(DEAD_LETTERS, created_at__gte=since)
        if channel := form.cleaned_data["channel"]:
            rows = rows.filter(channel=channel)
        self.queue_again(request, rows)
        return leave(request, reverse("admin:notifications_deliveryrecord_changelist"))
