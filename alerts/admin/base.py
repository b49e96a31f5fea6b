"""What the admin pages of the three market apps share."""

from decimal import Decimal
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from alerts.api.instruments import spelled
from notifications.admin.base import ConsoleAdmin, badge
from notifications.infra.errors import Refused


def dollars(value: Decimal | None) -> str | None:
    return None if value is None else f"${Decimal(str(spelled(value))):,}"


def signed_percent(value: Decimal | None) -> str | None:
    if value is None:
        return None
    return badge(f"{value:+.2f}%", "done" if value > 0 else "failed" if value else "")


class ShowsRefusals(ConsoleAdmin):
    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            response: HttpResponse = super().changeform_view(request, *args, **kwargs)
        except Refused as refusal:
            messages.error(request, refusal.problem)
            return redirect(request.get_full_path())
        return response
