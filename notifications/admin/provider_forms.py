"""A provider's form, built from the settings that its kind declares."""

import re
from typing import Any, ClassVar

import orjson
from django import forms
from unfold import widgets

from notifications.admin import refusals
from notifications.infra import crypto, http
from notifications.infra.errors import Refused
from notifications.models import Provider
from notifications.transports import connect, connector
from notifications.transports.connection import Setting

FROM_ENVIRONMENT = re.compile(r"env:([A-Za-z_][A-Za-z0-9_]*)")


class ProviderForm(forms.ModelForm[Provider]):
    channel: ClassVar[str]
    kind: ClassVar[str]
    by_superuser: ClassVar[bool]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        provider, way = self.instance, connector(self.channel, self.kind)
        self.settings = way.settings
        if not provider.pk:
            provider.channel, provider.kind = self.channel, self.kind
            provider.is_trusted = self.by_superuser
            self.initial.update(name=way.label, connections=way.usual_connections)
        self.initial.update(provider.options)
        try:
            self._stored = {name: value for name, value in provider.secrets.items() if value}
        except crypto.Unreadable:
            self._stored = {}  # so they are asked for again
        for name in (setting.name for setting in self.settings if setting.is_secret):
            field = self.fields[name]
            if variable := provider.secret_variables.get(name):
                field.help_text = f"Read from {variable}. Leave blank to keep it so."
            elif name in self._stored:
                field.help_text = "Stored. Leave blank to keep it."
            elif self.by_superuser:
                field.help_text += " Or write env:NAME, to read it from an environment variable."
            field.required &= not (variable or name in self._stored)

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        provider, given = self.instance, self.cleaned_data
        provider.is_trusted = given.get("is_trusted", provider.is_trusted)
        provider.connections = given["connections"]
        with refusals.shown_on(self):
            self._take_secrets()
            provider.options = {s.name: given[s.name] for s in self.settings if not s.is_secret}
            if url := provider.options.get("endpoint"):
                provider.options["endpoint"] = url.rstrip("/")
                if not provider.is_trusted:
                    http.check_url(url, "endpoint")
            if not provider.secret_variables:  # which only the workers may have
                connect(provider)
        # Whatever was wrong may just have been put right.
        provider.down_since, provider.probe_at, provider.last_error = None, None, ""

    def _take_secrets(self) -> None:
        provider, secrets = self.instance, dict(self._stored)
        has_moved = any(s.is_location and s.name in self.changed_data for s in self.settings)
        for setting in (each for each in self.settings if each.is_secret):
            name, value = setting.name, self.cleaned_data[setting.name]
            if value:
                secrets.pop(name, None)
                provider.secret_variables.pop(name, None)
                if variable := FROM_ENVIRONMENT.fullmatch(value):
                    provider.secret_variables[name] = variable[1]
                else:
                    secrets[name] = _document(name, value) if setting.is_document else value
            elif has_moved and (name in secrets or name in provider.secret_variables):
                # Or anyone who may edit it could have the secret sent to a server of their own.
                raise Refused(name, "Enter it again, since it will go to another server.")
            if name in provider.secret_variables and not provider.is_trusted:
                raise Refused(name, "Only a trusted provider may read the environment.")
        provider.secrets = secrets


def form_for(channel: str, kind: str, by_superuser: bool) -> type[ProviderForm]:
    fields = {setting.name: _field(setting) for setting in connector(channel, kind).settings}
    facts = {"channel": channel, "kind": kind, "by_superuser": by_superuser}
    return type("ProviderForm", (ProviderForm,), fields | facts)


def _field(setting: Setting) -> forms.Field:
    common: dict[str, Any] = {
        "label": setting.label,
        "help_text": setting.help,
        "initial": setting.default,
        "required": setting.is_required,
    }
    if setting.is_secret:
        masked = widgets.UnfoldAdminPasswordWidget({"autocomplete": "new-password"})
        return forms.CharField(widget=masked, **common)
    if setting.choices:
        menu = widgets.UnfoldAdminSelectWidget
        return forms.ChoiceField(choices=list(setting.choices.items()), widget=menu, **common)
    if setting.name == "port":
        number = widgets.UnfoldAdminIntegerFieldWidget
        return forms.IntegerField(min_value=1, max_value=65535, widget=number, **common)
    if setting.name == "endpoint":
        link = widgets.UnfoldAdminTextInputWidget
        return forms.URLField(assume_scheme="https", widget=link, **common)
    return forms.CharField(max_length=500, widget=widgets.UnfoldAdminTextInputWidget, **common)


def _document(name: str, text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        raise Refused(name, "Paste the whole JSON file.") from None
