from decimal import Decimal

import pytest
from django.core.management import CommandError

from alerts.models import DailyPrice, Instrument, PriceRule
from alerts.subscriptions import add_rule
from portfolios import trading
from tests.support.commands import manage
from tests.support.markets import buy, items, price, told, watch
from tests.support.threads import at_once

CRASH = {
    "watchlist_move_10": "MRNA +24.4%, BA -23.8%, AMC -19.3%, TSLA -18.6%, OXY -15.7%, "
    "MSFT -14.7%, AAPL -12.9%",
    "watchlist_move_3": "XOM -9.5%, KO -6.6%, AMZN -5.4%, GME -4.8%",
}


def follow_all(recipient):
    tickers = list(Instrument.objects.values_list("ticker", flat=True))
    watch(recipient, *tickers)
    buy(portfolio := trading.open_portfolio(recipient), **dict.fromkeys(tickers, 1))
    return portfolio


def test_the_crash_of_march_2020_is_told_once_however_often_it_is_replayed(
    transactional_db, ana, shared
):
    manage("import_prices", *sorted((shared / "market/yahoo").glob("*.csv")))
    follow_all(ana)
    add_rule(PriceRule, ana, "BA", target=Decimal(150), direction="below", repeats=True)
    at_once(2, lambda: manage("replay_market", "2020-03-16"))
    first = items(ana)
    bodies = {item["type"]: item["body"] for item in first}
    assert len(first) == len(bodies) == 5
    assert bodies.items() >= CRASH.items()
    assert bodies["price_alert"] == "BA crossed your $150.00 target (now $129.61)"
    movers = "Your top movers today: MRNA +24.4%, BA -23.8%, AMC -19.3%."
    assert bodies["portfolio_summary"].startswith(movers)

    assert manage("replay_market", "2020-03-16") == "Replayed 2020-03-16 for 12 tickers.\n"
    assert items(ana) == first
    manage("replay_market", "2021-01-27")
    assert set(told(ana, "watchlist")) - set(CRASH.values()) == {
        "AMC +301.2%, GME +134.8%",
        "BA -4.0%",
    }


def test_apples_split_of_2014_sends_no_alert(ana, shared):
    manage("import_prices", shared / "market/unadjusted_2014.csv")
    manage("replay_market", "2014-06-06")
    watch(ana, "AAPL")
    add_rule(PriceRule, ana, "AAPL", target=Decimal(630))
    buy(portfolio := trading.open_portfolio(ana), AAPL=10)
    for _ in range(2):
        manage("replay_market", "2014-06-09")
    assert told(ana, "watchlist") == told(ana, "price") == []
    assert (PriceRule.objects.get().target, portfolio.holdings.get().shares) == (90, 70)
    assert told(ana, "portfolio_summary") == [
        "Your top movers today: AAPL +1.6%. Day's result: +$103.30 (+0.10%)"
    ]


def test_a_nasdaq_download_is_read_whole(db, shared):
    output = manage("import_prices", shared / "market/nasdaq_AAPL.csv")
    assert output == "AAPL: 2,518 days, 2010-03-01 to 2020-02-28\n"
    assert DailyPrice.objects.latest("day").previous_close == Decimal("273.52")


@pytest.fixture
def fall(db, ana, tmp_path):
    (tmp_path / "KO.csv").write_text("Date,Close\n2020-03-13,100\n2020-03-16,80")
    Instrument.ids(["KO"])
    watch(ana, "KO")
    manage("import_prices", tmp_path / "KO.csv")


def test_an_import_sends_nothing_and_its_last_day_can_be_replayed(transactional_db, fall, ana):
    assert told(ana) == []
    at_once(4, lambda: manage("replay_market", "2020-03-16"))
    assert told(ana) == ["KO -20.0%"]


def test_a_replay_never_replaces_a_live_price(fall, market, ana):
    market.tick(KO=61)
    assert "live prices: KO" in manage("replay_market", "2020-03-16")
    assert (price("KO"), told(ana)) == (61, [])


@pytest.mark.parametrize(
    ("day", "problem"),
    [("2020-03-15", "closed"), ("2020-03-17", "No prices"), ("16/3", "not a date")],
)
def test_a_day_that_cannot_be_replayed_is_explained(fall, day, problem):
    with pytest.raises(CommandError, match=problem):
        manage("replay_market", day)
