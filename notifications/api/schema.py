"""What the OpenAPI schema says of every operation, so that a view declares only its own part."""

import re
from typing import Any, cast

from django.conf import settings
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema

from notifications.api.base import Endpoint
from notifications.api.callers import Authentication
from notifications.api.inputs import Input
from notifications.api.shapes import Problem

PROBLEMS = {
    "400": "The body is not a JSON object.",
    "401": "The key or token is missing, revoked or expired.",
    "403": "The caller may not do this.",
    "404": "There is no such thing in the caller's tenant.",
    "409": "A delivery is not in a state to be retried.",
    "413": "The body is too large.",
    "422": "A field or a parameter is wrong, or the thing's state forbids this. See `errors`.",
    "429": "Too many requests. `Retry-After` says how many seconds to wait.",
    "503": "The database or the identity provider is not answering.",
}
_ONLY_FOR_WRITES = ("400", "409", "413")


class Bearer(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = Authentication
    name = "bearer"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "An API key or a token."}


class Operation(AutoSchema):
    @property
    def endpoint(self) -> Endpoint:
        return cast(Endpoint, self.view)

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        if operation := super().get_operation(*args, **kwargs):
            own = operation.get("description", "")
            operation["description"] = f"{own}\n\n{self._callers()}".strip()
            self._add_parameters(operation)
            self._add_problems(operation["responses"])
        return operation

    def get_operation_id(self) -> str:
        """`get_recipient_devices` for a list, and `get_recipient_device` for one of it."""
        path = self.path.removeprefix("/api/v1/")
        path = re.sub(r"((?<=ch)e)?s/\{\w+\}", "", re.sub(r"ies/\{\w+\}", "y", path))
        return "_".join([self.method.lower(), *re.findall(r"[a-z0-9]+", path)])

    def get_tags(self) -> list[str]:
        return [
            re.sub(r"^/api/v1/(recipients/\{\w+\}/(?!token|export))?", "", self.path).split("/")[0]
        ]

    def get_auth(self) -> list[dict[str, Any]]:
        return [each for each in super().get_auth() if each]  # never open to nobody

    def _is_list_view(self, serializer: Any = None) -> bool:
        return False  # a list is declared, with `page_of`

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> dict[str, Any]:
        schema: dict[str, Any] = super()._map_basic_serializer(serializer, direction)  # type: ignore[no-untyped-call]
        return schema | {"additionalProperties": False} if isinstance(serializer, Input) else schema

    def _callers(self) -> str:
        client = ", or the recipient's token" if self.method in self.endpoint.for_clients else ""
        return f"Needs an API key with the `{self.endpoint.scopes[self.method]}` scope{client}."

    def _add_parameters(self, operation: dict[str, Any]) -> None:
        schemas: dict[str, Any] = {}
        if self.method == "GET":
            schemas = {name: {"type": "string"} for name in self.endpoint.filters}
        reply = self.get_response_serializers()
        if getattr(reply.get(200) if isinstance(reply, dict) else reply, "is_page", False):
            schemas["cursor"] = {"type": "string", "description": "From the last page's `next`."}
            schemas["page_size"] = {
                "type": "integer",
                "minimum": 1,
                "maximum": settings.MAX_PAGE_SIZE,
            }
        parameters = operation.setdefault("parameters", [])
        declared = {each["name"] for each in parameters if each["in"] == "query"}
        parameters += [
            {"in": "query", "name": name, "schema": schema}
            for name, schema in schemas.items()
            if name not in declared
        ]

    def _add_problems(self, responses: dict[str, Any]) -> None:
        content = {"schema": self.resolve_serializer(Problem(), "response").ref}
        for status, description in PROBLEMS.items():
            if self.method != "GET" or status not in _ONLY_FOR_WRITES:
                response = responses.setdefault(status, {"description": description})
                response.setdefault("content", {})["application/problem+json"] = content
