from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.urls import path
from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from notifications.api.base import Endpoint
from notifications.api.broadcast_shapes import (
    BroadcastChanges,
    BroadcastShape,
    BroadcastSummary,
    BroadcastTest,
    ForecastShape,
    NewBroadcast,
    TestEvents,
)
from notifications.api.deliveries import Retried
from notifications.api.events import Stopped
from notifications.api.inputs import Input
from notifications.api.shapes import page_of
from notifications.features import outcomes
from notifications.features.authoring import previews, texts
from notifications.features.authoring.texts import Slot
from notifications.features.broadcasts import drafts, sending
from notifications.features.broadcasts.forecast import forecast
from notifications.infra.errors import Refused
from notifications.models import Scope
from notifications.models.broadcast import Broadcast
from notifications.models.fields import language_tag
from notifications.notification_types.general import UPDATES
from notifications.pipeline import contacts


def _summary(broadcast: Broadcast, state: str) -> dict[str, Any]:
    return {
        "id": str(broadcast.pk),
        "name": broadcast.name,
        "state": state,
        "category": broadcast.category.key,
        "channels": broadcast.channels,
        "event": broadcast.event_id,
        "send_at": broadcast.send_at,
        "local_time": broadcast.local_time or None,
        "created_at": broadcast.created_at,
    }


def _present(broadcast: Broadcast, status: int = 200) -> Response:
    counts = outcomes.counts(broadcast.event) if broadcast.event else {}
    audience = {
        "kind": broadcast.audience,
        "topic": broadcast.topic and broadcast.topic.key,
        "languages": broadcast.languages,
        "attributes": broadcast.attributes,
        "listed": len(broadcast.recipient_ids),
    }
    details = {
        "texts": broadcast.texts,
        "audience": {name: value for name, value in audience.items() if value},
        "counts": {name: counts[name] for name in broadcast.channels if name in counts},
    }
    return Response(_summary(broadcast, sending.state(broadcast)) | details, status=status)


def _store(broadcast: Broadcast, values: dict[str, Any]) -> None:
    tenant = broadcast.tenant
    if key := values.pop("category", None):
        if not (category := drafts.categories(tenant).filter(key=key).first()):
            raise Refused(
                "category", f"There is none with the key '{key}' that people can turn off."
            )
        broadcast.category = category
    if chosen := values.pop("audience", None):
        broadcast.audience = chosen["kind"]
        broadcast.topic = tenant.topics.filter(key=chosen.get("topic")).first()
        if chosen.get("topic") and not broadcast.topic:
            raise Refused("audience.topic", f"There is no topic with the key '{chosen['topic']}'.")
        broadcast.languages = [language_tag(tag) for tag in chosen.get("languages", ())]
        broadcast.attributes = chosen.get("attributes", {})
        named = chosen.get("recipients", ())
        broadcast.recipient_ids = contacts.find(named, tenant, "audience.recipients")
    given = values.pop("texts", None)
    for name, value in values.items():
        setattr(broadcast, name, value)
    if given is not None:
        written = {}
        for text in sorted(given, key=lambda each: "channel" in each):  # a channel's own goes last
            for channel in [text["channel"]] if "channel" in text else broadcast.channels:
                written[Slot.read({**text, "channel": channel})] = texts.read(channel, text)
        drafts.write(broadcast, written)
    drafts.save(broadcast)


class BroadcastEndpoint(Endpoint):
    scopes = dict.fromkeys(("GET", "POST", "PATCH", "DELETE"), Scope.BROADCAST)

    def broadcast(self, broadcast_id: int) -> Broadcast:
        return self.find(self.caller.tenant.broadcasts.all(), pk=broadcast_id)

    def to_act_on(self, broadcast_id: int) -> Broadcast:
        Input.parse(self.body)  # a time or a list that was meant to narrow it must not be ignored
        return self.broadcast(broadcast_id)


class Broadcasts(BroadcastEndpoint):
    @extend_schema(summary="List broadcasts", responses=page_of(BroadcastSummary))
    def get(self, request: Request) -> Response:
        rows = self.caller.tenant.broadcasts.select_related("category", "event")
        page = self.page(rows.defer("texts", "recipient_ids"), lambda each: each)
        states = sending.states(found := page.data["results"])
        return Response({**page.data, "results": [_summary(b, states[b.pk]) for b in found]})

    @extend_schema(
        summary="Write a draft",
        request=NewBroadcast,
        responses={201: BroadcastShape},
        examples=[
            OpenApiExample(
                "To everyone",
                {
                    "name": "Dark mode",
                    "audience": {"kind": "everyone"},
                    "texts": [{"title": "Dark mode is here", "body": "Turn it on in settings."}],
                },
                request_only=True,
            )
        ],
    )
    def post(self, request: Request) -> Response:
        broadcast = Broadcast(tenant=self.caller.tenant)
        defaults = {"category": UPDATES.key, "channels": list(drafts.DEFAULT_CHANNELS)}
        _store(broadcast, defaults | NewBroadcast.parse(self.body))
        return _present(broadcast, 201)


class OneBroadcast(BroadcastEndpoint):
    @extend_schema(summary="Get a broadcast and its progress", responses=BroadcastShape)
    def get(self, request: Request, broadcast_id: int) -> Response:
        return _present(self.broadcast(broadcast_id))

    @extend_schema(summary="Change a draft", request=BroadcastChanges, responses=BroadcastShape)
    def patch(self, request: Request, broadcast_id: int) -> Response:
        broadcast = self.broadcast(broadcast_id)
        cleared = {"send_at": None} if "send_at" in self.body else {}
        _store(broadcast, cleared | BroadcastChanges.parse(self.body))
        return _present(broadcast)

    @extend_schema(summary="Delete a draft", responses={204: None})
    def delete(self, request: Request, broadcast_id: int) -> Response:
        if not Broadcast.objects.filter(pk=self.broadcast(broadcast_id).pk, event=None).delete()[0]:
            raise Refused("state", "It has been sent, and stays as a record. Cancel it instead.")
        return Response(status=204)


class Forecast(BroadcastEndpoint):
    @extend_schema(summary="See who would get a draft", responses=ForecastShape)
    def get(self, request: Request, broadcast_id: int) -> Response:
        result = forecast(self.broadcast(broadcast_id))
        return Response(
            {**vars(result), "channels": {c: vars(t) for c, t in result.channels.items()}}
        )


class Test(BroadcastEndpoint):
    @extend_schema(
        summary="Send each text to one person", request=BroadcastTest, responses={202: TestEvents}
    )
    @transaction.atomic
    def post(self, request: Request, broadcast_id: int) -> Response:
        broadcast, to = self.broadcast(broadcast_id), BroadcastTest.parse(self.body)["to"]
        brief = drafts.brief(broadcast.tenant)
        events = [
            previews.send_test(brief, slot, text, None, to).pk
            for slot, text in drafts.texts_of(broadcast).items()
            if slot.channel in broadcast.channels
        ]
        return Response({"events": events}, status=202)


class Send(BroadcastEndpoint):
    @extend_schema(
        summary="Send a draft, once",
        request=None,
        responses={202: BroadcastShape, 200: BroadcastShape},
    )
    def post(self, request: Request, broadcast_id: int) -> Response:
        broadcast = self.to_act_on(broadcast_id)
        status = 202 if sending.send(broadcast) else 200
        return _present(broadcast, status)


class Pause(BroadcastEndpoint):
    @extend_schema(summary="Pause a broadcast", request=None, responses=BroadcastShape)
    def post(self, request: Request, broadcast_id: int) -> Response:
        sending.pause(broadcast := self.to_act_on(broadcast_id))
        return _present(broadcast)


class Resume(BroadcastEndpoint):
    @extend_schema(summary="Resume a broadcast", request=None, responses=BroadcastShape)
    def post(self, request: Request, broadcast_id: int) -> Response:
        sending.resume(broadcast := self.to_act_on(broadcast_id))
        return _present(broadcast)


class Cancel(BroadcastEndpoint):
    @extend_schema(summary="Cancel a broadcast", request=None, responses=Stopped)
    def post(self, request: Request, broadcast_id: int) -> Response:
        return Response(asdict(sending.cancel(self.to_act_on(broadcast_id))))


class Retry(BroadcastEndpoint):
    @extend_schema(summary="Retry only the failures", request=None, responses={202: Retried})
    def post(self, request: Request, broadcast_id: int) -> Response:
        return Response({"retried": sending.retry(self.to_act_on(broadcast_id))}, status=202)


urlpatterns = [
    path("broadcasts", Broadcasts.as_view()),
    path("broadcasts/<int:broadcast_id>", OneBroadcast.as_view()),
    *(
        path(f"broadcasts/<int:broadcast_id>/{view.__name__.lower()}", view.as_view())
        for view in (Forecast, Test, Send, Pause, Resume, Cancel, Retry)
    ),
]
