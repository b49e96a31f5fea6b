from itertools import islice
from typing import Any

from django.conf import settings
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from notifications.api import codec, problems
from notifications.api.base import Endpoint
from notifications.api.shapes import FieldError, Shape, page_of
from notifications.infra.errors import Refused
from notifications.models import Scope
from tenders import catalogue, formats, radar, searches
from tenders.filters import validation
from tenders.models import Tender

TAGS = ["tenders"]


class ListedTender(Shape):
    id = serializers.CharField()
    key = serializers.CharField()
    status = serializers.ChoiceField([*Tender.Status.values, "closed"])
    title = serializers.CharField()
    buyer = serializers.CharField()
    url = serializers.CharField(allow_null=True)
    value = serializers.DecimalField(15, 2, allow_null=True)
    currency = serializers.CharField(allow_null=True)
    published_at = serializers.DateTimeField()
    deadline = serializers.DateTimeField(allow_null=True)
    deadline_day = serializers.DateField(allow_null=True, help_text="If no hour was published.")
    cpv = serializers.ListField(child=serializers.CharField())
    countries = serializers.ListField(child=serializers.CharField())
    regions = serializers.ListField(child=serializers.CharField())


class WholeTender(ListedTender):
    description = serializers.CharField()


class StoredNotices(Shape):
    read = serializers.IntegerField(help_text="Notices.")
    added = serializers.IntegerField(help_text="Tenders.")
    updated = serializers.IntegerField()
    opened = serializers.IntegerField(help_text="Tenders that are open for the first time.")
    refused = FieldError(many=True)


def present(tender: Tender) -> dict[str, Any]:
    as_stored = ("key", "title", "buyer", "published_at", "deadline", "deadline_day")
    return {
        "id": str(tender.pk),
        "status": tender.state,
        **{name: getattr(tender, name) for name in as_stored},
        "url": tender.url or None,
        "value": tender.value and str(tender.value),
        "currency": tender.currency or None,
        **{name: getattr(tender, name).split() for name in ("cpv", "countries", "regions")},
    }


class _Readable(Endpoint):
    scopes = {"GET": Scope.MANAGE_RECIPIENTS}
    for_clients = ("GET",)


class Tenders(_Readable):
    filters = validation.NAMES

    @extend_schema(
        summary="Browse open tenders, or preview a search",
        description="Takes a saved search's filters. Separate the entries of a list by commas.",
        tags=TAGS,
        responses=page_of(ListedTender),
    )
    def get(self, request: Request) -> Response:
        texts = {name: ",".join(values) for name, values in request.query_params.lists()}
        return self.page(searches.browse(validation.from_text(texts)), present)


class OneTender(_Readable):
    @extend_schema(summary="Get a tender, open or not", tags=TAGS, responses=WholeTender)
    def get(self, request: Request, tender_id: int) -> Response:
        tender = self.find(Tender.objects.all(), pk=tender_id)
        return Response(present(tender) | {"description": tender.description})


class Bulk(Endpoint):
    scopes = {"POST": Scope.FEED}
    notify = True

    @extend_schema(
        summary="Add notices",
        description="OCDS, TED Search results, an eForms notice, or a ZIP of those, as published. "
        "At `bulk`, what is new is matched and told. At `history`, nobody hears of it.",
        tags=TAGS,
        request={
            "application/json": OpenApiTypes.OBJECT,
            "application/xml": OpenApiTypes.STR,
            "application/zip": OpenApiTypes.BINARY,
        },
        responses=StoredNotices,
    )
    def post(self, request: Request) -> Response:
        most = settings.MAX_BULK_ITEMS
        found = list(islice(formats.read(codec.read_bytes(request)), most + 1))
        if len(found) > most:
            raise Refused("", f"The limit is {most} notices.")
        refused = [each for each in found if isinstance(each, Refused)]
        if refused and len(refused) == len(found):
            raise refused[0]
        tally = catalogue.store(found, notify=self.notify)
        radar.wake()
        return Response(vars(tally) | {"refused": problems.listed(refused)})
