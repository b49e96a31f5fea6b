"""The Slack, Teams and webhook URLs of teams and recipients."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse
from unfold.decorators import action
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminTextInputWidget

from notifications.admin import refusals
from notifications.admin.base import TenantAdmin
from notifications.features import destinations, probes
from notifications.infra.errors import Refused
from notifications.models import Channel, Destination
from notifications.models.destination import CHANNELS
from notifications.notification_types.digest import Digest
from notifications.transports.base import Verdict


class DestinationForm(forms.ModelForm[Destination]):
    url = forms.CharField(
        label="URL",
        widget=UnfoldAdminTextInputWidget({"autocomplete": "off"}),
        help_text="A Slack incoming webhook, a Teams workflow, or your own. It is not shown again.",
    )

    class Meta:
        widgets = {"types": UnfoldAdminCheckboxSelectMultipleWidget}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if isinstance(types := self.fields.get("types"), forms.ModelMultipleChoiceField):
            offered: Any = types.queryset
            posting = offered.filter(channels__channel__in=CHANNELS).distinct().order_by("name")
            types.queryset = posting.exclude(key=Digest.declaration.key)
            types.help_text = (
                "It gets one post for each event of these. "
                "A type is listed once it has a Slack, Teams or webhook channel."
            )
        if self.instance.pk:
            self.fields["url"].required = False
            self.fields["url"].help_text = "Stored. Leave blank to keep it."

    def clean(self) -> None:
        given = self.cleaned_data
        tenant_id = given["tenant"].pk if "tenant" in given else self.instance.tenant_id
        types = given.get("types", [])
        with refusals.shown_on(self):
            if given.get("url"):
                destinations.check_url(given["url"])
            if channel := given.get("channel", self.instance.channel):
                destinations.check_types(channel, types)
            if any(type_.tenant_id not in (None, tenant_id) for type_ in types):
                raise Refused("types", "One of these belongs to another tenant.")


@admin.register(Destination)
class DestinationAdmin(TenantAdmin):
    menu_icon = "webhook"
    form = DestinationForm
    list_display = ["name", "channel", "host", "owner", "is_active", "tenant"]
    list_select_related = ["tenant", "recipient"]
    list_filter = ["channel", "is_active", ("recipient", admin.EmptyFieldListFilter)]
    search_fields = ["name", "host"]
    readonly_once_saved = ["tenant", "channel", "host", "owner"]
    actions_detail = ["send_test", "rotate_secret"]

    def owner(self, destination: Destination) -> str:
        return str(destination.recipient or "A team")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        # A person's own destination gets their notifications, and is added through the API.
        gets = "owner" if obj and obj.recipient_id else "types"
        url = ["url"] * (obj is None or self.has_change_permission(request, obj))
        return ["tenant", "channel", "name", *["host"] * bool(obj), *url, gets, "is_active"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.secret = destinations.save(obj, form.cleaned_data["url"])

    def response_add(self, request: HttpRequest, obj: Any, *args: Any) -> Any:
        if obj.secret:
            return self._secret_page(request, obj, obj.secret)
        return super().response_add(request, obj, *args)

    @action(description="Send a test", url_path="test", icon="send")  # type: ignore[untyped-decorator]
    def send_test(self, request: HttpRequest, object_id: str) -> HttpResponse:
        destination, context = self.row_or_404(request, object_id, "change"), {}
        if request.method == "POST":
            result = probes.of_destination(destination)
            self.record(request, "Sent a test", [destination])
            context = {"result": result, "is_accepted": result.verdict is Verdict.SENT}
        return self.page(request, "admin/probe.html", "Send a test", destination, **context)

    def has_signing_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        destination = self.get_object(request, str(object_id))
        return destination is not None and destination.channel == Channel.WEBHOOK

    @action(  # type: ignore[untyped-decorator]
        description="Rotate the secret", url_path="rotate", icon="key", permissions=["signing"]
    )
    def rotate_secret(self, request: HttpRequest, object_id: str) -> HttpResponse:
        destination, secret = self.row_or_404(request, object_id, "change"), ""
        if destination.channel != Channel.WEBHOOK:
            raise Http404
        if request.method == "POST":
            secret = destinations.rotate_secret(destination)
            self.record(request, "Rotated the secret", [destination])
        return self._secret_page(request, destination, secret)

    def _secret_page(self, request: HttpRequest, row: Destination, secret: str) -> HttpResponse:
        # A page of its own, since a flash message would put the secret in a cookie.
        title = "Copy the signing secret now" if secret else "Rotate the signing secret"
        return self.page(request, "admin/signing_secret.html", title, row, secret=secret)
