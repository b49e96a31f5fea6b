"""Events: what each came to, and cancelling, retracting and resending them."""

import json
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.text import Truncator
from unfold.forms import BaseDialogForm
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget as Checkboxes
from unfold.widgets import UnfoldAdminTextareaWidget

from notifications import dispatcher
from notifications.admin import verdicts
from notifications.admin.base import badge, url_of
from notifications.admin.dialogs import dialog, leave
from notifications.admin.log import LogAdmin
from notifications.features import outcomes
from notifications.infra.errors import Refused
from notifications.models import Channel, Event, Notification

RECIPIENTS_SHOWN = 25


class ResendForm(BaseDialogForm):  # type: ignore[misc]
    to = forms.CharField(
        label="Only to",
        required=False,
        widget=UnfoldAdminTextareaWidget(attrs={"rows": 2}),
        help_text="Recipients' ids, one to a line. Blank for everyone it was for.",
    )
    channels = forms.MultipleChoiceField(
        label="Only on", choices=Channel.choices, required=False, widget=Checkboxes
    )


def resend(
    request: HttpRequest, event: Event, to: dispatcher.Some | None, channels: list[str] | None
) -> Event:
    """Returns the new event, or else the old one, having said why."""
    try:
        again = dispatcher.resend(event, to, channels).event
    except Refused as refusal:
        messages.error(request, f"Not resent. {refusal.problem}")
        return event
    messages.success(request, "Resent, as this new event.")
    return again


@admin.register(Event)
class EventAdmin(LogAdmin):
    menu_icon = "bolt"
    event_path = "id"
    detail_template = "admin/event.html"
    list_display = ["when", "kind", "about", "recipient_count", "state", "tenant"]
    list_display_links = ["when", "kind"]
    list_select_related = ["type", "tenant"]
    list_filter = ["type", "priority", "created_at"]
    actions_detail = ["resend", "cancel", "retract"]

    def of_recipients(self, ids: list[int]) -> Q:
        return Q(id__in=Notification.objects.filter(recipient__in=ids).values("event"))

    @admin.display(description="Type")
    def kind(self, event: Event) -> str:
        return event.type.name

    def about(self, event: Event) -> str:
        title = next((text[0] for text in event.inbox_texts.values()), None)
        values = (value for value in event.data.values() if isinstance(value, str | int | float))
        return Truncator(title or " · ".join(map(str, values)) or "-").chars(70)

    def state(self, event: Event) -> str:
        # Whether it is done would take a look at all of its deliveries.
        if event.retracted_at or event.cancelled_at:
            return badge("retracted" if event.retracted_at else "cancelled")
        if event.is_paused:
            return badge("paused", "paused")
        if event.send_at > timezone.now():
            return badge("scheduled", "scheduled")
        return badge("test") if event.is_test else badge("accepted", "done")

    def details(self, request: HttpRequest, event: Event) -> dict[str, Any]:
        counts = outcomes.counts(event)
        used = [channel for channel in Channel if channel in event.templates]
        first = event.notifications.select_related("recipient").order_by("id")[:RECIPIENTS_SHOWN]
        by_recipient = {
            n: outcomes.by_channel(n) for n in first.prefetch_related(outcomes.DELIVERIES)
        }
        posts = event.deliveries.filter(recipient=None).select_related("merged_into")
        return {
            "progress": outcomes.progress(event),
            "is_silenced": verdicts.is_silenced(event),
            "stuck": event.chunks.filter(failures__gt=0).first(),
            "counts": {channel.label: counts[channel] for channel in used},
            "recipients": [
                (each, [verdicts.cell(found.get(channel)) for channel in used])
                for each, found in by_recipient.items()
            ],
            "posts": [(post, verdicts.of_delivery(post)) for post in posts],
            "data": event.data and json.dumps(event.data, indent=2, ensure_ascii=False),
        }

    @dialog(
        *("Resend", "replay", "resend", "Send this again?"),
        "Preferences apply as usual, and an inbox keeps one item.",
        ResendForm,
    )
    def resend(self, request: HttpRequest, form: ResendForm, object_id: str) -> HttpResponse:
        event = self.row_or_404(request, object_id)
        to = [line.strip() for line in form.cleaned_data["to"].splitlines() if line.strip()]
        again = resend(request, event, to or None, form.cleaned_data["channels"] or None)
        return leave(request, url_of(again))

    @dialog(
        *("Stop sending", "block", "cancel", "Cancel this event?"),
        "What has not gone yet is stopped, nudges included. What is in an inbox stays.",
    )
    def cancel(self, request: HttpRequest, form: Any, object_id: str) -> HttpResponse:
        event = self.row_or_404(request, object_id)
        messages.success(request, f"Cancelled. {_told(dispatcher.cancel(event))}")
        return leave(request, url_of(event))

    @dialog(
        *("Retract", "undo", "retract", "Retract this event?"),
        "It is cancelled, and taken out of every inbox. Email and push that have gone stay gone.",
    )
    def retract(self, request: HttpRequest, form: Any, object_id: str) -> HttpResponse:
        event = self.row_or_404(request, object_id)
        stopped, removed = dispatcher.retract(event)
        messages.success(request, f"Retracted. Inboxes that held it: {removed:,}. {_told(stopped)}")
        return leave(request, url_of(event))

    def has_cancel_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        event = self.get_object(request, object_id)
        return self.has_resend_permission(request) and event is not None and not event.cancelled_at

    def has_retract_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        event = self.get_object(request, object_id)
        return self.has_resend_permission(request) and event is not None and not event.retracted_at


def _told(stopped: dispatcher.Stopped) -> str:
    numbers = {
        "Recipients not yet reached": stopped.recipients,
        "Waiting messages stopped": stopped.deliveries,
        "Nudges stopped": stopped.nudges,
        "Already with a worker, and may still arrive": stopped.in_flight,
    }
    told = " ".join(f"{what}: {number:,}." for what, number in numbers.items() if number)
    return told or "Nothing was waiting to be sent."
