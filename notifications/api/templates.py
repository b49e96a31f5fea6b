from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.response import Response

from notifications.api import template_files
from notifications.api import template_shapes as shapes
from notifications.api.shapes import page_of
from notifications.api.types import AuthoringEndpoint
from notifications.features.authoring import checks, previews, texts, versions
from notifications.features.authoring.risks import Risks
from notifications.features.authoring.texts import Brief, Slot, Text
from notifications.infra.errors import Refused
from notifications.models import Scope, Template, TemplateVersion
from notifications.models.fields import language_tag
from notifications.models.tenant import usable_by
from notifications.rendering import RenderError


def _version(version: TemplateVersion) -> dict[str, Any]:
    return {"number": version.number, **version.text, "created_at": version.created_at}


def _template(template: Template) -> dict[str, Any]:
    # A shared template's draft is not the tenant's to see.
    draft = template.draft if template.tenant_id else None
    return {
        "id": str(template.pk),
        "type": template.type.key,
        **Slot.of(template)._asdict(),
        "is_shared": template.tenant_id is None,
        "published": template.published and _version(template.published),
        "draft": draft and _version(draft),
    }


class TemplateEndpoint(AuthoringEndpoint):
    @property
    def templates(self) -> QuerySet[Template]:
        rows = versions.templates().select_related("type")
        return rows.filter(usable_by(self.caller.tenant.pk), type__in=self.types)

    def own(self, template_id: int) -> Template:
        self.require_own(template := self.find(self.templates, pk=template_id))
        return template

    def named(self, values: dict[str, Any]) -> tuple[Brief, Slot]:
        if (type_ := self.types.filter(key=values["type"]).first()) is None:
            raise Refused("type", f"There is no type with the key '{values['type']}'.")
        return Brief(type_, self.caller.tenant), Slot.read(values)

    def over_latest(self, brief: Brief, slot: Slot, values: dict[str, Any]) -> Text:
        latest = versions.standing(brief.type, brief.tenant, slot).latest
        return texts.read(slot.channel, (latest.text if latest else {}) | values)

    def saved(self, brief: Brief, slot: Slot, text: Text, publish: bool) -> dict[str, Any]:
        checks.require(brief, slot, text)
        template = versions.save(brief.type, brief.tenant, {slot: text}, publish=publish)[slot]
        return _template(template) | {"warnings": Risks(brief, brief.tenant).of(slot, text)}


class Templates(TemplateEndpoint):
    filters = ("type", "channel", "language")

    @extend_schema(responses=page_of(shapes.TemplateShape))
    def get(self, request: Request) -> Response:
        """The tenant's own templates, and the shared ones that they have not replaced."""
        same_slot = {name: OuterRef(name) for name in ("type", *Slot._fields)}
        own = Template.objects.filter(
            tenant=self.caller.tenant, published__isnull=False, **same_slot
        )
        rows = self.templates.exclude(Exists(own), tenant=None).exclude(published=None, draft=None)
        for name, value in request.query_params.dict().items():
            if name in self.filters:
                wanted = language_tag(value) if name == "language" else value
                rows = rows.filter(**{"type__key" if name == "type" else name: wanted})
        return self.page(rows, _template)

    @extend_schema(request=shapes.NewTemplate, responses={201: shapes.WarnedTemplate})
    def post(self, request: Request) -> Response:
        """Saves a whole text for a type, channel and language, whether or not it has one."""
        values = shapes.NewTemplate.parse(self.body)
        brief, slot = self.named(values)
        text = texts.read(slot.channel, values)
        return Response(self.saved(brief, slot, text, values.get("publish", False)), 201)


class OneTemplate(TemplateEndpoint):
    @extend_schema(responses=shapes.TemplateShape)
    def get(self, request: Request, template_id: int) -> Response:
        return Response(_template(self.find(self.templates, pk=template_id)))

    @extend_schema(request=shapes.TemplateChange, responses=shapes.WarnedTemplate)
    def patch(self, request: Request, template_id: int) -> Response:
        """For a shared template, the reply is the tenant's own, which has another id."""
        template = self.find(self.templates, pk=template_id)
        values = shapes.TemplateChange.parse(self.body)
        brief, slot = Brief(template.type, self.caller.tenant), Slot.of(template)
        text = self.over_latest(brief, slot, values)
        return Response(self.saved(brief, slot, text, values.get("publish", False)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, template_id: int) -> Response:
        """Takes it out of use, so that any shared one applies again. Its versions are kept."""
        template = self.own(template_id)
        template.published = template.draft = None
        template.save()
        return Response(status=204)


class Versions(TemplateEndpoint):
    @extend_schema(responses=page_of(shapes.VersionShape))
    def get(self, request: Request, template_id: int) -> Response:
        template = self.find(self.templates, pk=template_id)
        rows = template.versions.all()
        return self.page(
            rows if template.tenant_id else rows.filter(pk=template.published_id or 0), _version
        )


class Publish(TemplateEndpoint):
    @extend_schema(request=shapes.VersionChoice, responses=shapes.WarnedTemplate)
    def post(self, request: Request, template_id: int) -> Response:
        """Publishes the draft, or rolls back to an earlier version."""
        template = self.own(template_id)
        number = shapes.VersionChoice.parse(self.body).get("version")
        version = template.versions.filter(number=number).first() if number else template.draft
        if version is None:
            raise Refused(
                "version", f"The template has no {'such version' if number else 'draft'}."
            )
        brief = Brief(template.type, self.caller.tenant)
        versions.publish(brief, version)
        warnings = Risks(brief, brief.tenant).of(Slot.of(template), version.text)
        return Response(_template(self.own(template_id)) | {"warnings": warnings})


class Preview(TemplateEndpoint):
    @extend_schema(request=shapes.TemplatePreview, responses=shapes.RenderedMessage)
    def post(self, request: Request) -> Response:
        """Renders a text without saving or sending it."""
        values = shapes.TemplatePreview.parse(self.body)
        brief, slot = self.named(values)
        checks.require(brief, slot, text := self.over_latest(brief, slot, values))
        data = previews.prepared(brief, values.get("data"))
        try:
            reader = previews.reader(values.get("recipient", {}))
            content = previews.render(brief, slot, text, data, reader)
        except RenderError as error:
            raise Refused("data", f"Cannot be rendered: {error}.") from None
        shown = shapes.RenderedMessage().fields.keys()
        return Response({name: value for name, value in content._asdict().items() if name in shown})


class SendTest(TemplateEndpoint):
    @extend_schema(request=shapes.TemplateTest, responses={202: shapes.SentTest})
    def post(self, request: Request) -> Response:
        """Sends a text at once, whatever the preferences. Needs the `send` scope too."""
        if not self.caller.may(Scope.SEND):
            raise exceptions.PermissionDenied(f"The key lacks the '{Scope.SEND}' scope.")
        values = shapes.TemplateTest.parse(self.body)
        brief, slot = self.named(values)
        text = self.over_latest(brief, slot, values)
        event = previews.send_test(brief, slot, text, values.get("data"), values["to"])
        return Response({"event": event.pk}, 202)


urlpatterns = [
    path("templates", Templates.as_view()),
    path("templates/preview", Preview.as_view()),
    path("templates/test", SendTest.as_view()),
    path("templates/<int:template_id>", OneTemplate.as_view()),
    path("templates/<int:template_id>/versions", Versions.as_view()),
    path("templates/<int:template_id>/publish", Publish.as_view()),
    *template_files.urlpatterns,
]
