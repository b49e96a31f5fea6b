from typing import Any

from babel import Locale
from django import forms
from django.contrib import admin
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminTextInputWidget

from notifications.admin import refusals
from notifications.admin.scope import tenants_of
from notifications.admin.shared_rows import SharedRowsAdmin
from notifications.features.authoring import catalogue
from notifications.models import Category, Channel
from notifications.models.fields import language_tag, validate_language

LABEL = "label_"


def _line(label: str, **options: Any) -> forms.CharField:
    return forms.CharField(
        label=label, max_length=200, required=False, widget=UnfoldAdminTextInputWidget, **options
    )


class CategoryForm(forms.ModelForm[Category]):
    """The admin adds a field for each language."""

    channels_off_by_default = forms.MultipleChoiceField(
        choices=Channel.choices, required=False, widget=UnfoldAdminCheckboxSelectMultipleWidget
    )
    new_language = _line("Another language", validators=[validate_language], help_text="Like de.")
    new_label = _line("Its label")

    def clean(self) -> None:
        super().clean()
        values = self.cleaned_data
        labels = {k.removeprefix(LABEL): v for k, v in values.items() if k.startswith(LABEL) and v}
        if values.get("new_language") and values.get("new_label"):
            labels[language_tag(values["new_language"])] = values["new_label"]
        elif "new_language" in values and (values["new_language"] or values.get("new_label")):
            raise forms.ValidationError("Another language needs both its tag and its label.")
        self.instance.labels = labels
        if not self.errors:
            for name in values.keys() & {"key", "tenant"}:
                setattr(self.instance, name, values[name])
            with refusals.shown_on(self):
                catalogue.check_category(self.instance)


@admin.register(Category)
class CategoryAdmin(SharedRowsAdmin):
    menu_icon = "tune"
    form = CategoryForm
    list_display = ["__str__", "key", "group", "languages", "on_by_default", "tenant"]
    list_select_related = ["tenant"]
    readonly_fields = ["all_labels"]
    search_fields = ["key", "group"]
    ordering = ["group", "key"]

    def languages(self, category: Category) -> str:
        return ", ".join(sorted(category.labels))

    @admin.display(description="Labels")
    def all_labels(self, category: Category) -> str:
        return " · ".join(f"{label} ({tag})" for tag, label in category.labels.items())

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        labels = [*self._label_fields(request, obj), ("new_language", "new_label")]
        if obj and not self.has_change_permission(request, obj):
            labels = ["all_labels"]
        return [
            (None, {"fields": ["tenant", "key", "group"]}),
            ("What people see in their preferences", {"fields": labels}),
            ("Until someone chooses", {"fields": ["on_by_default", "channels_off_by_default"]}),
        ]

    def get_form(self, request: HttpRequest, obj: Any = None, **options: Any) -> Any:
        form = type("CategoryForm", (CategoryForm,), dict(self._label_fields(request, obj)))
        return super().get_form(request, obj, **options | {"form": form})

    def _label_fields(self, request: HttpRequest, obj: Any) -> dict[str, forms.CharField]:
        labels = obj.labels if obj else {}
        tags = ["en", *tenants_of(request).values_list("language", flat=True), *labels]
        names = Locale("en").languages
        return {
            LABEL + tag: _line(names.get(tag.replace("-", "_"), tag), initial=labels.get(tag))
            for tag in tags
        }
