from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from notifications.api import codec
from notifications.api.inputs import Input
from notifications.api.template_shapes import ImportReport, Seeded
from notifications.api.types import AuthoringEndpoint
from notifications.features.authoring import files, imports

_LIST = {"type": "array", "items": {"type": "object"}}
_FILE = {
    "application/json": {
        "description": "An export, or a list of templates with placeholders in single braces.",
        "oneOf": [_LIST, {"type": "object", "properties": dict.fromkeys(files.SECTIONS, _LIST)}],
    }
}


def _reported(report: imports.Report) -> Response:
    return Response(
        {"changes": report.changes, "templates": [each._asdict() for each in report.templates]}
    )


class Import(AuthoringEndpoint):
    @extend_schema(request=_FILE, responses=ImportReport)
    def post(self, request: Request) -> Response:
        """Publishes a file's templates, creating the types and fields that they need."""
        return _reported(imports.run(self.caller.tenant, files.read(codec.read_bytes(request))))


class PreviewImport(AuthoringEndpoint):
    @extend_schema(request=_FILE, responses=ImportReport)
    def post(self, request: Request) -> Response:
        """Says what importing the file would change."""
        return _reported(imports.preview(self.caller.tenant, files.read(codec.read_bytes(request))))


class Export(AuthoringEndpoint):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> HttpResponse:
        """The tenant's types, categories and published templates."""
        return HttpResponse(files.export(self.caller.tenant), "application/json")


class Seed(AuthoringEndpoint):
    @extend_schema(request=None, responses=Seeded)
    def post(self, request: Request) -> Response:
        """Adds the built-in templates that are missing. No edit is overwritten."""
        Input.parse(self.body)
        return Response({"added": imports.seed()})


urlpatterns = [
    path("templates/import", Import.as_view()),
    path("templates/import/preview", PreviewImport.as_view()),
    path("templates/export", Export.as_view()),
    path("templates/seed", Seed.as_view()),
]
