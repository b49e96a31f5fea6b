from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from learning import activities, protection, streaks
from learning.days import day_of, end_of, monday_of
from learning.models import Activity, ProtectionItem
from notifications.api.base import Endpoint, RecipientEndpoint
from notifications.api.inputs import BulkList, Input, Moment
from notifications.api.shapes import Shape, page_of
from notifications.infra.errors import Refused
from notifications.models import Scope

MOST_XP = 1_000_000


class NewActivity(Input):
    recipient = serializers.CharField(max_length=255)
    id = serializers.CharField(max_length=255, help_text="Yours. A repeat is counted once.")
    kind = serializers.ChoiceField(Activity.Kind.values)
    xp = serializers.IntegerField(min_value=0, max_value=MOST_XP, default=0)
    finished_at = Moment(required=False, allow_null=True, help_text="Now, unless given.")


class NewActivities(Input):
    activities = BulkList(child=NewActivity())


class NewGrant(Input):
    id = serializers.CharField(max_length=255, help_text="Yours. A repeat grants nothing more.")
    count = serializers.IntegerField(min_value=1, max_value=protection.MOST_IN_A_GRANT, default=1)


class LearningActivity(Shape):
    id = serializers.CharField()
    kind = serializers.ChoiceField(Activity.Kind.values)
    xp = serializers.IntegerField()
    finished_at = serializers.DateTimeField()
    day = serializers.DateField()


class RecordedActivity(LearningActivity):
    recipient = serializers.CharField()
    duplicate = serializers.BooleanField()
    streak = serializers.IntegerField()


class RecordedActivities(Shape):
    results = RecordedActivity(many=True)


class LearningTotals(Shape):
    xp = serializers.IntegerField()
    lessons = serializers.IntegerField()
    quests = serializers.IntegerField()


class LearningProgress(Shape):
    streak = serializers.IntegerField()
    longest_streak = serializers.IntegerField()
    today = serializers.DateField()
    day_ends_at = serializers.DateTimeField()
    quest_finished_today = serializers.BooleanField()
    protection_items = serializers.IntegerField()
    this_week = LearningTotals()


class Protection(Shape):
    id = serializers.CharField()
    grant = serializers.CharField(allow_null=True)
    granted_at = serializers.DateTimeField()
    used_on = serializers.DateField(allow_null=True)


class Granted(Shape):
    duplicate = serializers.BooleanField()
    protection_items = serializers.IntegerField()


def present_activity(activity: Activity) -> dict[str, Any]:
    shown = ("kind", "xp", "finished_at", "day")
    return {"id": activity.external_id, **{name: getattr(activity, name) for name in shown}}


def present_item(item: ProtectionItem) -> dict[str, Any]:
    return {
        "id": str(item.pk),
        "grant": item.grant_id or None,
        "granted_at": item.granted_at,
        "used_on": item.used_on,
    }


class Recording(Endpoint):
    """For services only: a client that could record its own quests could forge a streak."""

    scopes = {"POST": Scope.MANAGE_RECIPIENTS}

    def record(self, by_place: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
        ids = {values["recipient"] for values in by_place.values()}
        named = self.caller.tenant.recipients.filter(external_id__among=ids).defer("attributes")
        known = {recipient.external_id: recipient for recipient in named}
        batch = []
        for place, values in by_place.items():
            if (id_ := values.pop("recipient")) not in known:
                raise Refused(f"{place}recipient", f"There is no recipient with the id '{id_}'.")
            batch.append(activities.Finished(known[id_], **values, place=place))
        return [
            {
                **present_activity(recorded.activity),
                "recipient": finished.recipient.external_id,
                "duplicate": recorded.duplicate,
                "streak": recorded.streak,
            }
            for finished, recorded in zip(batch, activities.record(batch), strict=True)
        ]


class RecordOne(Recording):
    @extend_schema(
        summary="Record a finished quest or lesson",
        request=NewActivity,
        responses={200: RecordedActivity, 201: RecordedActivity},
    )
    def post(self, request: Request) -> Response:
        [result] = self.record({"": NewActivity.parse(self.body)})
        return Response(result, status=200 if result["duplicate"] else 201)


class RecordMany(Recording):
    @extend_schema(
        summary="Record many quests and lessons, all or none",
        request=NewActivities,
        responses=RecordedActivities,
    )
    def post(self, request: Request) -> Response:
        given = NewActivities.parse(self.body)["activities"]
        by_place = {f"activities[{index}].": values for index, values in enumerate(given)}
        return Response({"results": self.record(by_place)})


class Progress(RecipientEndpoint):
    @extend_schema(summary="Get a learner's streak", responses=LearningProgress)
    def get(self, request: Request, recipient_id: str) -> Response:
        learner, items = streaks.standing(self.recipient, now := timezone.now())
        today = day_of(now, learner.timezone)
        week = self.recipient.learning_activities.filter(day__gte=monday_of(today))
        return Response(
            {
                "streak": learner.streak,
                "longest_streak": learner.longest_streak,
                "today": today,
                "day_ends_at": end_of(today, learner.timezone),
                "quest_finished_today": bool(
                    learner.last_quest_on and learner.last_quest_on >= today
                ),
                "protection_items": items,
                "this_week": activities.totals(week)[self.recipient.pk]._asdict(),
            }
        )


class Activities(RecipientEndpoint):
    @extend_schema(
        summary="List a learner's quests and lessons", responses=page_of(LearningActivity)
    )
    def get(self, request: Request, recipient_id: str) -> Response:
        return self.page(self.recipient.learning_activities.all(), present_activity)


class ProtectionItems(RecipientEndpoint):
    for_clients = ("GET",)

    @extend_schema(summary="List protection items", responses=page_of(Protection))
    def get(self, request: Request, recipient_id: str) -> Response:
        return self.page(self.recipient.protection_items.all(), present_item)

    @extend_schema(
        summary="Grant protection items",
        request=NewGrant,
        responses={200: Granted, 201: Granted},
    )
    def post(self, request: Request, recipient_id: str) -> Response:
        grant = NewGrant.parse(self.body)
        granted = protection.grant([self.recipient], grant["count"], grant["id"])
        _, items = streaks.standing(self.recipient, timezone.now())
        answer = {"duplicate": not granted, "protection_items": items}
        return Response(answer, status=201 if granted else 200)
