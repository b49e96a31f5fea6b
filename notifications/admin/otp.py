"""The policies for one-time codes, and the log of those sent. No page can show a code."""

from django import forms
from django.contrib import admin

from notifications.admin import refusals
from notifications.admin.base import ReadOnly, TenantAdmin
from notifications.features import otp_policies
from notifications.models import Tenant
from notifications.models.otp import OneTimeCode, OtpPolicy


class OtpPolicyForm(forms.ModelForm[OtpPolicy]):
    def clean_type_key(self) -> str:
        key: str = self.cleaned_data["type_key"]
        with refusals.shown_on(self, {"policy": "type_key"}):
            otp_policies.carrier(self.cleaned_data.get("tenant") or Tenant.default(), key)
        return key


@admin.register(OtpPolicy)
class OtpPolicyAdmin(TenantAdmin):
    menu_icon = "password"
    form = OtpPolicyForm
    ordering = ["name"]
    list_display = ["name", "sent_by", "length", "lasts", "max_attempts", "type_key", "used_by"]
    list_select_related = ["tenant"]
    fieldsets = [
        (None, {"fields": ["tenant", "name", "channel", "type_key"]}),
        ("The code", {"fields": ["length", "lifetime", "max_attempts"]}),
        ("Limits", {"fields": ["cool_down", "recipient_limit", "destination_limit"]}),
    ]

    @admin.display(description="Channel")
    def sent_by(self, policy: OtpPolicy) -> str:
        return policy.get_channel_display() or "SMS, or else email"

    @admin.display(description="Lifetime")
    def lasts(self, policy: OtpPolicy) -> str:
        return f"{policy.lifetime} s"

    @admin.display(description="Tenant")
    def used_by(self, policy: OtpPolicy) -> str:
        return str(policy.tenant or "Every tenant")


@admin.register(OneTimeCode)
class OneTimeCodeAdmin(ReadOnly, TenantAdmin):
    menu_icon = "pin"
    ordering = ["-created_at"]
    list_display = ["created_at", "recipient", "purpose", "masked_destination", "status", "tenant"]
    list_select_related = ["recipient", "tenant"]
    list_filter = ["channel", "created_at"]
    search_fields = ["recipient__external_id__exact"]
    search_help_text = "A recipient's id"
    fields = [
        *("id", "tenant", "recipient", "purpose", "policy", "channel", "masked_destination"),
        *("status", "attempts_left", "created_at", "expires_at", "event"),
    ]

    @admin.display(description="Status")
    def status(self, code: OneTimeCode) -> str:
        return str(code.current_state.label)
