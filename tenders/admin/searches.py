from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone

from notifications.admin.base import PersonalAdmin, ReadOnly
from notifications.infra.errors import Refused
from tenders import searches
from tenders.filters import validation
from tenders.models import DigestSetting, SavedSearch, TenderMatch


class SearchForm(forms.ModelForm[SavedSearch]):
    def clean_filters(self) -> dict[str, Any]:
        try:
            return validation.checked(self.cleaned_data["filters"] or {})
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None

    def clean_recipient(self) -> Any:
        try:
            searches.check_room(self.cleaned_data["recipient"])
        except Refused as refusal:
            raise forms.ValidationError(refusal.problem) from None
        return self.cleaned_data["recipient"]

    class Meta:
        help_texts = {
            "filters": 'Like {"keywords": ["cleaning"], "cpv": ["90910000"]}. '
            f"Any of: {', '.join(validation.NAMES)}."
        }


@admin.register(SavedSearch)
class SavedSearchAdmin(PersonalAdmin):
    menu_icon = "saved_search"
    form = SearchForm
    list_display = ["name", "recipient", "instant_alert", "is_active", "problem", "created_at"]
    list_filter = ["instant_alert", "is_active"]
    readonly_once_saved = ["recipient", "problem", "open_now"]

    @admin.display(description="Open tenders that pass")
    def open_now(self, search: SavedSearch) -> int | None:
        return None if search.problem else searches.browse(search.filters).count()

    def get_deleted_objects(self, rows: Any, request: HttpRequest) -> Any:
        """Its matches go with it, though nobody may delete one alone."""
        return [str(each) for each in rows], {self.opts.verbose_name_plural: len(rows)}, set(), []


@admin.register(TenderMatch)
class TenderMatchAdmin(ReadOnly, PersonalAdmin):
    menu_icon = "join_inner"
    tenant_path = "search__recipient__tenant"
    list_display = fields = ["tender", "search", "person", "created_at", "notified_at"]
    list_select_related = ["tender", "search__recipient"]
    list_filter = [("notified_at", admin.EmptyFieldListFilter)]
    search_fields = [f"search__{name}" for name in PersonalAdmin.search_fields]

    @admin.display(description="Recipient")
    def person(self, match: TenderMatch) -> str:
        return str(match.search.recipient)


@admin.register(DigestSetting)
class DigestSettingAdmin(PersonalAdmin):
    menu_icon = "schedule_send"
    list_display = ["recipient", "interval"]
    list_filter = ["interval"]
    readonly_once_saved = ["recipient"]

    def save_model(self, request: HttpRequest, setting: Any, form: Any, change: bool) -> None:
        setting.settled_at = timezone.now()
        setting.save()
