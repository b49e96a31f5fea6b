"""A recipient's preferences as a form, and their log of changes in words."""

from collections.abc import Iterator, Mapping
from copy import copy
from typing import Any

from django import forms
from unfold import widgets

from notifications.admin import refusals
from notifications.features import preferences
from notifications.models import Channel, PreferenceChange, Recipient
from notifications.pipeline.policy import DIGESTS, WEEKDAYS

CHANGES_SHOWN = 50
_PLACES = {"quiet_hours.start": "quiet_start", "quiet_hours.end": "quiet_end"}


def _time(label: str, **options: Any) -> forms.CharField:
    widget = widgets.UnfoldAdminTextInputWidget(attrs={"type": "time"})
    return forms.CharField(label=label, widget=widget, **options)


def _choice(label: str, values: tuple[str, ...]) -> forms.ChoiceField:
    choices = [(value, value.capitalize()) for value in values]
    return forms.ChoiceField(label=label, choices=choices, widget=widgets.UnfoldAdminSelectWidget)


class PreferencesForm(forms.Form):
    """Saves only what was changed on the page, so the rest goes on following the defaults."""

    quiet_start = _time("Quiet hours from", required=False)
    quiet_end = _time("Until", required=False)
    digest = _choice("Digest", DIGESTS)
    digest_time = _time("Digest time")
    digest_day = _choice("Weekly digest on", WEEKDAYS)
    daily_cap = forms.IntegerField(required=False, widget=widgets.UnfoldAdminIntegerFieldWidget)

    def __init__(self, recipient: Recipient, data: Any) -> None:
        in_english = copy(recipient)  # the labels are for staff
        in_english.language = "en"
        now = preferences.describe(in_english)
        hours = {f"quiet_{end}": time for end, time in (now["quiet_hours"] or {}).items()}
        super().__init__(data, initial=now | hours)
        self.timing = list(self)
        self.recipient = recipient
        self.paths: dict[str, tuple[str, ...]] = {}
        self.channels = [Channel(name).label for name in now["channels"]]
        self.master = self._switch(now["enabled"], "enabled")
        self.by_channel = [
            self._switch(on, "channels", name) for name, on in now["channels"].items()
        ]
        self.categories = [self._category(each, now["channels"]) for each in now["categories"]]
        for field in self.fields.values():
            # Or a page left open would undo what the recipient has chosen since.
            field.show_hidden_initial = True

    def save(self, source: str) -> bool:
        values, patch = self.cleaned_data, dict[str, Any]()
        for name in self.changed_data:
            if name in ("quiet_start", "quiet_end"):
                hours = {"start": values["quiet_start"], "end": values["quiet_end"]}
                patch["quiet_hours"] = hours if any(hours.values()) else None
                continue
            *steps, last = self.paths.get(name, [name])
            place = patch
            for step in steps:
                place = place.setdefault(step, {})
            place[last] = values[name]
        with refusals.shown_on(self, _PLACES):
            preferences.update(self.recipient, patch, source)
        return not self.errors

    def _category(self, category: dict[str, Any], channels: Mapping[str, bool]) -> dict[str, Any]:
        if category["locked"]:
            return category
        path, used = ("categories", category["key"]), category["channels"]
        return category | {
            "switch": self._switch(category["enabled"], *path, "enabled"),
            "cells": [name in used and self._switch(used[name], *path, name) for name in channels],
        }

    def _switch(self, is_on: bool, *path: str) -> forms.BoundField:
        name = ":".join(path)
        kind = (
            widgets.UnfoldBooleanSwitchWidget
            if len(path) < 3 or path[-1] == "enabled"
            else widgets.UnfoldBooleanWidget
        )
        widget = kind(attrs={"aria-label": " ".join(path)})
        self.fields[name] = forms.BooleanField(required=False, initial=is_on, widget=widget)
        self.paths[name] = path
        return self[name]


def change_log(recipient: Recipient) -> list[tuple[PreferenceChange, list[str]]]:
    changes = recipient.preference_changes.order_by("-id")[:CHANGES_SHOWN]
    return [(change, list(_differences(change.before, change.after))) for change in changes]


def _differences(
    before: Mapping[str, Any], after: Mapping[str, Any], above: str = ""
) -> Iterator[str]:
    for key in {**before, **after}:
        old, new = before.get(key), after.get(key)
        words = Channel(key).label if key in Channel.values else key.replace("_", " ")
        name = above if key == "enabled" else words if not above else f"{above}, {words}"
        if isinstance(old, Mapping) or isinstance(new, Mapping):
            is_group = not above and key in ("channels", "categories")
            yield from _differences(old or {}, new or {}, "" if is_group else name)
        elif old != new:
            yield f"{name or 'everything'}: {_shown(old)} → {_shown(new)}"


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "default" if value is None else str(value)
