"""The form for a draft: its texts, who it is for, and when it goes."""

import re
from datetime import datetime
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from django import forms
from django.http import HttpRequest
from unfold import widgets

from notifications.admin import refusals
from notifications.admin.editor import EditorField, Saved
from notifications.features.broadcasts import drafts
from notifications.infra import tables
from notifications.infra.errors import Refused
from notifications.models import Channel, Tenant
from notifications.models.broadcast import Broadcast
from notifications.models.fields import language_tag, validate_language
from notifications.notification_types.general import UPDATES

STRANGERS_SHOWN = 5
_PLACES = {"send_at": "moment", "local_time": "moment", "texts": "message"}


class WallTime(forms.Field):
    widget = widgets.UnfoldAdminTextInputWidget(attrs={"type": "datetime-local"})

    def to_python(self, value: str | None) -> datetime | None:
        try:
            return datetime.fromisoformat(value).replace(tzinfo=None) if value else None
        except ValueError:
            raise forms.ValidationError("Enter a date and a time.") from None


class BroadcastForm(forms.ModelForm[Broadcast]):
    request: ClassVar[HttpRequest]
    tenant: ClassVar[Tenant]

    message = forms.Field()  # the editor, which needs the request
    channels = forms.MultipleChoiceField(
        choices=Channel.choices, widget=widgets.UnfoldAdminCheckboxSelectMultipleWidget
    )
    languages = forms.CharField(
        required=False,
        widget=widgets.UnfoldAdminTextInputWidget,
        help_text="Any of these, like: en, pt-BR. Blank for all.",
    )
    attributes = forms.CharField(
        required=False,
        widget=widgets.UnfoldAdminTextareaWidget(attrs={"rows": 3, "placeholder": "plan = pro"}),
        help_text="All of these, one to a line.",
    )
    file = forms.FileField(
        required=False,
        widget=widgets.UnfoldAdminFileFieldWidget,
        help_text="CSV or .xlsx, with a column headed id, email or phone.",
    )
    skip_strangers = forms.BooleanField(
        label="Leave out rows that name no recipient",
        required=False,
        widget=widgets.UnfoldBooleanWidget,
    )
    timing = forms.ChoiceField(label="Send", widget=widgets.UnfoldAdminRadioSelectWidget)
    moment = WallTime(label="Date and time", required=False)

    class Meta:
        model = Broadcast
        fields = ("name", "category", "channels", "audience", "topic", "languages", "attributes")

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        draft, tenant = self.instance, self.tenant
        draft.tenant = tenant
        fields: dict[str, Any] = self.fields
        saved = {slot: Saved(text) for slot, text in drafts.texts_of(draft).items()}
        fields["message"] = EditorField(
            self.request, drafts.brief(tenant), saved, ticked_in="channels", required=False
        )
        fields["category"].queryset = categories = drafts.categories(tenant)
        fields["topic"].queryset = tenant.topics.order_by("key")
        fields["timing"].choices = [
            ("now", "As soon as it is confirmed"),
            ("at", f"At a time ({tenant.timezone})"),
            ("local", "At a local time, in each recipient's zone"),
        ]
        if draft.recipient_ids:
            fields["file"].help_text += f" The list now has {len(draft.recipient_ids):,} people."
        wall = draft.send_at and draft.send_at.astimezone(ZoneInfo(tenant.timezone)).isoformat()
        self.initial = {
            **self.initial,
            "category": draft.category_id or categories.filter(key=UPDATES.key).first(),
            "channels": draft.channels or list(drafts.DEFAULT_CHANNELS),
            "languages": ", ".join(draft.languages),
            "attributes": "\n".join(
                f"{name} = {value}" for name, value in draft.attributes.items()
            ),
            "timing": "at" if wall else "local" if draft.local_time else "now",
            "moment": (wall or draft.local_time)[:16],
        }

    def clean_languages(self) -> list[str]:
        tags = re.findall(r"[^\s,;]+", self.cleaned_data["languages"])
        for tag in tags:
            validate_language(tag)
        return list(map(language_tag, tags))

    def clean_attributes(self) -> dict[str, str]:
        pairs = [line.partition("=") for line in self.cleaned_data["attributes"].splitlines()]
        wanted = [
            (name.strip(), value.strip()) for name, _, value in pairs if (name + value).strip()
        ]
        if not all(name and value for name, value in wanted):
            raise forms.ValidationError("Write each line like: plan = pro")
        if len(dict(wanted)) < len(wanted):
            raise forms.ValidationError("Name each attribute once: people must match every line.")
        return dict(wanted)

    def _post_clean(self) -> None:
        super()._post_clean()  # type: ignore[misc]
        if self.errors:
            return
        with refusals.shown_on(self, _PLACES):
            drafts.write(self.instance, self.cleaned_data["message"].texts)
            self._set_time(self.cleaned_data["timing"], self.cleaned_data["moment"])
            if self.instance.audience == Broadcast.Audience.LIST:
                self._set_list(self.cleaned_data["file"])
            drafts.check(self.instance)

    def _set_time(self, timing: str, wall: datetime | None) -> None:
        draft = self.instance
        draft.send_at, draft.local_time = None, ""
        if timing != "now" and not wall:
            raise Refused("moment", "Is needed for this choice.")
        if wall and timing == "at":
            draft.send_at = wall.replace(tzinfo=ZoneInfo(self.tenant.timezone))
        elif wall and timing == "local":
            draft.local_time = wall.isoformat(timespec="seconds")

    def _set_list(self, file: Any) -> None:
        if file:
            tables.check_size(file.size)
            self.instance.recipient_ids, strangers = drafts.read_list(self.tenant, file.read())
            if strangers and not self.cleaned_data["skip_strangers"]:
                first = " ".join(strangers[:STRANGERS_SHOWN])
                raise Refused("file", f"Rows that name no recipient: {len(strangers):,}. {first}")
        if not self.instance.recipient_ids:
            raise Refused("file", "Choose a file that names at least one recipient.")
