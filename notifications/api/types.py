from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from notifications.api.base import Endpoint
from notifications.api.inputs import Input, optional_text
from notifications.api.shapes import Shape, page_of
from notifications.features.authoring import catalogue, documents
from notifications.models import Category, Channel, DataField, NotificationType, Scope


def _flag() -> serializers.BooleanField:
    return serializers.BooleanField(required=False, allow_null=True)


def _seconds() -> serializers.FloatField:
    return serializers.FloatField(required=False, allow_null=True, help_text="In seconds.")


class CategoryChange(Input):
    group = optional_text()
    labels = serializers.DictField(
        child=serializers.CharField(), required=False, help_text="By language."
    )
    on_by_default = _flag()
    channels_off_by_default = serializers.ListField(
        child=serializers.ChoiceField(Channel.values), required=False
    )


class NewCategory(CategoryChange):
    key = serializers.CharField()


class CategoryShape(NewCategory, Shape):
    is_shared = serializers.BooleanField(help_text="Every tenant has it, so no key can change it.")


class TypeDataField(Input):
    name = serializers.CharField()
    kind = serializers.ChoiceField(DataField.Kind.values, required=False)
    is_required = _flag()
    is_secret = _flag()
    for_clients = _flag()


class TypeChannel(Input):
    channel = serializers.ChoiceField(Channel.values)
    is_on = _flag()
    threshold = _seconds()
    resend_threshold = _seconds()
    delay = _seconds()
    only_if_unread = _flag()


class TypeNudge(Input):
    follow_up = serializers.CharField(help_text="The key of a type.")
    after = serializers.FloatField(help_text="In seconds.")
    condition = optional_text()


class TypeChange(Input):
    name = optional_text()
    group = optional_text()
    sent_when = optional_text()
    category = optional_text()
    icon = optional_text()
    is_urgent = _flag()
    is_mandatory = _flag()
    is_summary = _flag()
    expires_after = _seconds()
    entity_field = optional_text()
    batch_window = _seconds()
    batch_field = optional_text()
    condition = optional_text()
    client_type = optional_text()
    envelope = optional_text()
    sample_data = serializers.DictField(required=False, allow_null=True)
    data_fields = TypeDataField(many=True, required=False)
    channels = TypeChannel(many=True, required=False)
    nudges = TypeNudge(many=True, required=False)


class NewType(TypeChange):
    key = serializers.CharField()


class TypeShape(NewType, Shape):
    is_shared = serializers.BooleanField(help_text="Changing it gives the tenant its own copy.")


def _category(category: Category) -> dict[str, Any]:
    return {**documents.of_category(category), "is_shared": category.tenant_id is None}


def _type(type_: NotificationType) -> dict[str, Any]:
    return {**documents.of_type(type_), "is_shared": type_.tenant_id is None}


class AuthoringEndpoint(Endpoint):
    scopes = dict.fromkeys(("GET", "POST", "PATCH", "DELETE"), Scope.MANAGE_TEMPLATES)

    @property
    def types(self) -> QuerySet[NotificationType]:
        return catalogue.types(self.caller.tenant)

    def checked(self, shape: type[Input]) -> dict[str, Any]:
        """The body with its nulls, each of which restores a default."""
        shape.parse(self.body)
        return self.body

    def require_own(self, row: Any) -> None:
        if row.tenant_id is None:
            raise exceptions.PermissionDenied("Every tenant shares this, so no key can change it.")


class Categories(AuthoringEndpoint):
    @extend_schema(responses=page_of(CategoryShape))
    def get(self, request: Request) -> Response:
        return self.page(catalogue.categories(self.caller.tenant), _category)

    @extend_schema(request=NewCategory, responses={201: CategoryShape})
    def post(self, request: Request) -> Response:
        category = Category(tenant=self.caller.tenant)
        return Response(
            _category(documents.save_category(category, self.checked(NewCategory))), 201
        )


class OneCategory(AuthoringEndpoint):
    def category(self, key: str) -> Category:
        return self.find(catalogue.categories(self.caller.tenant), key=key)

    @extend_schema(responses=CategoryShape)
    def get(self, request: Request, key: str) -> Response:
        return Response(_category(self.category(key)))

    @extend_schema(request=CategoryChange, responses=CategoryShape)
    def patch(self, request: Request, key: str) -> Response:
        self.require_own(category := self.category(key))
        return Response(_category(documents.save_category(category, self.checked(CategoryChange))))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, key: str) -> Response:
        self.require_own(category := self.category(key))
        catalogue.delete(category)
        return Response(status=204)


class Types(AuthoringEndpoint):
    @extend_schema(responses=page_of(TypeShape))
    def get(self, request: Request) -> Response:
        return self.page(documents.with_parts(self.types), _type)

    @extend_schema(request=NewType, responses={201: TypeShape})
    def post(self, request: Request) -> Response:
        type_ = NotificationType(tenant=self.caller.tenant)
        return Response(_type(documents.save_type(type_, self.checked(NewType))), 201)


class OneType(AuthoringEndpoint):
    @extend_schema(responses=TypeShape)
    def get(self, request: Request, key: str) -> Response:
        return Response(_type(self.find(documents.with_parts(self.types), key=key)))

    @extend_schema(request=TypeChange, responses=TypeShape)
    def patch(self, request: Request, key: str) -> Response:
        """A list of data fields, channels or nudges replaces the old one."""
        type_, changes = self.find(self.types, key=key), self.checked(TypeChange)
        with transaction.atomic():
            if changes:
                type_ = documents.save_type(catalogue.own_copy(type_, self.caller.tenant), changes)
        return Response(_type(type_))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, key: str) -> Response:
        """Only while no event has the type."""
        self.require_own(type_ := self.find(self.types, key=key))
        catalogue.delete(type_)
        return Response(status=204)


urlpatterns = [
    path("categories", Categories.as_view()),
    path("categories/<str:key>", OneCategory.as_view()),
    path("types", Types.as_view()),
    path("types/<str:key>", OneType.as_view()),
]
