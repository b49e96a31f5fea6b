"""Sending events, and taking them back."""

import base64
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import OpenApiExample, OpenApiParameter, extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from notifications import dispatcher
from notifications.api import event_outcomes
from notifications.api.event_outcomes import EventEndpoint
from notifications.api.inputs import BulkList, Input, Moment, optional_text
from notifications.api.problems import listed, refusals
from notifications.api.shapes import Shape
from notifications.features import outcomes
from notifications.infra.errors import Refused
from notifications.models import Scope


def _names(**options: Any) -> serializers.ListField:
    return serializers.ListField(
        child=serializers.CharField(), required=False, allow_null=True, allow_empty=False, **options
    )


class NewAttachment(Input):
    filename = serializers.CharField()
    content_type = serializers.CharField(default="application/octet-stream")
    content = serializers.CharField(help_text="In base64.")

    def validate(self, values: dict[str, Any]) -> dispatcher.Attachment:
        try:
            content = base64.b64decode("".join(values["content"].split()), validate=True)
        except ValueError:
            raise serializers.ValidationError({"content": "Is not base64."}) from None
        return dispatcher.Attachment(values["filename"], values["content_type"], content)


class NewEvent(Input):
    """The shape of the request. The dispatcher checks what is in it."""

    type = serializers.CharField()
    to = serializers.ListField(
        required=False, allow_null=True, help_text="Ids, or objects with an id or an address."
    )
    topic = optional_text()
    data = serializers.DictField(required=False, allow_null=True)  # type: ignore[assignment]
    channels = _names()
    language = optional_text()
    entity = optional_text()
    send_at = Moment(required=False, allow_null=True)
    expires_at = Moment(required=False, allow_null=True)
    cancel_key = optional_text()
    replace_key = optional_text()
    attachments = NewAttachment(many=True, required=False, allow_null=True)


class KeyedEvent(NewEvent):
    idempotency_key = optional_text()


class NewEvents(Input):
    events = BulkList(help_text="Each is like a single event, and may have an `idempotency_key`.")


class Cancellation(Input):
    recipients = _names(help_text="Their ids. Everyone, when it is left out.")


class CancellationByKey(Cancellation):
    cancel_key = serializers.CharField()


class Resending(Cancellation):
    channels = _names()


class EventReceipt(Shape):
    id = serializers.UUIDField()
    status = serializers.ChoiceField(outcomes.PROGRESS)
    duplicate = serializers.BooleanField()


class EventResult(Shape):
    id = serializers.UUIDField(allow_null=True)
    status = serializers.ChoiceField([*outcomes.PROGRESS, "refused"])
    duplicate = serializers.BooleanField()
    errors = serializers.ListField(child=serializers.DictField(), required=False)  # type: ignore[assignment]


class EventResults(Shape):
    accepted = serializers.IntegerField()
    refused = serializers.IntegerField()
    results = EventResult(many=True, help_text="In the order of the request.")


class Stopped(Shape):
    recipients = serializers.IntegerField(help_text="Who had not been reached, and get nothing.")
    deliveries = serializers.IntegerField(help_text="That were waiting.")
    nudges = serializers.IntegerField()
    in_flight = serializers.IntegerField(help_text="That a worker already had. They may arrive.")


class Retracted(Stopped):
    removed = serializers.IntegerField(help_text="Inbox items.")


def _receipts(receipts: Sequence[dispatcher.Receipt]) -> list[dict[str, Any]]:
    repeated = [event for event, duplicate in receipts if duplicate]
    progress = outcomes.progress_of(repeated) if repeated else {}
    shown = []
    for event, duplicate in receipts:
        fresh = "scheduled" if event.send_at > event.created_at else "pending"
        status = progress[event.pk] if duplicate else fresh
        shown.append({"id": event.id, "status": status, "duplicate": duplicate})
    return shown


def _refusal(error: Refused | exceptions.ValidationError) -> dict[str, Any]:
    return {"id": None, "status": "refused", "duplicate": False, "errors": listed(refusals(error))}


class Sending(EventEndpoint):
    scopes = {"POST": Scope.SEND}

    def call(self, values: dict[str, Any]) -> dict[str, Any]:
        """What to pass to `dispatch`."""
        if not (values.get("to") or values.get("topic") or self.is_for_teams(values)):
            raise Refused(
                "to", "Must name someone, unless there is a `topic` or a team to post to."
            )
        return {
            "message": dispatcher.Payload(values.pop("type"), values.pop("data", {})),
            "tenant": self.caller.tenant,
            "update_recipients": self.caller.may(Scope.MANAGE_RECIPIENTS),
            **values,
        }

    def is_for_teams(self, values: dict[str, Any]) -> bool:
        teams = self.caller.tenant.destinations.filter(recipient=None)
        return teams.filter(types__key=values["type"]).exists()


class Events(Sending):
    @extend_schema(
        request=NewEvent,
        responses={202: EventReceipt, 200: EventReceipt},
        parameters=[OpenApiParameter("Idempotency-Key", location=OpenApiParameter.HEADER)],
        examples=[
            OpenApiExample(
                "A message",
                {
                    "type": "message",
                    "to": [{"id": "u1", "email": "ana@example.org"}],
                    "data": {"title": "Hello", "body": "It works"},
                },
                request_only=True,
            )
        ],
    )
    def post(self, request: Request) -> Response:
        """Accepts an event. A repeat gets 200 and the first event's id, and sends nothing."""
        key = request.META.get("HTTP_IDEMPOTENCY_KEY", "")
        receipt = dispatcher.dispatch(**self.call(NewEvent.parse(self.body)), idempotency_key=key)
        return Response(_receipts([receipt])[0], status=200 if receipt.duplicate else 202)


class ManyEvents(Sending):
    @extend_schema(request=NewEvents, responses={202: EventResults})
    def post(self, request: Request) -> Response:
        """Accepts or refuses each event on its own."""
        if "HTTP_IDEMPOTENCY_KEY" in request.META:
            raise Refused("idempotency_key", "Goes in each event here, not in a header.")
        results = self.results(NewEvents.parse(self.body)["events"])
        refused = sum(result["id"] is None for result in results)
        tally = {"accepted": len(results) - refused, "refused": refused}
        return Response({**tally, "results": results}, status=202)

    def results(self, items: list[Any]) -> list[dict[str, Any]]:
        calls, receipts, results = {}, {}, {}
        for index, item in enumerate(items):
            try:
                calls[index] = self.call(KeyedEvent.parse(item))
            except (Refused, exceptions.ValidationError) as error:
                results[index] = _refusal(error)
        for index, result in zip(calls, dispatcher.dispatch_each(calls.values()), strict=True):
            if isinstance(result, Refused):
                results[index] = _refusal(result)
            else:
                receipts[index] = result
        results.update(zip(receipts, _receipts(list(receipts.values())), strict=True))
        return [results[index] for index in range(len(items))]


class Cancel(Sending):
    @extend_schema(request=Cancellation, responses=Stopped)
    def post(self, request: Request, event_id: UUID) -> Response:
        """Stops what has not gone yet, and counts what it really stopped."""
        stopped = dispatcher.cancel(self.event(event_id), **Cancellation.parse(self.body))
        return Response(asdict(stopped))


class CancelByKey(Sending):
    @extend_schema(request=CancellationByKey, responses=Stopped)
    def post(self, request: Request) -> Response:
        """Cancels every event that was sent with this `cancel_key`."""
        values = CancellationByKey.parse(self.body)
        key, recipients = values["cancel_key"], values.get("recipients")
        return Response(asdict(dispatcher.cancel_by_key(self.caller.tenant, key, recipients)))


class Retract(Sending):
    @extend_schema(request=None, responses=Retracted)
    def post(self, request: Request, event_id: UUID) -> Response:
        """Cancels the event and takes it out of every inbox."""
        Input.parse(self.body)
        stopped, removed = dispatcher.retract(self.event(event_id))
        return Response({**asdict(stopped), "removed": removed})


class Resend(Sending):
    @extend_schema(request=Resending, responses={202: EventReceipt})
    def post(self, request: Request, event_id: UUID) -> Response:
        """Sends the same data again, as a new event. An inbox keeps one item."""
        receipt = dispatcher.resend(self.event(event_id), **Resending.parse(self.body))
        return Response(_receipts([receipt])[0], status=202)


urlpatterns = [
    path("events", Events.as_view()),
    path("events/bulk", ManyEvents.as_view()),
    path("events/cancel", CancelByKey.as_view()),
    path("events/<uuid:event_id>", event_outcomes.OneEvent.as_view()),
    path("events/<uuid:event_id>/notifications", event_outcomes.EventNotifications.as_view()),
    path("events/<uuid:event_id>/cancel", Cancel.as_view()),
    path("events/<uuid:event_id>/retract", Retract.as_view()),
    path("events/<uuid:event_id>/resend", Resend.as_view()),
]
