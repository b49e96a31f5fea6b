from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from notifications.api.base import RecipientEndpoint
from notifications.api.inputs import Input
from notifications.api.shapes import Shape, page_of
from notifications.infra.errors import Refused
from tenders import searches, sign_in
from tenders.api import catalogue
from tenders.api.catalogue import TAGS, ListedTender
from tenders.filters.validation import TenderFilters
from tenders.models import DigestSetting, SavedSearch, TenderMatch
from tenders.telling import digests


class TenderSearchChange(Input):
    name = serializers.CharField(max_length=100, required=False)
    filters = TenderFilters(required=False, help_text="Replaces all of the filters.")
    instant_alert = serializers.BooleanField(required=False)
    is_active = serializers.BooleanField(required=False)


class NewTenderSearch(TenderSearchChange):
    name = serializers.CharField(max_length=100)
    filters = TenderFilters()


class TenderDigestInterval(Input):
    interval = serializers.ChoiceField(DigestSetting.Interval.values)


class TenderSearch(Shape):
    id = serializers.CharField()
    name = serializers.CharField()
    filters = TenderFilters()
    instant_alert = serializers.BooleanField()
    is_active = serializers.BooleanField()
    problem = serializers.CharField(allow_null=True, help_text="Why it cannot run, if it cannot.")
    created_at = serializers.DateTimeField()


class FoundTender(Shape):
    id = serializers.CharField()
    search = serializers.CharField()
    tender = ListedTender()
    created_at = serializers.DateTimeField()
    notified_at = serializers.DateTimeField(allow_null=True)


class TendersPageLink(Shape):
    url = serializers.CharField()
    expires_at = serializers.DateTimeField()


def present(search: SavedSearch) -> dict[str, Any]:
    shown = ("name", "filters", "instant_alert", "is_active", "created_at")
    values = {name: getattr(search, name) for name in shown}
    return {"id": str(search.pk), **values, "problem": search.problem or None}


def present_match(match: TenderMatch) -> dict[str, Any]:
    return {
        "id": str(match.pk),
        "search": str(match.search_id),
        "tender": catalogue.present(match.tender),
        "created_at": match.created_at,
        "notified_at": match.notified_at,
    }


class Searches(RecipientEndpoint):
    @extend_schema(summary="List saved searches", tags=TAGS, responses=page_of(TenderSearch))
    def get(self, request: Request, recipient_id: str) -> Response:
        return self.page(self.recipient.tender_searches.all(), present)

    @extend_schema(
        summary="Save a search", tags=TAGS, request=NewTenderSearch, responses={201: TenderSearch}
    )
    def post(self, request: Request, recipient_id: str) -> Response:
        search = SavedSearch(recipient=self.recipient)
        return Response(present(searches.save(search, **NewTenderSearch.parse(self.body))), 201)


class OneSearch(RecipientEndpoint):
    def search(self) -> SavedSearch:
        return self.find(self.recipient.tender_searches.all(), pk=self.kwargs["search_id"])

    @extend_schema(summary="Get a saved search", tags=TAGS, responses=TenderSearch)
    def get(self, request: Request, **path: Any) -> Response:
        return Response(present(self.search()))

    @extend_schema(
        summary="Change a saved search",
        tags=TAGS,
        request=TenderSearchChange,
        responses=TenderSearch,
    )
    def patch(self, request: Request, **path: Any) -> Response:
        values = TenderSearchChange.parse(self.body)
        return Response(present(searches.save(self.search(), **values)))

    @extend_schema(
        summary="Delete a saved search and its matches", tags=TAGS, responses={204: None}
    )
    def delete(self, request: Request, **path: Any) -> Response:
        self.search().delete()
        return Response(status=204)


class Matches(RecipientEndpoint):
    filters = ("search",)

    @extend_schema(summary="List matches", tags=TAGS, responses=page_of(FoundTender))
    def get(self, request: Request, recipient_id: str) -> Response:
        found = searches.matches_of(self.recipient)
        if (search := request.query_params.get("search")) is not None:
            if not (search.isdecimal() and len(search) < 19):
                raise Refused("search", "Must be the id of a saved search.")
            found = found.filter(search=int(search))
        return self.page(found, present_match)


class Digest(RecipientEndpoint):
    @extend_schema(summary="Get the digest's interval", tags=TAGS, responses=TenderDigestInterval)
    def get(self, request: Request, recipient_id: str) -> Response:
        return Response({"interval": digests.interval_of(self.recipient)})

    @extend_schema(
        summary="Set the digest's interval",
        tags=TAGS,
        request=TenderDigestInterval,
        responses=TenderDigestInterval,
    )
    def put(self, request: Request, recipient_id: str) -> Response:
        digests.set_interval(self.recipient, **TenderDigestInterval.parse(self.body))
        return self.get(request, recipient_id)


class Link(RecipientEndpoint):
    for_clients = ()  # the session that it starts would outlive a client's token

    @extend_schema(
        summary="Make a link that signs a person in to /tenders",
        tags=TAGS,
        request=None,
        responses=TendersPageLink,
    )
    def post(self, request: Request, recipient_id: str) -> Response:
        Input.parse(self.body)
        url, expires_at = sign_in.link(self.recipient)
        return Response({"url": url, "expires_at": expires_at})
