from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Prefetch, QuerySet, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.html import format_html, format_html_join
from django.views.decorators.http import require_POST

from notifications.admin import refusals
from notifications.admin.base import badge, link, url_of
from notifications.admin.editor.calls import EditorCalls
from notifications.admin.scope import choosable, tenant_ids, tenants_of
from notifications.admin.shared_rows import SharedRowsAdmin
from notifications.admin.template_files import TemplateFiles
from notifications.admin.template_versions import VersionPages
from notifications.admin.templates import TemplatePages
from notifications.admin.type_parts import ChannelInline, DataFieldInline, NudgeInline, TypeFields
from notifications.features.authoring import catalogue, coverage
from notifications.models import Channel, NotificationType, Template

_TREATMENT: Any = ["is_mandatory", "is_urgent", "is_summary", "expires_after", "entity_field"]
_ADVANCED: Any = [("batch_window", "batch_field"), ("client_type", "envelope"), "condition"]


class TypeForm(forms.ModelForm[NotificationType]):
    def clean(self) -> None:
        super().clean()
        if {"tenant", "key"} <= self.cleaned_data.keys():  # neither is offered after the first save
            with refusals.shown_on(self):
                catalogue.check_new_key(self.cleaned_data["tenant"], self.cleaned_data["key"])


@admin.register(NotificationType)
class TypeAdmin(
    TemplatePages, VersionPages, TemplateFiles, EditorCalls, TypeFields, SharedRowsAdmin
):
    menu_icon = "edit_note"
    form = TypeForm
    list_display = ["title", "group", "on_channels", "languages", "tenant", "settings"]
    list_display_links = None
    list_select_related = ["tenant"]
    list_filter = ["group", "category", "is_mandatory"]
    search_fields = ["name", "key", "group"]
    ordering = ["group", "name"]
    sortable_by = ()
    inlines = [DataFieldInline, ChannelInline, NudgeInline]
    change_form_outer_before_template = "admin/editor/settings_head.html"
    fieldsets = [
        (
            None,
            {"fields": [("name", "key"), "sent_when", ("category", "group"), ("icon", "tenant")]},
        ),
        ("How it is treated", {"fields": _TREATMENT}),
        ("Advanced", {"fields": _ADVANCED, "classes": ["collapse"]}),
    ]

    class Media:
        css = {"all": ["tocsin/editor/editor.css"]}

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        templates = Prefetch("templates", choosable(request, Template.objects.all()))
        changelist.result_list = list(changelist.result_list)
        prefetch_related_objects(changelist.result_list, "channels", templates)
        spoken = dict(tenants_of(request).values_list("id", "language"))
        for type_ in changelist.result_list:
            type_.coverage = coverage.of(type_, spoken)
        return changelist

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = super().get_queryset(request)
        if request.user.is_superuser or len(ids := tenant_ids(request)) != 1:
            return rows
        copies = NotificationType.objects.filter(tenant=ids[0], key=OuterRef("key"))
        return rows.exclude(Exists(copies), tenant=None)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        is_declared = obj and obj.app and obj.tenant_id is None  # it would only come back
        return not is_declared and super().has_delete_permission(request, obj)

    @admin.display(description="Type")
    def title(self, type_: NotificationType) -> str:
        name = link(url_of(type_, "templates"), type_.name)
        return format_html('{} <span class="tocsin-quiet">{}</span>', name, type_.key)

    @admin.display(description="Channels")
    def on_channels(self, type_: NotificationType) -> str:
        on = {use.channel for use in type_.channels.all() if use.is_on}
        return ", ".join(channel.label for channel in Channel if channel in on) or "None"

    def languages(self, type_: Any) -> str:
        written, drafts = type_.coverage
        marks = [
            (f"Missing for {', '.join(Channel(c).label for c in gaps)}", badge(tag, "warning"))
            if gaps
            else ("Published on every channel", badge(tag, "done"))
            for tag, gaps in written.items()
        ]
        marks += [("Not published yet", badge("draft", "pending"))] * drafts
        return format_html_join(" ", '<span title="{}">{}</span>', marks)

    @admin.display(description="")
    def settings(self, type_: NotificationType) -> str:
        return link(url_of(type_), "Settings")

    def render_change_form(self, request: HttpRequest, context: Any, **options: Any) -> Any:
        if (type_ := options.get("obj")) and self._may_copy(request, type_):
            context["copy_for"] = tenants_of(request).exclude(notificationtype__key=type_.key)
        return super().render_change_form(request, context, **options)

    def response_post_save_add(self, request: HttpRequest, obj: Any) -> HttpResponse:
        return redirect(url_of(obj, "templates"))

    def get_urls(self) -> list[Any]:
        return [self.route("<int:pk>", "copy", require_POST(self.copy_view)), *super().get_urls()]

    def copy_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        if not self._may_copy(request, type_ := self.row_or_404(request, pk)):
            raise PermissionDenied
        tenant = get_object_or_404(tenants_of(request), slug=request.POST.get("tenant", ""))
        copy = catalogue.own_copy(type_, tenant)
        self.record(request, "Copied from the shared type", [copy])
        messages.success(request, f"{tenant} now has its own copy of this type.")
        return redirect(url_of(copy))

    def _may_copy(self, request: HttpRequest, type_: NotificationType) -> bool:
        has_use = not request.user.is_superuser or len(tenant_ids(request)) > 1
        return has_use and type_.tenant_id is None and self.has_change_permission(request)
