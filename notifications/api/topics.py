from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from notifications.api.base import Endpoint, RecipientEndpoint
from notifications.api.inputs import Input, optional_text
from notifications.api.shapes import Shape, page_of
from notifications.features import topics
from notifications.models import Subscription, Topic


class TopicName(Input):
    name = optional_text()


class NewTopic(TopicName):
    key = serializers.CharField()


class TopicMembers(Input):
    recipients = serializers.ListField(child=serializers.CharField(), help_text="Their ids.")


class TopicShape(Shape):
    key = serializers.CharField()
    name = serializers.CharField(allow_blank=True)
    created_at = serializers.DateTimeField()


class CountedTopic(TopicShape):
    subscribers = serializers.IntegerField()


class Subscriber(Shape):
    recipient = serializers.CharField()
    created_at = serializers.DateTimeField()


class SubscriptionsChanged(Shape):
    changed = serializers.IntegerField(help_text="Those who were already so are not counted.")


def present(topic: Topic) -> dict[str, Any]:
    return {"key": topic.key, "name": topic.name, "created_at": topic.created_at}


class TopicEndpoint(Endpoint):
    scopes = RecipientEndpoint.scopes

    def topic(self, key: str) -> Topic:
        return self.find(self.caller.tenant.topics.all(), key=key)

    def stored(self, key: str, name: str | None) -> Response:
        topic, is_new = topics.put(self.caller.tenant, key, name)
        return Response(present(topic), status=201 if is_new else 200)


class Topics(TopicEndpoint):
    @extend_schema(responses=page_of(TopicShape))
    def get(self, request: Request) -> Response:
        return self.page(self.caller.tenant.topics.all(), present)

    @extend_schema(request=NewTopic, responses={200: TopicShape, 201: TopicShape})
    def post(self, request: Request) -> Response:
        """Creates a topic, unless one has this key."""
        values = NewTopic.parse(self.body)
        return self.stored(values["key"], values.get("name"))


class OneTopic(TopicEndpoint):
    @extend_schema(responses=CountedTopic)
    def get(self, request: Request, key: str) -> Response:
        topic = self.topic(key)
        return Response({**present(topic), "subscribers": topic.subscriptions.count()})

    @extend_schema(request=TopicName, responses={200: TopicShape, 201: TopicShape})
    def put(self, request: Request, key: str) -> Response:
        return self.stored(key, TopicName.parse(self.body).get("name", ""))

    @extend_schema(request=TopicName, responses=TopicShape)
    def patch(self, request: Request, key: str) -> Response:
        return self.stored(self.topic(key).key, TopicName.parse(self.body).get("name"))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, key: str) -> Response:
        self.topic(key).delete()
        return Response(status=204)


class Subscribers(TopicEndpoint):
    @extend_schema(responses=page_of(Subscriber))
    def get(self, request: Request, key: str) -> Response:
        return self.page(self.topic(key).subscriptions.select_related("recipient"), _subscriber)


class Subscribe(TopicEndpoint):
    @extend_schema(request=TopicMembers, responses=SubscriptionsChanged)
    def post(self, request: Request, key: str) -> Response:
        return Response(
            {"changed": topics.subscribe(self.topic(key), **TopicMembers.parse(self.body))}
        )


class Unsubscribe(TopicEndpoint):
    @extend_schema(request=TopicMembers, responses=SubscriptionsChanged)
    def post(self, request: Request, key: str) -> Response:
        return Response(
            {"changed": topics.unsubscribe(self.topic(key), **TopicMembers.parse(self.body))}
        )


class TopicsOfRecipient(RecipientEndpoint):
    for_clients = ()  # a topic may be the tenant's private grouping of its customers

    @extend_schema(responses=page_of(TopicShape))
    def get(self, request: Request, recipient_id: str) -> Response:
        return self.page(Topic.objects.filter(subscriptions__recipient=self.recipient), present)


def _subscriber(subscription: Subscription) -> dict[str, Any]:
    return {"recipient": subscription.recipient.external_id, "created_at": subscription.created_at}


urlpatterns = [
    path("topics", Topics.as_view()),
    path("topics/<str:key>", OneTopic.as_view()),
    path("topics/<str:key>/subscribers", Subscribers.as_view()),
    path("topics/<str:key>/subscribe", Subscribe.as_view()),
    path("topics/<str:key>/unsubscribe", Unsubscribe.as_view()),
    path("recipients/<str:recipient_id>/topics", TopicsOfRecipient.as_view()),
]
