from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from django_celery_beat.models import PeriodicTask

from alerts.models import Instrument
from alerts.tasks import retry_unsent
from notifications.models import NotificationType
from portfolios import tasks, trading
from tests.factories import many_recipients
from tests.support.api import Api
from tests.support.markets import buy, told
from tests.support.threads import at_once
from tests.support.work import drain

ALL = dict.fromkeys("ABCD", (100, 100))


@pytest.fixture
def portfolio(market, ana):
    """Opened on Monday, when everything cost 100."""
    market.at("2027-03-01 15:58")
    market.tick(**ALL)
    return trading.open_portfolio(ana, starting_cash=Decimal(10_000))


def close(market, day="2027-03-02", **prices):
    market.at(f"{day} 15:58")
    market.tick(**{ticker: (price, 100) for ticker, price in prices.items()})
    market.at(f"{day} 16:05")
    PeriodicTask.objects.filter(task=tasks.send_summaries.name).update(last_run_at=timezone.now())
    tasks.send_summaries()


def summaries(recipient):
    found = told(recipient, "portfolio_summary")
    return [body.removeprefix("Your top movers today: ") for body in found]


def test_the_three_largest_moves_either_way_are_named_once_a_day(market, ana, portfolio):
    buy(portfolio, A=10, B=1, C=1, D=1)
    close(market, A=101, B=92, C=105, D=98)
    tasks.send_late_summaries()
    assert summaries(ana) == ["B -8.0%, C +5.0%, D -2.0%. Day's result: +$5.00 (+0.05%)"]


def test_two_workers_send_one_summary(transactional_db, market, ana, portfolio):
    buy(portfolio, A=1)
    market.at("2027-03-02 16:00")
    market.tick(A=(99, 100))
    at_once(2, tasks.send_summaries)
    assert summaries(ana) == ["A -1.0%. Day's result: -$1.00 (-0.01%)"]


def test_shares_traded_today_count_from_their_own_price(market, ana, portfolio):
    buy(portfolio, B=10, C=10)
    market.at("2027-03-02 11:00")
    market.tick(A=(120, 100), B=(110, 100), C=(103, 100))
    buy(portfolio, A=10, B=10, C=-10)
    close(market, A=126, B=105, C=50)
    # A gains 60 on 1,200. B gains 50 on the old shares and loses 50 on the new. C was sold for 30.
    assert summaries(ana) == ["A +5.0%, B 0.0%. Day's result: +$90.00 (+0.90%)"]


def test_a_persons_portfolios_make_one_summary(market, ana, portfolio):
    buy(portfolio, A=1)
    buy(trading.open_portfolio(ana, "Second", Decimal(10_000)), A=1, B=1)
    close(market, A=110, B=80)
    assert summaries(ana) == ["B -20.0%, A +10.0%. Day's result: $0.00 (0.00%)"]


def test_an_empty_portfolio_has_no_summary(market, ana, portfolio):
    close(market, A=110)
    assert summaries(ana) == []


def test_a_holiday_has_no_summary(market, ana, portfolio):
    buy(portfolio, A=1)
    close(market, "2027-03-26", A=110)
    assert summaries(ana) == []


def test_a_stale_price_holds_the_summary_back_until_the_close_arrives(market, ana, portfolio):
    buy(portfolio, A=1, B=1)
    market.at("2027-03-02 12:00")
    market.tick(B=(50, 100))
    close(market, A=101)
    assert summaries(ana) == []
    market.at("2027-03-02 17:28")
    market.tick(timedelta(minutes=90), B=(102, 100))
    tasks.send_late_summaries()
    assert summaries(ana) == ["B +2.0%, A +1.0%. Day's result: +$3.00 (+0.03%)"]


def test_a_late_run_values_only_those_who_still_wait(market, ana, portfolio):
    buy(portfolio, A=1)
    close(market, A=101)
    with CaptureQueriesContext(connection) as made:
        tasks.send_late_summaries()
    assert [query for query in made if "portfolios_holding" in query["sql"]] == []


def test_a_summary_that_a_template_refused_goes_once_it_is_mended(market, ana, portfolio):
    buy(portfolio, A=1)
    type_ = NotificationType.objects.get(key="portfolio_summary")
    broken = type_.templates.create(tenant=ana.tenant, channel="in_app")
    broken.publish(broken.add_version(title="{{ nothing }}", body="Body"))
    close(market, A=101)
    assert summaries(ana) == []
    broken.publish(broken.add_version(title="Today", body="Mended"))
    retry_unsent()
    assert summaries(ana) == ["Mended"]


def test_no_summary_goes_when_staff_have_put_off_or_disabled_its_task(market, ana, portfolio):
    buy(portfolio, A=1)
    close(market, A=101)
    drain()
    market.at("2027-03-03 15:58")
    market.tick(A=(102, 101))
    market.at("2027-03-03 16:35")
    tasks.send_late_summaries()
    assert len(summaries(ana)) == 1


def test_a_share_that_is_no_longer_listed_holds_nothing_back(market, ana, portfolio):
    buy(portfolio, A=1, B=1)
    Instrument.objects.filter(ticker="B").update(is_listed=False)
    close(market, A=101)
    assert summaries(ana) == ["A +1.0%. Day's result: +$1.00 (+0.01%)"]


@pytest.mark.parametrize(("month", "utc_hour"), [(1, 21), (7, 20)])
def test_the_summary_is_due_at_five_past_four_in_new_york(market, month, utc_hour):
    schedule = PeriodicTask.objects.get(task=tasks.send_summaries.name).schedule
    due = datetime(2027, month, 13, utc_hour, 5, tzinfo=UTC)
    for shift, is_due in ((-1, False), (1, True)):
        market.clock.move_to(due + timedelta(seconds=shift))
        assert schedule.is_due(due - timedelta(hours=23)).is_due is is_due


def test_more_people_take_no_more_queries(market, portfolio):
    buy(portfolio, A=1)
    close(market, A=101)

    def queries(day):
        with CaptureQueriesContext(connection) as made:
            close(market, day, A=102)
        return len(made)

    few = queries("2027-03-03")
    for recipient in many_recipients(5):
        buy(trading.open_portfolio(recipient), A=1)
    assert queries("2027-03-04") == few


def test_each_milestone_is_awarded_once_and_only_the_highest_is_told(market, ana, portfolio):
    buy(portfolio, A=100)
    for day, price in enumerate((112, 90, 111, 125), 2):
        close(market, f"2027-03-0{day}", A=price)
    assert told(ana, "portfolio_achievement")[1:] == [
        "Your portfolio reached a return of 10%",
        "Your portfolio reached a return of 25%",
    ]
    badges = {
        each["badge"] for each in Api.of(ana).get("recipients/me/achievements").json()["results"]
    }
    assert badges == {"first_trade", "return_5", "return_10", "return_25"}


@pytest.mark.parametrize(
    ("shares", "findings"),
    [
        ({"A": 30, "B": 30, "C": 30}, []),
        ({"A": 62}, ["A is 62% of “My portfolio”, so much depends on one stock"]),
        ({"A": 20}, ["80% of “My portfolio” is sitting in cash"]),
    ],
)
def test_insights_come_once_a_week_from_the_second(market, ana, portfolio, shares, findings):
    buy(portfolio, **shares)
    tasks.send_insights()
    assert told(ana, "portfolio_insight") == []
    for day in ("09", "10", "15"):
        market.at(f"2027-03-{day} 08:00")
        market.tick(**ALL)
        tasks.send_insights()
        drain()
    assert told(ana, "portfolio_insight") == findings * 2
