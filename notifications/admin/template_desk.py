"""What the pages for a type's templates share."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern
from django.utils.functional import cached_property
from django.utils.http import urlencode

from notifications.admin.base import ConsoleAdmin, url_of
from notifications.admin.editor import EditorField, Saved
from notifications.admin.scope import choosable, tenant_ids, tenants_of
from notifications.features.authoring import versions
from notifications.features.authoring.texts import Brief, Slot
from notifications.features.authoring.versions import Standing
from notifications.infra.errors import Refused
from notifications.models import NotificationType, TemplateVersion, Tenant

ALL_TENANTS = "*"


class Desk:
    """One type's templates, for the tenant that the address names, or for all of them."""

    def __init__(self, request: HttpRequest, type_: NotificationType) -> None:
        self.request, self.type = request, type_
        tenants = tenants_of(request).order_by("id")
        self.owners: dict[str, Tenant | None]
        if type_.tenant_id:
            self.owners = {tenant.slug: tenant for tenant in tenants.filter(pk=type_.tenant_id)}
        else:
            self.owners = {t.slug: t for t in tenants.exclude(notificationtype__key=type_.key)}
            self.owners |= {ALL_TENANTS: None} if request.user.is_superuser else {}
        self.chosen = request.GET.get("tenant") or next(iter(self.owners), "")
        if self.chosen not in self.owners:
            raise Http404
        self.owner = self.owners[self.chosen]
        self.may_write = request.user.has_perm("notifications.change_template")

    @property
    def brief(self) -> Brief:
        return Brief(self.type, self.owner or Tenant.default())

    @cached_property
    def standings(self) -> dict[Slot, Standing]:
        return versions.standings(self.type, self.owner)

    @property
    def drafts(self) -> list[TemplateVersion]:
        return [each.draft for each in self.standings.values() if each.draft]

    @property
    def editor_url(self) -> str:
        return self.url("templates")

    def url(self, page: str, **query: Any) -> str:
        return f"{url_of(self.type, page)}?{urlencode({'tenant': self.chosen, **query})}"

    def form(self, posted: Any = None) -> forms.Form:
        form = forms.Form(posted)
        form.fields["texts"] = EditorField(
            self.request,
            self.brief,
            {
                slot: self._saved(slot, s, s.latest)
                for slot, s in self.standings.items()
                if s.latest
            },
            is_template=True,
            adds_fields=self.request.user.has_perm("notifications.change_notificationtype"),
            disabled=not self.may_write,
            required=False,
        )
        return form

    def _saved(self, slot: Slot, standing: Standing, version: TemplateVersion) -> Saved:
        if standing.draft:
            note = f"{version} is a draft"
        else:
            note = "The default text" if version == standing.default else f"{version} is live"
        history = self.url("versions", **{**slot._asdict(), "for_batch": slot.for_batch or ""})
        return Saved(version.text, bool(standing.draft), note, history)


class DeskPages(ConsoleAdmin):
    def at_desk(self, name: str, page: Callable[[Desk], HttpResponse]) -> URLPattern:
        def view(request: HttpRequest, pk: int) -> HttpResponse:
            self.require(request, "view")
            type_ = get_object_or_404(choosable(request, self.model.objects.all()), pk=pk)
            if copy := _replacement(request, type_):
                return redirect(url_of(copy, "templates"))
            desk = Desk(request, type_)
            if request.method == "POST" and not desk.may_write:
                raise PermissionDenied
            try:
                return page(desk)
            except Refused as refusal:
                messages.error(request, refusal.problem)
                return redirect(desk.editor_url)

        return self.route("<int:pk>", name, view)

    def note(self, desk: Desk, action: str) -> None:
        self.record(desk.request, action, [desk.type], desk.owner)

    def show(self, desk: Desk, name: str, title: str, **context: Any) -> HttpResponse:
        template = f"admin/editor/{name}.html"
        return self.page(desk.request, template, title, desk.type, desk=desk, **context)


def _replacement(request: HttpRequest, type_: NotificationType) -> NotificationType | None:
    """A copy of the shared type, when each of this person's tenants uses one in its place."""
    if type_.tenant_id or request.user.is_superuser:
        return None
    ids = tenant_ids(request)
    copies = list(NotificationType.objects.filter(key=type_.key, tenant__in=ids).order_by("id"))
    return copies[0] if copies and len(copies) == len(ids) else None
