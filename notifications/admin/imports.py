"""Uploading a file of recipients, looking over its preview, and confirming it."""

from typing import Any

import phonenumbers
from babel import Locale
from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold import widgets

from notifications.admin.base import TenantAdmin, badge, url_of
from notifications.admin.scope import tenant_ids, tenants_of
from notifications.features import recipient_imports
from notifications.features.people_files import Column
from notifications.infra import tables
from notifications.infra.errors import Refused
from notifications.models import Tenant
from notifications.models.recipient_import import RecipientImport

State = RecipientImport.State
_TONES = {State.READY: "warning", State.DONE: "done", State.FAILED: "failed"}


def _countries() -> list[tuple[str, str]]:
    names = Locale("en").territories
    named = [(code, str(names.get(code, code))) for code in phonenumbers.SUPPORTED_REGIONS]
    return [("", "They all have a country code"), *sorted(named, key=lambda pair: pair[1])]


class UploadForm(forms.Form):
    tenant = forms.ModelChoiceField(
        Tenant.objects.none(), empty_label=None, widget=widgets.UnfoldAdminSelectWidget
    )
    file = forms.FileField(widget=widgets.UnfoldAdminFileFieldWidget)
    country = forms.ChoiceField(
        label="Country of the phone numbers",
        choices=_countries,
        required=False,
        widget=widgets.UnfoldAdminSelectWidget,
    )

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST or None, request.FILES or None)
        tenant: Any = self.fields["tenant"]
        tenant.queryset, tenant.initial = tenants_of(request), next(iter(tenant_ids(request)), None)

    def start(self) -> RecipientImport | None:
        tenant, file, country = (self.cleaned_data[name] for name in self.fields)
        try:
            tables.check_size(file.size)
            return recipient_imports.start(tenant, file.name, file.read(), country)
        except Refused as refusal:
            self.add_error("file", refusal.problem)
            return None


@admin.register(RecipientImport)
class ImportAdmin(TenantAdmin):
    menu_icon = "upload_file"
    list_display = ["file_name", "progress", "new", "existing", "refused", "created_at", "tenant"]
    list_select_related = ["tenant"]
    ordering = ["-id"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[RecipientImport]:
        return super().get_queryset(request).defer("content")

    @admin.display(description="State")
    def progress(self, job: RecipientImport) -> str:
        return badge(job.get_state_display().lower(), _TONES.get(State(job.state), "pending"))

    def add_view(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        self.require(request, "add")
        form = UploadForm(request)
        if form.is_valid() and (job := form.start()):
            self.record(request, "Uploaded", [job])
            return redirect(url_of(job))
        return self.page(request, "admin/import_upload.html", "Import recipients", None, form=form)

    def change_view(self, request: HttpRequest, object_id: str, **options: Any) -> HttpResponse:
        job = self.row_or_404(request, object_id, "view")
        if request.method == "POST":
            self.require(request, "add")
            if recipient_imports.confirm(job):
                self.record(request, "Confirmed", [job])
            else:
                messages.warning(request, "It is not waiting to be confirmed.")
            return redirect(request.path)
        columns = [Column(*each) for each in job.columns]
        context = {
            "state": self.progress(job),
            "may_confirm": self.has_add_permission(request),
            "columns": columns,
            "sample": [[column.value_in(person) for column in columns] for person in job.sample],
        }
        return self.page(request, "admin/import.html", job.file_name, job, **context)
