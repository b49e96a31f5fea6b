from typing import Any

from rest_framework import serializers

from alerts.api.instruments import amount, spelled
from competitions.models import Competition, Entry
from notifications.api.shapes import Shape


class _Competition(Shape):
    id = serializers.CharField()
    name = serializers.CharField()
    description = serializers.CharField()
    status = serializers.ChoiceField(Competition.Status.values)
    starts_at = serializers.DateTimeField()
    ends_at = serializers.DateTimeField()
    starting_cash = amount()
    ranked_at = serializers.DateTimeField(allow_null=True)


class ManagedCompetition(_Competition):
    required_attributes = serializers.DictField()
    rank_step = serializers.IntegerField()
    update_minutes = serializers.IntegerField()


class Standing(Shape):
    rank = serializers.IntegerField()
    nickname = serializers.CharField()
    value = amount()
    return_percent = amount()


class NamedStanding(Standing):
    recipient = serializers.CharField()


class PublicStanding(Standing):
    is_me = serializers.BooleanField()


class OwnStanding(Standing):
    portfolio_id = serializers.CharField()


class OfferedCompetition(_Competition):
    entry = OwnStanding(allow_null=True)


def present(competition: Competition) -> dict[str, Any]:
    shown = ("name", "description", "status", "starts_at", "ends_at", "ranked_at")
    return {
        "id": str(competition.pk),
        **{name: getattr(competition, name) for name in shown},
        "starting_cash": spelled(competition.starting_cash),
    }


def present_standing(competition: Competition, entry: Entry) -> dict[str, Any]:
    return {
        "rank": entry.rank,
        "nickname": str(entry),
        "value": spelled(entry.value),
        "return_percent": spelled(competition.return_on(entry.value)),
    }
