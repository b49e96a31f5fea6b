"""JSON in and out."""

from typing import Any

import orjson
from django.conf import settings
from rest_framework import exceptions, renderers
from rest_framework.request import Request

from notifications.infra import documents

ENVELOPE_LEVELS = 5  # what a request may wrap around the data that it carries


class TooLarge(exceptions.APIException):
    status_code = 413


class Stalled(exceptions.APIException):
    status_code = 408


class Renderer(renderers.BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, *args: Any, **kwargs: Any) -> bytes:
        return b"" if data is None else orjson.dumps(data, option=orjson.OPT_UTC_Z)


def read_object(request: Request) -> dict[str, Any]:
    """The request's body. An empty one counts as `{}`."""
    try:
        body = orjson.loads(read_bytes(request) or b"{}")
    except orjson.JSONDecodeError as error:
        raise exceptions.ParseError(f"The body is not valid JSON: {error}.") from None
    if not isinstance(body, dict):
        raise exceptions.ParseError("The body must be a JSON object.")
    documents.check(body, "", settings.MAX_DATA_DEPTH + ENVELOPE_LEVELS)
    return body


def read_bytes(request: Request) -> bytes:
    limit = settings.MAX_REQUEST_BYTES
    if int(request.META.get("CONTENT_LENGTH") or 0) <= limit:
        # Django reads a body only up to its Content-Length, which a chunked one lacks.
        is_chunked = "HTTP_TRANSFER_ENCODING" in request.META
        try:
            body: bytes = (request.META["wsgi.input"] if is_chunked else request).read(limit + 1)
        except OSError:
            raise Stalled("The rest of the request body did not arrive in time.") from None
        if len(body) <= limit:
            return body
    raise TooLarge(f"The request body is over the limit of {limit} bytes.")
