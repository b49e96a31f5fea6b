"""What every endpoint shares: what a caller may do, and how lists are paged."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, TypeVar, cast
from urllib.parse import urlencode

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.utils.encoding import escape_uri_path
from django.utils.functional import cached_property
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from notifications.api import codec, cors
from notifications.api.callers import Authentication, Caller
from notifications.features import access
from notifications.infra import documents
from notifications.infra.errors import Refused
from notifications.models import Recipient, Scope

__all__ = ["Caller", "Endpoint", "RecipientEndpoint"]

M = TypeVar("M", bound=Model)

DEFAULT_PAGE_SIZE = 20


class Endpoint(APIView):
    """Closed by default: a method is open only to the callers that are listed for it."""

    authentication_classes = [Authentication]
    scopes: ClassVar[Mapping[str, Scope]] = {}  # what an API key needs, by method
    for_clients: ClassVar[Collection[str]] = ()  # the methods that a recipient's token may use
    filters: ClassVar[Collection[str]] = ()  # the query parameters of GET, paging apart
    http_method_names = ["get", "post", "put", "patch", "delete"]

    @property
    def caller(self) -> Caller:
        assert isinstance(self.request.auth, Caller)
        return self.request.auth

    @cached_property
    def body(self) -> dict[str, Any]:
        return codec.read_object(self.request)

    def finalize_response(self, *args: Any, **kwargs: Any) -> Response:
        # A view and its request refer to each other, so the body would wait for a full collection.
        vars(self).pop("body", None)
        return super().finalize_response(*args, **kwargs)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return codec.Renderer(), codec.Renderer.media_type

    def check_permissions(self, request: Request) -> None:
        method = str(request.method)
        if method not in self.allowed_methods:
            return  # answered with 405
        if self.caller.recipient and method not in self.for_clients:
            raise exceptions.PermissionDenied("This needs an API key, not a recipient's token.")
        if self.caller.key and not self.caller.may(self.scopes[method]):
            raise exceptions.PermissionDenied(f"The key lacks the '{self.scopes[method]}' scope.")
        if not cors.admits(request._request, self.caller.tenant):
            raise exceptions.PermissionDenied("This origin is not one of the tenant's web origins.")
        documents.check(request.path, "path", levels=0)
        known = {*self.filters, "cursor", "page_size"} if method == "GET" else set()
        for name, value in request.query_params.items():
            if name not in known:
                raise Refused(name, "Is not a known query parameter.")
            documents.check(value, name, levels=0)

    def check_throttles(self, request: Request) -> None:
        try:
            access.count_request(self.caller.key or cast(Recipient, self.caller.recipient))
        except access.TooManyRequests as error:
            raise exceptions.Throttled(error.seconds, str(error)) from None

    def find(self, rows: QuerySet[M], **lookup: Any) -> M:
        try:
            return rows.get(**lookup)
        except rows.model.DoesNotExist:  # type: ignore[attr-defined]
            raise exceptions.NotFound(
                f"There is no such {rows.model._meta.verbose_name}."
            ) from None

    def page(self, rows: QuerySet[Any], present: Callable[[Any], dict[str, Any]]) -> Response:
        """Newest first. The cursor is the last id, so new rows never shift a page."""
        query = self.request.query_params
        try:
            rows = rows.filter(pk__lt=query["cursor"]) if "cursor" in query else rows
        except (ValueError, ValidationError):
            raise Refused("cursor", "Is not a cursor from this list.") from None
        return self.paged(list(rows.order_by("-pk")[: self.page_size() + 1]), present)

    def paged(self, found: list[Any], present: Callable[[Any], dict[str, Any]]) -> Response:
        """`found` has one row more than the page, if there is a next one."""
        shown, next_url = found[: self.page_size()], None
        if len(found) > len(shown):
            last = shown[-1]
            next_url = self.page_url(str(last.pk if isinstance(last, Model) else last["id"]))
        return Response({"results": [present(row) for row in shown], "next": next_url})

    def page_size(self) -> int:
        most = settings.MAX_PAGE_SIZE
        size = self.request.query_params.get("page_size", str(min(DEFAULT_PAGE_SIZE, most)))
        if not (size.isdecimal() and len(size) < 9 and 1 <= int(size) <= most):
            raise Refused("page_size", f"Must be from 1 to the limit of {most}.")
        return int(size)

    def page_url(self, cursor: str) -> str:
        request, host = self.request, self.request.get_host()
        # Behind a proxy that ends TLS, the request itself would say http.
        scheme = "https" if f"https://{host}" == settings.PUBLIC_URL else request.scheme
        query = urlencode({**request.query_params.dict(), "cursor": cursor})
        return f"{scheme}://{host}{escape_uri_path(request.path)}?{query}"


class RecipientEndpoint(Endpoint):
    """Under `recipients/{id}`. A client reaches only its own recipient, usually as `me`."""

    scopes = dict.fromkeys(("GET", "POST", "PUT", "PATCH", "DELETE"), Scope.MANAGE_RECIPIENTS)
    for_clients: ClassVar[Collection[str]] = ("GET", "POST", "PUT", "PATCH", "DELETE")

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        own = self.caller.recipient
        if own and kwargs["recipient_id"] not in ("me", own.external_id):
            raise exceptions.PermissionDenied("A token reaches only its own recipient.")

    @cached_property
    def recipient(self) -> Recipient:
        recipients = self.caller.tenant.recipients.all()
        return self.caller.recipient or self.find(
            recipients, external_id=self.kwargs["recipient_id"]
        )
