"""The field, and the widget that starts its script. The form gets back only what was edited."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import orjson
from django import forms
from django.forms.widgets import Script
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.urls import reverse
from django.utils.safestring import SafeString

from notifications.features.authoring import checks, previews, texts, variables
from notifications.features.authoring.texts import Brief, Slot, Text
from notifications.infra import documents
from notifications.infra.errors import Refused
from notifications.models import Channel, TemplateVersion
from notifications.pipeline.policy import NEVER_HELD
from notifications.transports import TRANSPORTS

ICONS = {
    "in_app": "inbox",
    "email": "mail",
    "push": "smartphone",
    "sms": "sms",
    "webhook": "webhook",
}


class Saved(NamedTuple):
    """A text that the editor opens with."""

    text: Mapping[str, str]
    is_draft: bool = False
    note: str = ""
    history_url: str = ""


class Written(NamedTuple):
    texts: dict[Slot, Text]  # all of them, as they now stand
    edited: dict[Slot, Text]
    sample: dict[str, Any] | None = None  # if it was edited


class EditorField(forms.Field):
    def __init__(
        self,
        request: HttpRequest,
        brief: Brief,
        saved: Mapping[Slot, Saved],
        *,
        channels: Collection[str] = (),
        ticked_in: str = "",
        is_template: bool = False,
        adds_fields: bool = False,
        **options: Any,
    ) -> None:
        """`channels` are the tabs, by default every channel. `ticked_in` names the form's
        checkboxes that say which of them are in use.

        A text of a type's template cannot be removed, and may have a twin for batches.
        """
        self.brief, self.saved, self.is_template = brief, saved, is_template
        self.channels = list(channels or [Channel.IN_APP, *TRANSPORTS])
        self._request, self._adds_fields, self._ticked_in = request, adds_fields, ticked_in
        super().__init__(widget=_Editor(self), **{"label": "", **options})

    def clean(self, value: Any) -> Written:
        written = self.read(None if self.disabled else value)
        # A broadcast is sent as a whole, so each of its texts must be sound.
        errors = [
            f"{slot}, {problem.field.replace('_', ' ')}: {problem}"
            for slot, text in (written.edited if self.is_template else written.texts).items()
            for problem in checks.problems(self.brief, slot, text)
        ]
        if errors:
            raise forms.ValidationError(errors)
        if self.required and not written.texts:
            raise forms.ValidationError("Write the message for at least one channel.")
        return written

    def read(self, value: str | None) -> Written:
        """What was posted, before any check of what its texts say."""
        all_ = {slot: texts.read(slot.channel, each.text) for slot, each in self.saved.items()}
        edited = {}
        try:
            posted = orjson.loads(value or "{}")
            for entry in posted.get("texts", ()):
                if (slot := Slot.read(entry)).channel not in self.channels:
                    raise Refused("channel", "Is not one of the editor's.")
                if entry["text"] is None:
                    all_.pop(slot, None)
                else:
                    all_[slot] = edited[slot] = texts.read(slot.channel, entry["text"])
            sample = posted.get("sample")
            sample = None if sample is None else documents.checked(dict(sample), "sample")
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None
        except (ValueError, TypeError, KeyError, AttributeError):
            raise forms.ValidationError("The editor's text cannot be read.") from None
        return Written(all_, edited, sample)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(data) and not self.disabled

    def settings(self) -> dict[str, Any]:
        """All that the script needs."""
        type_, tenant, has_data = self.brief
        user: Any = self._request.user
        linked = tenant.recipients.filter(user=user).values_list("external_id", flat=True)
        calls = reverse("admin:notifications_notificationtype_calls", args=[type_.pk, "CALL"])
        return {
            "calls": f"{calls}?tenant={tenant.pk}&has_data={has_data:d}",
            "proseModule": static("django_prose_editor/editor.js"),
            "channels": [self._tab(channel) for channel in self.channels],
            "tickedIn": self._ticked_in,
            "language": tenant.language,
            "saved": [
                {**slot._asdict(), **each._asdict(), "text": texts.read(slot.channel, each.text)}
                for slot, each in self.saved.items()
            ],
            "variables": [each._asdict() for each in variables.offered(self.brief)],
            "dataFields": [{"name": f.name, "kind": f.kind} for f in variables.fields(self.brief)],
            "sample": variables.sample(type_),
            "isDigest": variables.has_digest(self.brief, Slot("", "")),
            "readerName": previews.READER.name,
            "testTo": linked.first() or user.email,
            "isTemplate": self.is_template,
            "addsFields": self._adds_fields,
            "isReadOnly": self.disabled,
        }

    def _tab(self, channel: str) -> dict[str, Any]:
        type_ = self.brief.type
        use = type_.by_channel.get(channel)
        is_held = not (type_.is_urgent or type_.is_mandatory or type_.is_summary)
        return {
            "key": channel,
            "label": Channel(channel).label,
            "icon": ICONS.get(channel, "forum"),
            "fields": texts.fields_of(channel),
            "isOff": self.is_template and not (use and use.is_on),
            "batches": self.is_template and is_held and channel not in NEVER_HELD,
        }


class _Editor(forms.Widget):
    class Media:
        css = {"all": ["tocsin/editor/editor.css", "tocsin/previews.css"]}
        js = [Script("tocsin/editor/editor.js", type="module")]

    def __init__(self, field: EditorField) -> None:
        super().__init__()
        self._field = field

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        context = {"name": name, "value": value or "", "layouts": TemplateVersion.Layout.choices}
        return render_to_string(
            "admin/editor/widget.html", context | {"settings": self._field.settings()}
        )
