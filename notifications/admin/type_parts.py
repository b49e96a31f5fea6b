"""The tables on a type's settings page: its data fields, its channels and its nudges."""

from typing import Any

from django import forms
from django.db import models
from django.http import HttpRequest
from unfold.admin import TabularInline
from unfold.widgets import UnfoldAdminSelectWidget

from notifications.admin.durations import DurationField
from notifications.admin.scope import ScopedChoices
from notifications.admin.shared_rows import may_edit
from notifications.features.authoring import catalogue, documents
from notifications.infra.errors import Refused
from notifications.models import Channel, DataField, Nudge, TypeChannel, conditions

STARTING_CHANNELS = (Channel.IN_APP, Channel.EMAIL)


class TypeFields(ScopedChoices):
    """Durations and conditions, on the type and on its parts."""

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        if isinstance(db_field, models.DurationField):
            return db_field.formfield(form_class=DurationField)
        if db_field.name == "condition":
            names = [conditions.UNREAD] * (db_field.model is Nudge) + sorted(conditions.registered)
            return forms.ChoiceField(
                label="Only if",
                choices=[("", "Always"), *((name, name) for name in names)],
                initial=db_field.get_default(),
                required=False,
                widget=UnfoldAdminSelectWidget,
                help_text="Checked just before sending.",
            )
        field: Any = super().formfield_for_dbfield(db_field, request, **options)
        if db_field.name in ("follow_up", "tenant"):
            field.widget = field.widget.widget  # without the links that add and edit one
        return field


class _Part(TypeFields, TabularInline):  # type: ignore[misc]
    extra = 0
    hide_title = True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_edit(request, obj) and request.user.has_perm(
            "notifications.change_notificationtype"
        )

    has_add_permission = has_delete_permission = has_change_permission

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True  # whoever may see the type


class _DataFields(forms.BaseInlineFormSet[Any, Any, Any]):
    def clean(self) -> None:
        super().clean()
        if any(self.errors) or self.instance.category_id is None:
            return
        kept = [form.cleaned_data for form in self.forms if not form.cleaned_data.get("DELETE")]
        try:
            catalogue.check_type(self.instance, [each["name"] for each in kept if each])
        except Refused as refusal:
            setting = refusal.field.replace("_", " ").capitalize()
            raise forms.ValidationError(f"{setting}: {refusal.problem}") from None


class DataFieldInline(_Part):
    model = DataField
    formset = _DataFields
    fields = documents.DATA_FIELD


class _ChannelForm(forms.ModelForm[TypeChannel]):
    def has_changed(self) -> bool:
        # A row that a new type starts with counts even if it is left as it is.
        is_offered = self.instance.pk is None and "channel" in self.initial
        return is_offered or super().has_changed()


class _Channels(forms.BaseInlineFormSet[Any, Any, Any]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if kwargs["instance"].pk is None:
            kwargs["initial"] = [{"channel": channel} for channel in STARTING_CHANNELS]
        super().__init__(*args, **kwargs)


class ChannelInline(_Part):
    model = TypeChannel
    form = _ChannelForm
    formset = _Channels
    max_num = len(Channel)
    fields = documents.CHANNEL

    def get_extra(self, request: HttpRequest, obj: Any = None, **options: Any) -> int:
        return 0 if obj else len(STARTING_CHANNELS)


class NudgeInline(_Part):
    model = Nudge
    fk_name = "type"
    fields = ["follow_up", "after", "condition"]
