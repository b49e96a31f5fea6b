"""The services that carry email, SMS and push."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from unfold.decorators import action
from unfold.widgets import UnfoldAdminTextInputWidget

from notifications.admin import provider_forms, refusals
from notifications.admin.base import TenantAdmin, badge
from notifications.features import probes
from notifications.models import Channel, Provider, Tenant
from notifications.transports import SANDBOX, TRANSPORTS, connector
from notifications.transports.base import Verdict
from notifications.transports.connection import callback_url

KINDS = {
    channel: [*transport.connectors, SANDBOX]
    for channel, transport in TRANSPORTS.items()
    if transport.needs_provider
}
_ASKED = {Channel.EMAIL: "Email address", Channel.SMS: "Phone number"}


class ProbeForm(forms.Form):
    to = forms.CharField(max_length=255, widget=UnfoldAdminTextInputWidget({"autofocus": True}))


@admin.register(Provider)
class ProviderAdmin(TenantAdmin):
    menu_icon = "cable"
    ordering = ["channel", "priority", "pk"]
    list_display = ["name", "channel", "service", "health", "priority", "rate_limit", "serves"]
    list_select_related = ["tenant"]
    list_filter = ["channel"]
    readonly_fields = ["service", "health", "callback", "settings"]
    actions_detail = ["send_test"]
    actions = None

    def service(self, provider: Provider) -> str:
        return connector(provider.channel, provider.kind).label

    def serves(self, provider: Provider) -> str:
        return str(provider.tenant or "Every tenant")

    def health(self, provider: Provider) -> str:
        if not provider.is_active:
            return badge("Off")
        if not provider.down_since:
            return badge("Up", "up")
        said = f"{naturaltime(provider.down_since)}: {provider.last_error}"
        return format_html('{} <span class="tocsin-quiet">{}</span>', badge("Down", "down"), said)

    @admin.display(description="Callback URL")
    def callback(self, provider: Provider) -> str:
        return format_html(
            '<code class="tocsin-select tocsin-data">{}</code><p class="tocsin-quiet">{}</p>',
            callback_url(provider),
            connector(provider.channel, provider.kind).callback_help,
        )

    def settings(self, provider: Provider) -> str:
        return ", ".join(f"{name}: {value}" for name, value in provider.options.items() if value)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_change_permission(request, obj) and _is_theirs(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_delete_permission(request, obj) and _is_theirs(request, obj)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> Any:
        channel, kind = _kind(request, None)
        if kind in KINDS.get(channel, ()) or not self.has_add_permission(request):
            return super().add_view(request, form_url, extra_context)
        offered = {
            Channel(name): [(each, connector(name, each).label) for each in kinds]
            for name, kinds in KINDS.items()
        }
        return self.page(
            request, "admin/provider_kinds.html", "Add a provider", None, kinds=offered
        )

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        # Not from the query, or a link could fill in where secrets go. A superuser's is shared,
        # so that it backs up the environment's provider and does not replace it.
        return {"tenant": None} if request.user.is_superuser else {}

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **options: Any) -> Any:
        if obj is None or self.has_change_permission(request, obj):
            options["form"] = provider_forms.form_for(
                *_kind(request, obj), request.user.is_superuser
            )
        return super().get_form(request, obj, *args, **options)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        way = connector(*_kind(request, obj))
        own = [setting.name for setting in way.settings]
        if obj and not self.has_change_permission(request, obj):
            own = ["settings"]
        if obj and way.callback_help:
            own.append("callback")
        groups = {
            None: ["name", "tenant", *["health"] * bool(obj), "is_active"],
            way.label: own,
            "Sharing the load": ["priority", "rate_limit", "connections"],
            "Access": ["is_trusted"] * request.user.is_superuser,
        }
        return [(title, {"fields": names}) for title, names in groups.items() if names]

    @action(description="Send a test", url_path="test", icon="send")  # type: ignore[untyped-decorator]
    def send_test(self, request: HttpRequest, object_id: str) -> HttpResponse:
        provider = self.row_or_404(request, object_id, "change")
        form, context = ProbeForm(request.POST or None), {}
        form.fields["to"].label = _ASKED.get(provider.channel, "A recipient's id")
        if form.is_valid():
            tenant = provider.tenant or Tenant.default()
            with refusals.shown_on(form):
                result = probes.of_provider(provider, tenant, form.cleaned_data["to"])
                self.record(request, "Sent a test", [provider])
                context = {"result": result, "is_accepted": result.verdict is Verdict.SENT}
        return self.page(request, "admin/probe.html", "Send a test", provider, form=form, **context)


def _kind(request: HttpRequest, provider: Provider | None) -> tuple[str, str]:
    if provider:
        return provider.channel, provider.kind
    return request.GET.get("channel", ""), request.GET.get("kind", "")


def _is_theirs(request: HttpRequest, provider: Provider | None) -> bool:
    if provider is None:
        return True
    return not provider.from_environment and (request.user.is_superuser or not provider.is_trusted)
