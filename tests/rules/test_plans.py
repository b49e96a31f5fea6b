"""PostgreSQL counts a transaction's scans of each table, so these need no clock."""

import pytest
from django.db import connection

from notifications import dispatcher
from tests.factories import make_type, many_recipients
from tests.support.work import fan_out

pytestmark = pytest.mark.postgres


def whole_reads():
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_stat_get_xact_numscans('notifications_notification'::regclass)")
        return cursor.fetchone()[0]


@pytest.mark.parametrize("is_resend", [False, True])
def test_taking_an_events_place_never_reads_all_notifications(time, tenant, is_resend):
    make_type("score")
    people, options = many_recipients(50), {} if is_resend else {"replace_key": "match"}
    first = time.accept(people, "1-0", "score", **options)
    fan_out()
    # A test is one transaction, so it would keep what the first fan-out had set.
    connection.cursor().execute("ANALYZE notifications_notification; RESET enable_seqscan")
    if is_resend:
        time.clock.shift(60)
        dispatcher.resend(first)
    else:
        time.accept(people, "2-0", "score", **options)
    before = whole_reads()
    fan_out()
    assert whole_reads() == before
    assert not first.notifications.filter(in_inbox=True).exists()
