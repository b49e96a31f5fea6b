"""The bulk API for a customer's own feed."""

from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.feeds import rows
from alerts.market import companies, quotes, splits
from notifications.api import problems
from notifications.api.base import Endpoint
from notifications.api.inputs import BulkList, Input
from notifications.api.shapes import FieldError, Shape
from notifications.models import Scope

SOURCE = "Feed API"


class FeedResult(Shape):
    accepted = serializers.IntegerField()
    ignored = serializers.ListField(
        child=serializers.CharField(), help_text="Tickers that have a quote at least as late."
    )
    errors = FieldError(many=True)  # type: ignore[assignment]


def _endpoint(row: type[rows.Row], record: Callable[[list[Any]], list[str] | None]) -> Any:
    # Described as rows but not checked as a list of them, which one bad row would fail.
    items = extend_schema_field(row(many=True))(type("Rows", (BulkList,), {}))
    body: type[Input] = type(f"{row.kind.title()}Feed", (Input,), {row.kind: items()})

    class Feed(Endpoint):
        scopes = {"POST": Scope.FEED}

        @extend_schema(request=body, responses=FeedResult)
        def post(self, request: Request) -> Response:
            """Stores the good rows. Each of the others is in `errors`, and is shown to staff."""
            good, refusals = row.sift(body.parse(self.body)[row.kind], SOURCE)
            ignored = record(good) or []
            errors = problems.listed(refusals)
            accepted = len(good) - len(ignored)
            return Response({"accepted": accepted, "ignored": ignored, "errors": errors})

    return Feed.as_view()


VIEWS = {
    row.kind: _endpoint(row, record)
    for row, record in (
        (rows.QuoteRow, quotes.record),
        (rows.EarningsRow, companies.record_earnings),
        (rows.NewsRow, companies.record_news),
        (rows.ScoreRow, companies.record_scores),
        (rows.SplitRow, splits.record),
    )
}
