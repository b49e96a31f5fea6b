"""What a tenant's people have set up, and the tenant's own settings."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from alerts import subscriptions
from alerts.admin.base import ShowsRefusals, dollars
from alerts.models import PriceRule, VolumeRule, WatchlistEntry, WatchlistSettings
from notifications.admin.base import PersonalAdmin, TenantAdmin


class SubscriptionAdmin(ShowsRefusals, PersonalAdmin):
    list_select_related = ["recipient", "instrument"]
    readonly_once_saved = ["recipient", "instrument"]
    autocomplete_fields = ["instrument"]
    search_fields = [*PersonalAdmin.search_fields, "instrument__ticker__iexact"]
    search_help_text = "A recipient's id or email, or a ticker"


@admin.register(WatchlistEntry)
class WatchlistEntryAdmin(SubscriptionAdmin):
    menu_icon = "visibility"
    list_display = ["recipient", "instrument", "created_at"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, entry: Any, form: Any, change: bool) -> None:
        entry.pk = subscriptions.watch(entry.recipient, entry.instrument.ticker)[0].pk


class RuleAdmin(SubscriptionAdmin):
    list_filter = ["is_active"]

    def save_model(self, request: HttpRequest, rule: Any, form: Any, change: bool) -> None:
        names = form.changed_data if change else form.cleaned_data.keys()
        values = {name: form.cleaned_data[name] for name in names}
        if change:
            subscriptions.change_rule(rule, **values)
        else:
            ticker = values.pop("instrument").ticker
            rule.pk = subscriptions.add_rule(self.model, ticker=ticker, **values).pk


@admin.register(PriceRule)
class PriceRuleAdmin(RuleAdmin):
    menu_icon = "trending_up"
    fields = ["recipient", "instrument", "direction", "target", "repeats", "is_active"]
    list_display = [*fields[:3], "price", "fires", "is_active", "fired_at"]

    @admin.display(ordering="repeats")
    def fires(self, rule: PriceRule) -> str:
        return "At each crossing" if rule.repeats else "Once"

    @admin.display(description="Target", ordering="target")
    def price(self, rule: PriceRule) -> str | None:
        return dollars(rule.target)


@admin.register(VolumeRule)
class VolumeRuleAdmin(RuleAdmin):
    menu_icon = "bar_chart"
    fields = ["recipient", "instrument", "threshold", "is_active"]
    list_display = ["recipient", "instrument", "shares", "is_active", "fired_at"]

    @admin.display(description="Threshold", ordering="threshold")
    def shares(self, rule: VolumeRule) -> str:
        return f"{rule.threshold:,}"


@admin.register(WatchlistSettings)
class WatchlistSettingsAdmin(TenantAdmin):
    menu_icon = "tune"
    list_display = ["__str__", "score_threshold", "major_phrases"]
    list_select_related = ["tenant"]
