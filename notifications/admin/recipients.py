"""Recipients: their timeline, profile and preferences, and handing over or erasing their data."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from unfold.admin import TabularInline
from unfold.decorators import action
from unfold.widgets import UnfoldAdminTextareaWidget

from notifications.admin import timeline
from notifications.admin.base import ReadOnly, TenantAdmin, link, url_of
from notifications.admin.choices import time_zone_field
from notifications.admin.dialogs import dialog, leave
from notifications.admin.preferences import PreferencesForm, change_log
from notifications.features import finding, people_files, personal_data, recipients
from notifications.models import DeviceToken, Recipient


class DeviceInline(ReadOnly, TabularInline):  # type: ignore[misc]
    model = DeviceToken
    fields = ["platform", "kind", "is_active", "registered_at", "last_used_at"]
    hide_title = True


class RecipientForm(forms.ModelForm[Recipient]):
    timezone = time_zone_field(required=False)

    class Meta:
        widgets = {"attributes": UnfoldAdminTextareaWidget(attrs={"rows": 3})}
        help_texts = {
            "external_id": "The id that your own systems know them by.",
            "phone": "With its country code, like +351912345678.",
            "language": "Like en or pt-BR. The tenant's when blank.",
            "attributes": 'For templates and broadcast filters, like {"plan": "pro"}.',
            "is_active": "Someone who is not gets nothing, not even mandatory messages.",
        }


@admin.register(Recipient)
class RecipientAdmin(TenantAdmin):
    menu_icon = "group"
    form = RecipientForm
    list_display = ["person", "known_as", "email", "phone", "language", "is_active", "tenant"]
    list_display_links = None
    list_select_related = ["tenant"]
    list_filter = ["is_active"]
    ordering = ["-id"]
    sortable_by = ()
    search_fields = ["external_id"]
    search_help_text = "Id, name, email or phone"
    fields = ["tenant", "external_id", *Recipient.PROFILE]
    readonly_once_saved = ["tenant", "external_id"]
    change_form_outer_before_template = "admin/recipient_tabs.html"
    actions = ["export_chosen"]
    actions_list = ["import_file", "export_all"]
    actions_detail = ["export_data", "erase"]

    def get_search_results(
        self, request: HttpRequest, rows: QuerySet[Recipient], term: str
    ) -> tuple[QuerySet[Recipient], bool]:
        term = term.replace("\0", "").strip()
        return finding.recipients(rows, term) if term else rows, False

    def get_inlines(self, request: HttpRequest, obj: Recipient | None) -> list[Any]:
        return [DeviceInline] if obj and obj.devices.exists() else []

    def get_urls(self) -> list[Any]:
        views = (self.timeline, self.preferences)
        own = [self.route("<path:object_id>", view.__name__, view) for view in views]
        return [*own, *super().get_urls()]

    @admin.display(description="Name")
    def person(self, recipient: Recipient) -> str:
        return link(url_of(recipient, "timeline"), recipient)

    @admin.display(description="Id")
    def known_as(self, recipient: Recipient) -> str:
        return "Guest" if recipient.is_guest else recipient.external_id

    def save_model(self, request: HttpRequest, row: Recipient, form: Any, change: bool) -> None:
        if not change:
            row.save()
            return
        values = {name: getattr(row, name) for name in form.changed_data}
        if "attributes" in values:  # which are merged, so one that was removed must be named
            values["attributes"] = dict.fromkeys(form.initial["attributes"]) | row.attributes
        recipients.update(row, values)

    def timeline(self, request: HttpRequest, object_id: str) -> HttpResponse:
        recipient = self.row_or_404(request, object_id, "view")
        if not request.user.has_perm("notifications.view_notification"):
            return redirect(url_of(recipient))
        context = timeline.context(recipient, request.GET.get("before", ""))
        return self._tab(request, "Timeline", recipient, **context)

    def preferences(self, request: HttpRequest, object_id: str) -> HttpResponse:
        recipient = self.row_or_404(request, object_id, "view")
        may_change = self.has_change_permission(request, recipient)
        if request.method == "POST" and not may_change:
            raise PermissionDenied
        form = PreferencesForm(recipient, request.POST or None)
        if form.is_valid() and form.save(f"staff ({request.user.get_username()})"):
            self.record(request, "Changed preferences", [recipient])
            messages.success(request, "Preferences saved.")
            return redirect(request.path)
        context = {"form": form, "may_change": may_change, "changes": change_log(recipient)}
        return self._tab(request, "Preferences", recipient, **context)

    @admin.action(description="Export as CSV", permissions=["export"])
    def export_chosen(self, request: HttpRequest, rows: QuerySet[Recipient]) -> Any:
        return StreamingHttpResponse(
            people_files.export(rows),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": 'attachment; filename="recipients.csv"'},
        )

    @action(description="Import", icon="upload", permissions=["import"])  # type: ignore[untyped-decorator]
    def import_file(self, request: HttpRequest) -> HttpResponse:
        return redirect("admin:notifications_recipientimport_add")

    @action(description="Export all", icon="download", permissions=["export"])  # type: ignore[untyped-decorator]
    def export_all(self, request: HttpRequest) -> Any:
        self.record(request, "Exported all as CSV")
        return self.export_chosen(request, self.get_queryset(request))

    @action(description="Export their data", icon="download", permissions=["export"])  # type: ignore[untyped-decorator]
    def export_data(self, request: HttpRequest, object_id: str) -> HttpResponse:
        recipient = self.row_or_404(request, object_id)
        self.record(request, "Exported their data", [recipient])
        return JsonResponse(
            personal_data.export(recipient),
            json_dumps_params={"indent": 2, "ensure_ascii": False},
            headers={
                "Content-Disposition": f'attachment; filename="recipient-{recipient.pk}.json"'
            },
        )

    @dialog(
        *("Erase", "delete_forever", "erase", "Erase this recipient?"),
        "Their profile, messages, devices, preferences and all that any app keeps about them are "
        "deleted. This cannot be undone.",
    )
    def erase(self, request: HttpRequest, form: Any, object_id: str) -> HttpResponse:
        recipient = self.row_or_404(request, object_id)
        personal_data.erase(recipient)
        self.record(request, "Erased", [recipient])
        messages.success(request, "The recipient has been erased.")
        return leave(request, reverse("admin:notifications_recipient_changelist"))

    def has_import_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("notifications.add_recipientimport")

    def has_export_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        return bool(self.has_change_permission(request))

    def has_erase_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        return request.user.has_perm("notifications.delete_recipient")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # a plain delete would leave their data in events

    def _tab(self, request: HttpRequest, tab: str, row: Recipient, **context: Any) -> HttpResponse:
        allowed = self.get_actions_detail(request, row.pk)
        buttons = self._get_actions_navigation(self.actions_detail, allowed, row.pk)
        template = f"admin/recipient_{tab.lower()}.html"
        return self.page(request, template, tab, row, tab=tab, actions_detail=buttons, **context)
