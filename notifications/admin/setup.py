"""Tenants and their API keys."""

from typing import Any

from django import forms
from django.apps import apps
from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget as Checkboxes
from unfold.widgets import UnfoldAdminColorInputWidget

from notifications.admin.base import TenantAdmin
from notifications.admin.choices import time_zone_field
from notifications.models import ApiKey, Scope, Tenant


class TenantForm(forms.ModelForm[Tenant]):
    disabled_apps = forms.MultipleChoiceField(
        label="Switched off",
        choices=lambda: [(a, apps.get_app_config(a).verbose_name) for a in settings.DOMAIN_APPS],
        required=False,
        widget=Checkboxes,
        help_text="Recipients no longer see these apps' categories, or get their messages.",
    )
    timezone = time_zone_field(required=True, initial="UTC")

    class Meta:
        widgets = {"color": UnfoldAdminColorInputWidget}
        labels = {"color": "Colour"}


@admin.register(Tenant)
class TenantsAdmin(TenantAdmin):
    menu_icon = "apartment"
    tenant_path = "pk"
    form = TenantForm
    list_display = ["platform_name", "slug", "company_name", "language", "timezone"]
    search_fields = ["platform_name", "company_name", "slug"]
    ordering = ["id"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        groups = {
            "Brand": ["platform_name", "company_name", "slug", "host", "logo_url", "color"],
            "Email": ["sender_name", "sender_email", "reply_to"],
            "For recipients who have not chosen": ["language", "timezone"],
            "Apps": ["disabled_apps"],
        }
        placed = {name for names in groups.values() for name in names}
        groups["Other"] = [
            f.name for f in self.opts.fields[1:] if f.editable and f.name not in placed
        ]
        return [(title, {"fields": names}) for title, names in groups.items()]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        if not request.user.is_superuser or obj is None or obj == Tenant.default():
            return False
        return not (obj.recipients.exists() or obj.events.exists())


@admin.register(ApiKey)
class ApiKeyAdmin(TenantAdmin):
    menu_icon = "key"
    list_display = ["name", "starts_with", "may", "is_active", "created_at", "tenant"]
    list_select_related = ["tenant"]
    readonly_once_saved = ["tenant"]
    fields = ["tenant", "name", "scopes", "is_active"]

    def starts_with(self, key: ApiKey) -> str:
        return f"{key.hint}…"

    @admin.display(description="Scopes")
    def may(self, key: ApiKey) -> str:
        return "All" if set(key.scopes) >= set(Scope) else ", ".join(key.scopes)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        if db_field.name != "scopes":
            return super().formfield_for_dbfield(db_field, request, **options)
        offered = [each for each in Scope if each != Scope.FEED or request.user.is_superuser]
        return forms.MultipleChoiceField(
            choices=[(scope.value, scope.label) for scope in offered], widget=Checkboxes
        )

    def save_model(self, request: HttpRequest, key: ApiKey, form: Any, change: bool) -> None:
        if not change:
            form.instance.secret = key.issue()
            return
        if not request.user.is_superuser and Scope.FEED in form.initial["scopes"]:
            key.scopes.append(Scope.FEED)  # their form has no box for it
        key.save()

    def response_add(self, request: HttpRequest, obj: Any, *args: Any) -> HttpResponse:
        # A page of its own, since a flash message would put the secret in a cookie.
        title, url = "Copy the key now", settings.PUBLIC_URL
        return self.page(request, "admin/new_key.html", title, obj, secret=obj.secret, url=url)
