"""Webhooks, signed as Standard Webhooks describes."""

from typing import Any

import orjson
from django.utils import timezone
from standardwebhooks.webhooks import Webhook

from notifications.infra import http
from notifications.models import Channel
from notifications.rendering import Content
from notifications.transports.base import Outgoing, Result, Verdict
from notifications.transports.connection import HttpConnection, Request, by_status
from notifications.transports.destinations import DestinationTransport


class WebhookConnection(HttpConnection):
    label = "Webhook"
    posts_to_address = True

    def request(self, message: Outgoing) -> Request:
        destination = message.address.destination
        assert destination
        now, id_ = timezone.now(), f"msg_{message.reference}"
        data = {
            "event_id": message.event_id,
            "recipient": message.recipient_id or None,
            **_texts(message.content),
            # A recipient's own endpoint gets no more than their app would.
            "data": dict(message.data if destination.recipient_id else message.event_data),
        }
        timestamp = message.created_at or now
        body = orjson.dumps({"type": message.type_key, "timestamp": timestamp, "data": data})
        signatures = (Webhook(key).sign(id_, now, body) for key in destination.signing_secrets)
        headers = {
            "webhook-id": id_,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(signatures),
        }
        return Request(destination.url, body, http.JSON | headers)

    def result(self, reply: http.Reply) -> Result:
        if 200 <= reply.status < 300:
            return Result(Verdict.SENT)
        result = by_status(reply, reply.text)
        return result._replace(verdict=Verdict.DEAD_ADDRESS) if reply.status == 410 else result


class WebhookTransport(DestinationTransport):
    channel = Channel.WEBHOOK
    connectors = {"webhook": WebhookConnection}
    editor_fields = ("title", "body", "action_url")
    preview_template = "admin/previews/webhook.html"

    def preview(self, content: Content) -> dict[str, Any]:
        return {"texts": orjson.dumps(_texts(content), option=orjson.OPT_INDENT_2).decode()}


def _texts(content: Content) -> dict[str, str | None]:
    return {"title": content.title, "body": content.body, "url": content.action_url or None}
