from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from notifications.admin import refusals
from notifications.admin.base import TenantAdmin
from notifications.features import suppression_lists
from notifications.models import Channel, Suppression


class SuppressionForm(forms.ModelForm[Suppression]):
    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        if {"channel", "address"} <= given.keys():
            with refusals.shown_on(self):
                draft = suppression_lists.draft(given["address"], "", given["channel"])
                given["address"] = draft.address


@admin.register(Suppression)
class SuppressionAdmin(TenantAdmin):
    menu_icon = "block"
    form = SuppressionForm
    list_display = ["address", "channel", "cause", "created_at", "tenant"]
    list_select_related = ["tenant"]
    list_filter = ["channel", "cause"]
    search_fields = ["address"]

    def formfield_for_choice_field(
        self, db_field: Any, request: HttpRequest, **options: Any
    ) -> Any:
        if db_field.name == "channel":
            options["choices"] = [(c, Channel(c).label) for c in suppression_lists.CHANNELS]
        return super().formfield_for_choice_field(db_field, request, **options)
