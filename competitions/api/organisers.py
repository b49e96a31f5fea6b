from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competitions import lifecycle
from competitions.api import paging, shapes
from competitions.api.shapes import ManagedCompetition, NamedStanding
from competitions.models import Competition
from notifications.api.base import Endpoint
from notifications.api.inputs import Input, Moment
from notifications.api.shapes import page_of
from notifications.models import Scope
from portfolios.api import starting_cash


class CompetitionChange(Input):
    name = serializers.CharField(max_length=200, required=False)
    description = serializers.CharField(max_length=2000, required=False, allow_blank=True)
    starts_at = Moment(required=False)
    ends_at = Moment(required=False)
    starting_cash = starting_cash()
    required_attributes = serializers.DictField(required=False)
    rank_step = serializers.IntegerField(required=False)
    update_minutes = serializers.IntegerField(required=False)


class NewCompetition(CompetitionChange):
    name = serializers.CharField(max_length=200)
    starts_at = Moment()
    ends_at = Moment()


def present(competition: Competition) -> dict[str, Any]:
    private = ("required_attributes", "rank_step", "update_minutes")
    return shapes.present(competition) | {name: getattr(competition, name) for name in private}


class _Organiser(Endpoint):
    scopes = dict.fromkeys(("GET", "POST", "PATCH", "DELETE"), Scope.MANAGE_COMPETITIONS)

    def competition(self) -> Competition:
        return self.find(self.caller.tenant.competitions.all(), pk=self.kwargs["competition_id"])


class Competitions(_Organiser):
    @extend_schema(responses=page_of(ManagedCompetition))
    def get(self, request: Request) -> Response:
        return self.page(self.caller.tenant.competitions.all(), present)

    @extend_schema(request=NewCompetition, responses={201: ManagedCompetition})
    def post(self, request: Request) -> Response:
        """Creates a draft, which nobody sees until it is published."""
        draft = Competition(tenant=self.caller.tenant)
        return Response(
            present(lifecycle.save(draft, **NewCompetition.parse(self.body))), status=201
        )


class OneCompetition(_Organiser):
    @extend_schema(responses=ManagedCompetition)
    def get(self, request: Request, competition_id: int) -> Response:
        return Response(present(self.competition()))

    @extend_schema(request=CompetitionChange, responses=ManagedCompetition)
    def patch(self, request: Request, competition_id: int) -> Response:
        changed = lifecycle.save(self.competition(), **CompetitionChange.parse(self.body))
        return Response(present(changed))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, competition_id: int) -> Response:
        """Its entries and their portfolios go too."""
        lifecycle.remove(self.competition())
        return Response(status=204)


class Step(_Organiser):
    step: Callable[[Competition], None] | None = None  # given in the URL table

    @extend_schema(request=None, responses=ManagedCompetition)
    def post(self, request: Request, competition_id: int) -> Response:
        assert self.step
        Input.parse(self.body)
        self.step(competition := self.competition())
        return Response(present(competition))


class Leaderboard(_Organiser):
    @extend_schema(responses=page_of(NamedStanding))
    def get(self, request: Request, competition_id: int) -> Response:
        return paging.leaderboard(
            self, self.competition(), lambda entry: {"recipient": entry.recipient.external_id}
        )
