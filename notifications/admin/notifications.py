"""One event for one recipient: the page that answers "why didn't they get it?"."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse

from notifications.admin import events, verdicts
from notifications.admin.base import url_of
from notifications.admin.dialogs import dialog, leave
from notifications.admin.log import LogAdmin, have_few_rows
from notifications.features import outcomes, previews
from notifications.models import Channel, Event, Notification

LISTED = (Channel.IN_APP, Channel.EMAIL, Channel.PUSH, Channel.SMS)


def _column(channel: Channel) -> Callable[[Notification], str]:
    @admin.display(description=channel.label)
    def column(notification: Notification) -> str:
        return verdicts.cell(outcomes.by_channel(notification).get(channel))

    column.__name__ = channel.value
    return column


@admin.register(Notification)
class NotificationAdmin(LogAdmin):
    menu_icon = "inbox"
    tenant_path = "event__tenant"
    detail_template = "admin/notification.html"
    list_display = ["when", "recipient", "type", *map(_column, LISTED)]
    list_display_links = ["when", "type"]
    list_select_related: list[str] = []
    list_filter = ["event__type", "created_at"]
    actions_detail = ["resend"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Notification]:
        # Joins would tempt the database to start from the events, and then sort all their rows.
        rows = super().get_queryset(request)
        return rows.prefetch_related("recipient", "event__type", outcomes.DELIVERIES)

    def owned_by(self, tenant_ids: list[int]) -> Q:
        if have_few_rows(tenant_ids):
            return super().owned_by(tenant_ids)
        return Q(Exists(Event.objects.filter(pk=OuterRef("event"), tenant__in=tenant_ids)))

    def type(self, notification: Notification) -> str:
        return notification.event.type.name

    def details(self, request: HttpRequest, notification: Notification) -> dict[str, Any]:
        contents = previews.of_notification(notification)
        used, unused = [], []
        for verdict in verdicts.of_notification(notification):
            if verdict.channel in notification.event.templates:
                used.append((verdict, contents.get(verdict.channel)))
            else:
                unused.append(verdict)
        return {"used": used, "unused": unused, "may_retry": self.has_retry_permission(request)}

    @dialog(
        *("Resend", "replay", "resend", "Send this again, to this recipient?"),
        "It goes to the addresses that they have now. Preferences apply as usual.",
    )
    def resend(self, request: HttpRequest, form: Any, object_id: str) -> HttpResponse:
        notification = self.row_or_404(request, object_id)
        again = events.resend(request, notification.event, notification.recipient, None)
        return leave(request, url_of(notification if again == notification.event else again))
