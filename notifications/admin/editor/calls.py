"""What the editor's script asks of the server. Each call takes and gives a JSON object."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

import orjson
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import Http404, HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.urls import path
from django.views.decorators.http import require_POST

from notifications.admin.base import ConsoleAdmin
from notifications.admin.scope import tenants_of
from notifications.features import outcomes
from notifications.features.authoring import checks, previews, texts
from notifications.features.authoring.texts import Brief, Slot, Text
from notifications.infra.errors import Refused
from notifications.models import Notification, Status
from notifications.models.tenant import usable_by
from notifications.rendering import Content, RenderError, email
from notifications.transports import TRANSPORTS

Document = dict[str, Any]
MAY_TEST = ("notifications.change_template", "notifications.change_broadcast")


class EditorCalls(ConsoleAdmin):
    """Part of the types' admin."""

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(require_POST(self._call))
        name = "notifications_notificationtype_calls"
        return [path("<int:type_id>/editor/<slug:call>/", view, name=name), *super().get_urls()]

    def _call(self, request: HttpRequest, type_id: int, call: str) -> JsonResponse:
        calls: dict[str, Callable[[HttpRequest, Brief, Document], Document]] = {
            "preview": _preview,
            "markdown": _markdown,
            "test": self._test,
            "outcome": _outcome,
        }
        may_test = any(map(request.user.has_perm, MAY_TEST))
        if not (may_test or (call != "test" and self.has_view_permission(request))):
            raise PermissionDenied
        if call not in calls or not request.GET.get("tenant", "").isdecimal():
            raise Http404
        tenant = get_object_or_404(tenants_of(request), pk=request.GET["tenant"])
        type_ = get_object_or_404(self.model.objects.filter(usable_by(tenant.pk)), pk=type_id)
        brief = Brief(type_, tenant, request.GET.get("has_data") != "0")
        try:
            return JsonResponse(calls[call](request, brief, _object(orjson.loads(request.body))))
        except orjson.JSONDecodeError:
            raise BadRequest from None
        except Refused as refusal:
            return JsonResponse({"problems": [_shown(refusal.field, str(refusal))]})

    def _test(self, request: HttpRequest, brief: Brief, asked: Document) -> Document:
        slot, text = _text(asked)
        to = str(asked.get("to", "")).strip()
        named: Any = to
        if not brief.tenant.recipients.filter(external_id=to.replace("\0", "")).exists():
            named = {"email": to} if "@" in to else {"phone": to} if to[:1] == "+" else to
        event = previews.send_test(brief, slot, text, asked.get("data"), named, request.user)
        self.record(request, f"Sent a test ({slot})", [brief.type], brief.tenant)
        return {"event": str(event.pk)}


def preview_of(brief: Brief, channel: str, content: Content) -> str:
    context = {"content": content, "tenant": brief.tenant, "type": brief.type}
    if transport := TRANSPORTS.get(channel):
        return render_to_string(transport.preview_template, context | transport.preview(content))
    return render_to_string("admin/previews/in_app.html", context)


def _preview(request: HttpRequest, brief: Brief, asked: Document) -> Document:
    slot, text = _text(asked)
    if problems := checks.problems(brief, slot, text):
        return {"problems": [_shown(p.field, str(p), p.line, p.new_field) for p in problems]}
    data = previews.prepared(brief, asked.get("data"))
    reader = previews.reader(_object(asked.get("recipient", {})))
    try:
        content = previews.render(brief, slot, text, data, reader)
    except RenderError as error:
        return {"problems": [_shown("", f"With this sample data: {error}.")]}
    return {"problems": [], "html": preview_of(brief, slot.channel, content)}


def _markdown(request: HttpRequest, brief: Brief, asked: Document) -> Document:
    return {"html": email.markdown.render(texts.read("email", asked)["body"])}


def _outcome(request: HttpRequest, brief: Brief, asked: Document) -> Document:
    """What has become of a test, in words."""
    try:
        event_id = UUID(str(asked.get("event")))
    except ValueError:
        raise BadRequest from None
    tests = Notification.objects.filter(event__tenant=brief.tenant, event__is_test=True)
    if (notification := tests.filter(event=event_id).first()) is None:
        return {"status": Status.PENDING, "detail": ""}
    outcome = outcomes.by_channel(notification)[next(iter(notification.event.templates))]
    return {"status": outcome.status, "detail": outcome.explanation}


def _text(asked: Document) -> tuple[Slot, Text]:
    slot = Slot.read(asked)
    return slot, texts.read(slot.channel, _object(asked.get("text")))


def _object(value: Any) -> Document:
    if not isinstance(value, dict):
        raise BadRequest
    return value


def _shown(field: str, message: str, line: int | None = None, new_field: str = "") -> Document:
    return {"field": field, "message": message, "line": line, "newField": new_field}
