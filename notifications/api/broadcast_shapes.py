"""What the broadcast endpoints take and give."""

from datetime import datetime
from typing import Any

from rest_framework import serializers

from notifications.api.event_outcomes import counts_field
from notifications.api.inputs import Input, Moment, optional_text
from notifications.api.shapes import Shape
from notifications.features.broadcasts import sending
from notifications.models import Channel
from notifications.models.broadcast import Broadcast
from notifications.models.fields import validate_language

Audience = Broadcast.Audience


class BroadcastText(Input):
    channel = serializers.ChoiceField(
        Channel.choices,
        required=False,
        help_text="Left out, it serves every channel without its own.",
    )
    language = serializers.CharField(default="en")
    title = optional_text()
    body = optional_text()
    format = optional_text()
    layout = optional_text()
    action_label = optional_text()
    action_url = optional_text()
    image_url = optional_text()
    android_channel = optional_text()


class BroadcastAudience(Input):
    kind = serializers.ChoiceField(Audience.choices)
    topic = optional_text()
    languages = serializers.ListField(
        child=serializers.CharField(validators=[validate_language]), required=False
    )
    attributes = serializers.DictField(child=serializers.CharField(), required=False)
    recipients = serializers.ListField(child=serializers.CharField(), required=False)

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        used = {"topic": {"topic"}, "filter": {"languages", "attributes"}, "list": {"recipients"}}
        given = {name for name, value in values.items() if value} - {"kind"}
        if extra := given - used.get(values["kind"], set()):
            raise serializers.ValidationError({min(extra): "Does not go with this kind."})
        return values


class BroadcastChanges(Input):
    name = serializers.CharField(max_length=200, required=False)
    category = serializers.CharField(required=False)
    channels = serializers.ListField(child=serializers.ChoiceField(Channel.choices), required=False)
    texts = serializers.ListField(child=BroadcastText(), required=False, max_length=200)
    audience = BroadcastAudience(required=False)
    send_at = Moment(required=False, allow_null=True)
    local_time = serializers.CharField(
        required=False,
        allow_null=True,
        help_text="Like 2027-03-01T09:00, in each recipient's zone.",
    )

    def validate_local_time(self, text: str | None) -> str:
        try:
            wall = datetime.fromisoformat(text) if text else None
        except ValueError:
            raise serializers.ValidationError("Must be like 2027-03-01T09:00.") from None
        if wall and wall.tzinfo:
            raise serializers.ValidationError("Cannot have a time zone. Use send_at for that.")
        return wall.isoformat(timespec="seconds") if wall else ""


class NewBroadcast(BroadcastChanges):
    name = serializers.CharField(max_length=200)
    audience = BroadcastAudience()


class BroadcastTest(Input):
    to = serializers.JSONField(help_text="An id, or an object with an address.")


class BroadcastSummary(Shape):
    id = serializers.CharField()
    name = serializers.CharField()
    state = serializers.ChoiceField(sending.STATES)
    category = serializers.CharField()
    channels = serializers.ListField(child=serializers.CharField())
    event = serializers.UUIDField(allow_null=True)
    send_at = serializers.DateTimeField(allow_null=True)
    local_time = serializers.CharField(allow_null=True)
    created_at = serializers.DateTimeField()


class BroadcastShape(BroadcastSummary):
    texts = serializers.ListField(child=serializers.DictField())
    audience = serializers.DictField()
    counts = counts_field()


def _numbers(help_text: str) -> serializers.DictField:
    return serializers.DictField(child=serializers.IntegerField(), help_text=help_text)


class ChannelForecast(Shape):
    recipients = serializers.IntegerField(help_text="Who get it, at once or later.")
    messages = serializers.IntegerField(help_text="Each device's push is one.")
    languages = _numbers("Recipients, by language.")
    held = _numbers("Recipients, by reason.")
    skipped = _numbers("Recipients, by reason.")


class ForecastShape(Shape):
    audience = serializers.IntegerField()
    is_estimate = serializers.BooleanField()
    channels = serializers.DictField(child=ChannelForecast())


class TestEvents(Shape):
    events = serializers.ListField(child=serializers.UUIDField())
