"""Every error as an RFC 9457 problem document."""

import logging
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from itertools import islice
from typing import Any

import orjson
from django.core.exceptions import SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions

from notifications.features import identity
from notifications.infra.errors import Refused

logger = logging.getLogger(__name__)

MOST_ERRORS = 20


def problem(status: int, detail: str, errors: Sequence[Refused] = ()) -> HttpResponse:
    document: dict[str, Any] = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": detail,
    }
    if errors:
        document["errors"] = listed(errors)
    response = HttpResponse(orjson.dumps(document), "application/problem+json", status)
    if status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    return response


def refusals(error: Refused | exceptions.ValidationError) -> list[Refused]:
    if isinstance(error, Refused):
        return [error]
    return list(islice(_flattened(error.detail, ""), MOST_ERRORS))


def first_refusal(error: exceptions.ValidationError) -> Refused:
    """It names the field as a whole, and not the entry in it."""
    first = refusals(error)[0]
    return Refused(first.field.partition("[")[0], first.problem)


def listed(errors: Sequence[Refused]) -> list[dict[str, str]]:
    return [{"field": each.field, "detail": each.problem} for each in errors]


def handle(error: Exception, context: Any) -> HttpResponse:
    match error:
        case Refused() | exceptions.ValidationError():
            errors = refusals(error)
            return problem(422, " ".join(map(str, errors)), errors)
        case exceptions.Throttled():
            response = problem(429, str(error.detail))
            response["Retry-After"] = str(getattr(error, "wait", None) or 1)
            return response
        case exceptions.APIException():
            return problem(error.status_code, str(error.detail))
        case Http404():
            return problem(404, str(error))
        case SuspiciousOperation():
            return problem(400, str(error))
        case identity.ProviderDown():
            return problem(503, str(error))
    logger.error("A request failed", exc_info=error)
    if isinstance(error, OperationalError | InterfaceError):
        return problem(503, "The database is not answering. Try again.")
    return problem(500, "Something went wrong on the server, and is in its log.")


@csrf_exempt
def no_such_route(request: HttpRequest) -> HttpResponse:
    return problem(404, "There is no such route. Paths start with /api/v1 and have no final slash.")


def _flattened(detail: Any, field: str) -> Iterator[Refused]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            step = f"[{key}]" if isinstance(key, int) else f".{key}"
            yield from _flattened(inner, field + step.replace(".non_field_errors", ""))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _flattened(inner, field if isinstance(inner, str) else f"{field}[{index}]")
    else:
        yield Refused(field.lstrip("."), str(detail))
