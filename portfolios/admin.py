from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import TabularInline

from alerts.admin.base import dollars, signed_percent
from notifications.admin.base import PersonalAdmin, ReadOnly
from portfolios import valuation
from portfolios.models import CENT, Achievement, Holding, Portfolio, Trade


class HoldingInline(ReadOnly, TabularInline):  # type: ignore[misc]
    model = Holding
    fields = readonly_fields = ["instrument", "count", "paid", "price", "value"]
    ordering = ["instrument__ticker"]
    hide_title = True

    def get_queryset(self, request: HttpRequest) -> QuerySet[Holding]:
        rows: QuerySet[Holding] = super().get_queryset(request)
        return rows.select_related("instrument__quote")

    @admin.display(description="Shares")
    def count(self, holding: Holding) -> str:
        return f"{holding.shares.normalize():,f}"

    @admin.display(description="Cost")
    def paid(self, holding: Holding) -> str | None:
        return dollars(holding.cost)

    def price(self, holding: Holding) -> str | None:
        return dollars(holding.instrument.quote.price)

    def value(self, holding: Holding) -> str | None:
        return dollars((holding.shares * holding.instrument.quote.price).quantize(CENT))


@admin.register(Portfolio)
class PortfolioAdmin(ReadOnly, PersonalAdmin):
    menu_icon = "account_balance_wallet"
    list_display = ["name", "recipient", "cash_left", "value", "gain", "created_at"]
    list_select_related = ["recipient"]
    fields = [
        ("name", "recipient"),
        ("started_with", "cash_left"),
        ("value", "gain"),
        ("opens_at", "closes_at"),
    ]
    inlines = [HoldingInline]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page = super().get_changelist_instance(request)
        shown = {portfolio.pk: portfolio for portfolio in page.result_list}
        for worth in valuation.value(Portfolio.objects.filter(id__among=shown)):
            shown[worth.portfolio_id].worth = worth
        return page

    def started_with(self, portfolio: Portfolio) -> str | None:
        return dollars(portfolio.starting_cash)

    @admin.display(description="Cash", ordering="cash")
    def cash_left(self, portfolio: Portfolio) -> str | None:
        return dollars(portfolio.cash)

    def value(self, portfolio: Portfolio) -> str | None:
        return dollars(_worth(portfolio).value)

    @admin.display(description="Return")
    def gain(self, portfolio: Portfolio) -> str | None:
        return signed_percent(_worth(portfolio).return_percent)


def _worth(portfolio: Portfolio) -> valuation.Valuation:
    return getattr(portfolio, "worth", None) or valuation.of(portfolio)


@admin.register(Trade)
class TradeAdmin(ReadOnly, PersonalAdmin):
    menu_icon = "swap_horiz"
    tenant_path = "portfolio__recipient__tenant"
    list_display = ["created_at", "trader", "portfolio", "order", "each", "total"]
    fields = [*list_display, "day"]
    list_select_related = ["portfolio__recipient", "instrument"]
    list_filter = ["side"]
    search_fields = [f"portfolio__{name}" for name in PersonalAdmin.search_fields]

    @admin.display(description="Recipient")
    def trader(self, trade: Trade) -> str:
        return str(trade.portfolio.recipient)

    def order(self, trade: Trade) -> str:
        return str(trade)

    @admin.display(description="Price")
    def each(self, trade: Trade) -> str | None:
        return dollars(trade.price)

    @admin.display(description="Amount", ordering="amount")
    def total(self, trade: Trade) -> str | None:
        return dollars(trade.amount)


@admin.register(Achievement)
class AchievementAdmin(ReadOnly, PersonalAdmin):
    menu_icon = "military_tech"
    list_display = fields = ["earned", "recipient", "awarded_at"]
    list_select_related = ["recipient"]

    @admin.display(description="Badge")
    def earned(self, achievement: Achievement) -> str:
        return str(achievement)
