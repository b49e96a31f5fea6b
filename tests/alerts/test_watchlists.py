from datetime import timedelta

import pytest
from django.db import IntegrityError, connection
from django.test.utils import CaptureQueriesContext

from alerts import tasks
from alerts.models import FeedProblem, MoveAlert, UnsentMessage, WatchlistEntry
from notifications.features import preferences
from notifications.models import NotificationType, Template
from tests.factories import RecipientFactory, TenantFactory, many_recipients
from tests.support.markets import items, price, told, watch


@pytest.fixture
def watcher(market, ana):
    market.tick(A=(100, 100), B=(100, 100), C=(100, 100))
    watch(ana, "A", "B", "C")
    return ana


def heard(recipient):
    return sorted((item["type"].rpartition("_")[2], item["body"]) for item in items(recipient))


def test_each_threshold_is_told_once_a_day(market, watcher):
    for each in (102.99, 103, 104, 101, 96, 110, 105, 88):
        market.tick(A=each)
    assert heard(watcher) == [("10", "A +10.0%"), ("3", "A +3.0%")]
    market.at("2027-03-03 10:00")
    market.tick(A=(96, 100))
    assert heard(watcher)[-1] == ("3", "A -4.0%")


def test_a_jump_past_ten_sends_that_alone_even_after_falling_back(market, watcher):
    for each in (89, 99, 95):
        market.tick(A=each)
    assert heard(watcher) == [("10", "A -11.0%")]


def test_someone_with_ten_off_hears_of_a_jump_as_three(market, watcher):
    preferences.update(watcher, {"categories": {"watchlist_price_alert_10": False}}, "test")
    market.tick(B=104)
    market.tick(A=112, B=115)
    assert heard(watcher) == [("3", "A +12.0%"), ("3", "B +4.0%")]


def test_tickers_that_cross_together_make_one_notification(market, watcher):
    market.tick(A=104, B=93, C=101)
    [item] = items(watcher)
    assert (item["title"], item["body"]) == ("2 stocks moved 3% or more", "B -7.0%, A +4.0%")
    assert (item["data"]["ticker"], item["data"]["tickers"]) == ("B", "B,A")


def test_a_stale_move_waits_for_a_fresh_quote(market, watcher):
    market.at("2027-03-02 12:00")
    market.tick(timedelta(hours=1), A=105)
    assert told(watcher) == []
    market.tick(A=106)
    assert told(watcher) == ["A +6.0%"]


def test_yesterdays_close_stands_in_for_a_missing_previous_close(market, watcher):
    market.at("2027-03-02 15:58")
    market.tick(A=102)
    market.at("2027-03-03 10:00")
    market.tick(A=96.9, B=50)  # B's last price was from the morning, and is no close
    assert told(watcher) == ["A -5.0%"]


def test_the_database_refuses_a_second_alert(market, watcher):
    market.tick(A=104)
    same = MoveAlert.objects.values("recipient_id", "instrument_id", "threshold", "day").get()
    with pytest.raises(IntegrityError):
        MoveAlert.objects.create(**same)


def test_more_watchers_take_no_more_queries(market, watcher):
    market.tick(A=120)
    with CaptureQueriesContext(connection) as few:
        market.tick(B=120)
    instrument = watcher.watchlist.get(instrument__ticker="C").instrument
    WatchlistEntry.objects.bulk_create(
        WatchlistEntry(recipient=each, instrument=instrument) for each in many_recipients(50)
    )
    with CaptureQueriesContext(connection) as many:
        market.tick(C=120)
    assert len(many) == len(few)
    assert MoveAlert.objects.filter(instrument=instrument).count() == 51


def test_one_tenants_broken_template_stops_no_price_and_no_other_tenant(market, watcher):
    other = RecipientFactory(tenant=TenantFactory())
    watch(other, "A")
    shared = Template.objects.filter(type__key="watchlist_move_3", channel="in_app").first()
    own = Template.objects.create(type=shared.type, tenant=other.tenant, channel="in_app")
    own.publish(own.add_version(title="{{ nothing }}", body="Body"))
    market.tick(A=105)
    assert (price("A"), told(watcher), told(other)) == (105, ["A +5.0%"], [])
    assert "nothing" in FeedProblem.objects.get().problem


@pytest.mark.parametrize(("hours", "expected"), [(1, ["A: Mended"]), (25, [])])
def test_a_refused_alert_goes_once_when_mended_unless_it_is_stale(market, watcher, hours, expected):
    type_ = NotificationType.objects.get(key="watchlist_move_3")
    own = type_.templates.create(tenant=watcher.tenant, channel="in_app")
    own.publish(own.add_version(title="{{ nothing }}", body="Body"))
    market.tick(A=105)
    tasks.retry_unsent()
    market.clock.shift(timedelta(hours=hours))
    own.publish(own.add_version(title="Moved", body="{{ ticker }}: Mended"))
    for _ in range(2):
        tasks.retry_unsent()
    assert told(watcher) == expected
    assert not UnsentMessage.objects.exists()
