from datetime import timedelta

from alerts import calendar
from alerts.feeds import fmp
from alerts.triggers import companies, sending
from notifications.infra.schedules import periodic


@periodic("Markets: poll quotes, calendars and news", timedelta(seconds=60))
def poll_market() -> None:
    fmp.poll()


# Each report is announced once. The later runs catch those that a feed adds during the day.
@periodic("Markets: earnings alerts", "0 9-20 * * *", calendar.ZONE)
def announce_earnings() -> None:
    companies.announce_earnings()


@periodic("Markets: retry messages that a template refused", timedelta(minutes=5))
def retry_unsent() -> None:
    sending.retry_unsent()
