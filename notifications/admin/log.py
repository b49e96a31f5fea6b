"""What the pages of the log share: events, notifications and deliveries."""

from abc import abstractmethod
from typing import Any

from django.contrib import admin, messages
from django.db.models import Count, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse

from notifications.admin.base import ReadOnly, TenantAdmin
from notifications.admin.scope import choosable
from notifications.features import dead_letters, finding
from notifications.models import DeliveryRecord, Event, Recipient

MOST_RECIPIENTS = 1000  # that a search by part of a name takes in
FEW_EVENTS, FEW_RECIPIENTS = 3000, 10_000


def have_few_rows(tenant_ids: list[int]) -> bool:
    """Notifications and deliveries have no index by tenant, which would slow every send.

    A busy tenant's page soon fills from the newest rows. A quiet one's would take a walk through
    everyone else's, so its rows are better gathered from its events, and sorted.
    """
    events = Event.objects.filter(tenant__in=tenant_ids)[:FEW_EVENTS]
    size = events.aggregate(events=Count("*"), people=Sum("recipient_count", default=0))
    return bool(size["events"] < FEW_EVENTS and size["people"] < FEW_RECIPIENTS)


class LogAdmin(ReadOnly, TenantAdmin):
    ordering = ["-id"]
    sortable_by = ()  # any other order would sort the whole log
    search_fields = ["id"]
    search_help_text = "Event id, recipient or address"
    event_path = "event"
    change_form_template = "admin/log_row.html"
    detail_template: str

    def of_recipients(self, ids: list[int]) -> Q:
        return Q(recipient__in=ids)

    @abstractmethod
    def details(self, request: HttpRequest, row: Any) -> dict[str, Any]: ...

    def get_search_results(
        self, request: HttpRequest, rows: QuerySet[Any], term: str
    ) -> tuple[QuerySet[Any], bool]:
        if not (term := term.strip()):
            return rows, False
        if event := finding.event(Event.objects.all(), term):
            return rows.filter(**{self.event_path: event.pk}), False
        named = finding.recipients(choosable(request, Recipient.objects.all()), term)
        ids = list(named.values_list("id", flat=True)[:MOST_RECIPIENTS])
        return rows.filter(self.of_recipients(ids)), False

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return []  # `detail_template` shows the row

    def render_change_form(self, request: HttpRequest, context: Any, **options: Any) -> Any:
        row = options["obj"]
        context |= {"detail_template": self.detail_template, "title": str(row), "subtitle": None}
        context |= self.details(request, row)
        response: HttpResponse = super().render_change_form(request, context, **options)
        return response

    @admin.display(description="When")
    def when(self, row: Any) -> str:
        return f"{row.created_at.day} {row.created_at:%b, %H:%M:%S}"

    def has_retry_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        return request.user.has_perm("notifications.change_deliveryrecord")

    def has_resend_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        return request.user.has_perm("notifications.change_event")

    def queue_again(self, request: HttpRequest, deliveries: QuerySet[DeliveryRecord]) -> None:
        if count := dead_letters.retry(deliveries):
            messages.success(request, f"{count:,} queued to be tried again.")
        else:
            messages.warning(
                request,
                "Nothing was queued. Only a failed or dead message can be retried, and not once "
                "it has been cancelled or its secret fields have been erased.",
            )
