"""The pages that import and export templates."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.decorators import action
from unfold.widgets import UnfoldAdminFileFieldWidget

from notifications.admin.base import ConsoleAdmin
from notifications.admin.scope import tenant_ids, tenants_of
from notifications.features.authoring import files, imports
from notifications.infra.errors import Refused

TYPES = "admin:notifications_notificationtype_changelist"
MAY_IMPORT = ("notifications.change_template", "notifications.change_notificationtype")


class _ForTenant(forms.Form):
    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST or None)
        ids = tenant_ids(request)
        self.fields["tenant"] = forms.ModelChoiceField(
            tenants_of(request).order_by("id"),
            empty_label=None,
            initial=next(iter(ids), None),
            widget=forms.Select({"class": "te-select", "aria-label": "Tenant"})
            if len(ids) > 1
            else forms.HiddenInput,
        )


class TemplateFiles(ConsoleAdmin):
    """Part of the types' admin."""

    actions_list = ["import_templates", "export_templates"]

    def has_import_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perms(MAY_IMPORT)

    @action(description="Import", url_path="import", icon="upload", permissions=["import"])  # type: ignore[untyped-decorator]
    def import_templates(self, request: HttpRequest) -> HttpResponse:
        form, context = _ForTenant(request), {}
        chooser = UnfoldAdminFileFieldWidget({"accept": ".json,application/json"})
        form.fields["file"] = forms.FileField(required=False, widget=chooser)
        if form.is_valid():
            tenant, confirm = form.cleaned_data["tenant"], request.POST.get("confirm")
            upload: Any = request.FILES.get("file")
            try:
                if not (upload or confirm):
                    raise Refused("", "Choose a file.")
                raw = files.load(upload) if upload else request.POST.get("checked", "").encode()
                bundle = files.read(raw)
                if not confirm:
                    # It comes back in the form, so that what is imported is what was shown.
                    context = {"report": imports.preview(tenant, bundle), "checked": bundle.json}
                else:
                    report = imports.run(
                        tenant, bundle, publish=confirm == "publish", author=request.user
                    )
                    self.record(request, f"Imported templates: {report.summary}", [tenant])
                    messages.success(request, f"Imported: {report.summary}.")
                    return redirect(TYPES)
            except Refused as refusal:
                form.add_error(None, str(refusal))
        return self.page(
            request, "admin/editor/import.html", "Import templates", None, form=form, **context
        )

    @action(description="Export", url_path="export", icon="download", permissions=["view"])  # type: ignore[untyped-decorator]
    def export_templates(self, request: HttpRequest) -> HttpResponse:
        form = _ForTenant(request)
        if "seed" in request.POST:
            self.require(request, "import")
            self.record(request, "Seeded the built-in templates")
            messages.success(request, f"Built-in texts added or updated: {imports.seed()}.")
            return redirect(TYPES)
        if form.is_valid():
            tenant = form.cleaned_data["tenant"]
            saving = {"Content-Disposition": f'attachment; filename="{tenant.slug}-templates.json"'}
            return HttpResponse(files.export(tenant), "application/json", headers=saving)
        context = {"form": form, "may_seed": self.has_import_permission(request)}
        return self.page(request, "admin/editor/export.html", "Export templates", None, **context)
