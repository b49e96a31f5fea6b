"""Slack, Teams and webhook URLs: a team's at the top level, and a person's under their id."""

from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from notifications.api.base import Endpoint, RecipientEndpoint
from notifications.api.inputs import BulkList, Input
from notifications.api.shapes import Shape, page_of
from notifications.features import destinations, probes, vapid
from notifications.models import Destination, Recipient, Scope
from notifications.models.destination import CHANNELS, ROTATION_GRACE
from notifications.transports.base import Verdict


class DestinationChange(Input):
    name = serializers.CharField(max_length=200, required=False)
    url = serializers.CharField(required=False)
    is_active = serializers.BooleanField(required=False)


class NewDestination(DestinationChange):
    channel = serializers.ChoiceField([channel.value for channel in CHANNELS])
    url = serializers.CharField(help_text="Kept encrypted, and never shown again.")


class TeamDestinationChange(DestinationChange):
    types = BulkList(child=serializers.CharField(), required=False, help_text="Their keys.")


class NewTeamDestination(NewDestination):
    types = BulkList(child=serializers.CharField(), required=False, help_text="Their keys.")


class Rotation(Input):
    grace = serializers.IntegerField(
        min_value=0,
        max_value=30 * 86_400,
        default=int(ROTATION_GRACE.total_seconds()),
        help_text="Seconds for which earlier secrets go on signing too.",
    )


class DestinationShape(Shape):
    id = serializers.CharField()
    channel = serializers.CharField()
    name = serializers.CharField()
    host = serializers.CharField()
    types = serializers.ListField(child=serializers.CharField())
    is_active = serializers.BooleanField()
    created_at = serializers.DateTimeField()
    secret = serializers.CharField(required=False, help_text="A new webhook's. Shown only once.")


class SigningSecret(Shape):
    secret = serializers.CharField()


class DestinationTest(Shape):
    accepted = serializers.BooleanField()
    detail = serializers.CharField(allow_blank=True)


class VapidKeyShape(Shape):
    public_key = serializers.CharField(help_text="The `applicationServerKey`, in base64url.")


def present(destination: Destination) -> dict[str, Any]:
    shown = ("channel", "name", "host", "is_active", "created_at")
    return {
        "id": str(destination.pk),
        **{name: getattr(destination, name) for name in shown},
        "types": sorted(type_.key for type_ in destination.types.all()),
    }


class OfTeams(Endpoint):
    scopes = dict.fromkeys(("GET", "POST", "PATCH", "DELETE"), Scope.MANAGE_DESTINATIONS)

    @property
    def owner(self) -> Recipient | None:
        return self.recipient if isinstance(self, RecipientEndpoint) else None

    def rows(self) -> QuerySet[Destination]:
        return self.caller.tenant.destinations.filter(recipient=self.owner)

    def destination(self) -> Destination:
        return self.find(self.rows(), pk=self.kwargs["destination_id"])


class Destinations(OfTeams):
    @extend_schema(responses=page_of(DestinationShape))
    def get(self, request: Request, **path: Any) -> Response:
        return self.page(self.rows().prefetch_related("types"), present)

    @extend_schema(request=NewTeamDestination, responses={201: DestinationShape})
    def post(self, request: Request, **path: Any) -> Response:
        values = (NewDestination if self.owner else NewTeamDestination).parse(self.body)
        url, types = values.pop("url"), values.pop("types", None)
        destination = Destination(tenant=self.caller.tenant, recipient=self.owner, **values)
        secret = destinations.save(destination, url, types)
        return Response(present(destination) | ({"secret": secret} if secret else {}), status=201)


class OneDestination(OfTeams):
    @extend_schema(responses=DestinationShape)
    def get(self, request: Request, **path: Any) -> Response:
        return Response(present(self.destination()))

    @extend_schema(request=TeamDestinationChange, responses=DestinationShape)
    def patch(self, request: Request, **path: Any) -> Response:
        destination = self.destination()
        values = (DestinationChange if self.owner else TeamDestinationChange).parse(self.body)
        destination.name = values.get("name", destination.name)
        destination.is_active = values.get("is_active", destination.is_active)
        destinations.save(destination, values.get("url", ""), values.get("types"))
        return Response(present(destination))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, **path: Any) -> Response:
        self.destination().delete()
        return Response(status=204)


class RotateSecret(OfTeams):
    @extend_schema(request=Rotation, responses=SigningSecret)
    def post(self, request: Request, **path: Any) -> Response:
        destination, grace = self.destination(), Rotation.parse(self.body)["grace"]
        return Response({"secret": destinations.rotate_secret(destination, timedelta(0, grace))})


class TestDestination(OfTeams):
    @extend_schema(request=None, responses=DestinationTest)
    def post(self, request: Request, **path: Any) -> Response:
        """Posts one test message now, and says how the endpoint answered."""
        Input.parse(self.body)
        result = probes.of_destination(self.destination())
        return Response({"accepted": result.verdict is Verdict.SENT, "detail": result.detail})


@extend_schema_view(post=extend_schema(request=NewDestination))
class OwnDestinations(RecipientEndpoint, Destinations):
    pass


@extend_schema_view(patch=extend_schema(request=DestinationChange))
class OwnDestination(RecipientEndpoint, OneDestination):
    pass


class RotateOwnSecret(RecipientEndpoint, RotateSecret):
    pass


class VapidKey(Endpoint):
    scopes = {"GET": Scope.MANAGE_RECIPIENTS}
    for_clients = ("GET",)

    @extend_schema(responses=VapidKeyShape)
    def get(self, request: Request) -> Response:
        """The key that a browser subscribes to Web Push with."""
        return Response({"public_key": vapid.public_key(self.caller.tenant)})


_OWN = "recipients/<str:recipient_id>/destinations"
urlpatterns = [
    path("destinations", Destinations.as_view()),
    path("destinations/<int:destination_id>", OneDestination.as_view()),
    path("destinations/<int:destination_id>/rotate-secret", RotateSecret.as_view()),
    path("destinations/<int:destination_id>/test", TestDestination.as_view()),
    path(_OWN, OwnDestinations.as_view()),
    path(f"{_OWN}/<int:destination_id>", OwnDestination.as_view()),
    path(f"{_OWN}/<int:destination_id>/rotate-secret", RotateOwnSecret.as_view()),
    path("push/vapid-key", VapidKey.as_view()),
]
