"""Rules that are decided while several workers race, each in a process of its own."""

import os
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.fakes.smtp import FakeSmtp
from tests.support.installation import in_production
from tests.support.services import wait_until

pytestmark = pytest.mark.postgres

TYPES = """
from datetime import timedelta
from tests.factories import make_type
make_type("batched", batch_window=timedelta(seconds=6), batch_field="post")
make_type("throttled", entity_field="post")
make_type("plain")
"""


@pytest.fixture(scope="module")
def mail():
    with FakeSmtp() as fake:
        yield fake


@pytest.fixture(scope="module")
def tocsin(tmp_path_factory, mail):
    folder = tmp_path_factory.mktemp("racing")
    with in_production(os.environ["DATABASE_URL"], folder, EMAIL_URL=mail.url) as running:
        running.python(TYPES)
        running.serve()
        running.workers(3)
        yield running


def person(tocsin, name, **choices):
    tocsin.call("PUT", f"recipients/{name}", {"email": f"{name}@example.org"})
    tocsin.call("PATCH", f"recipients/{name}/preferences", choices)
    return name


def send_together(tocsin, name, type_, posts, **fields):
    start = threading.Barrier(len(posts))

    def send(number):
        start.wait()
        data = {"title": f"Item {number}.", "post": posts[number]}
        return tocsin.send([name], type=type_, data=data, **fields)

    with ThreadPoolExecutor(len(posts)) as pool:
        return list(pool.map(send, range(len(posts))))


def subjects(mail, name):
    return sorted(each.subject for each in mail.received if each.to == f"{name}@example.org")


def reasons(tocsin, ids):
    def email(id_):
        rows = wait_until(
            lambda: tocsin.call("GET", f"events/{id_}/notifications").json()["results"]
        )
        return rows[0]["channels"]["email"]["reason"]

    return Counter(map(email, ids))


def test_events_of_the_same_instant_make_one_digest_for_each_key(tocsin, mail):
    for id_ in send_together(tocsin, person(tocsin, "ana"), "batched", "A" * 20 + "B" * 5):
        tocsin.finished(id_)
    assert subjects(mail, "ana") == ["20 new notifications", "5 new notifications"]


def test_one_of_twenty_takes_the_threshold(tocsin, mail):
    ids = send_together(tocsin, person(tocsin, "bo"), "throttled", "A" * 20)
    for id_ in ids:
        tocsin.finished(id_)
    assert (reasons(tocsin, ids), len(subjects(mail, "bo"))) == ({None: 1, "throttled": 19}, 1)


def test_a_daily_cap_is_not_overspent(tocsin, mail):
    ids = send_together(tocsin, person(tocsin, "cy", daily_cap=3), "plain", "A" * 20)
    assert reasons(tocsin, ids) == {None: 3, "daily_cap": 17}


def test_events_with_one_replace_key_leave_the_newest_in_the_inbox(tocsin):
    ids = send_together(tocsin, person(tocsin, "di"), "plain", "A" * 20, replace_key="order")
    for id_ in ids:
        tocsin.finished(id_)
    items = tocsin.call("GET", "recipients/di/notifications").json()["results"]
    assert [item["event"] for item in items] == [max(ids)]


def test_a_cancel_that_races_the_workers_never_counts_a_message_that_arrives(tocsin, mail):
    to = [{"id": f"e{n}", "email": f"e{n}@race.example"} for n in range(5000)]
    id_ = tocsin.send(to, type="plain")

    def arrived():
        return [each.to for each in list(mail.received) if each.to.endswith("race.example")]

    wait_until(arrived)
    stopped = tocsin.call("POST", f"events/{id_}/cancel").json()

    def settled():
        email = tocsin.call("GET", f"events/{id_}").json()["counts"]["email"]
        return email.get("sent", 0) + email.get("cancelled", 0) == len(to) and email

    email, surely = wait_until(settled), stopped["recipients"] + stopped["deliveries"]
    assert 0 < surely <= email["cancelled"] <= surely + stopped["in_flight"]
    assert len(arrived()) == len(set(arrived())) == email["sent"]


def test_people_who_are_erased_while_workers_reach_them_leave_no_rows(tocsin):
    to = [{"id": f"f{n}", "email": f"f{n}@erased.example"} for n in range(1500)]
    ids = [tocsin.send(to, type="plain")]
    ids += [tocsin.send(to, type="batched", data={"title": n, "post": "A"}) for n in "12"]

    def erase(number):
        return tocsin.call("DELETE", f"recipients/f{number}").status_code

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(erase, range(0, len(to), 25))) == {204}
    for id_ in ids:
        assert tocsin.finished(id_, 120)["counts"]["email"] == {"sent": 1440}
    for table in ("notification", "deliveryrecord"):
        assert not tocsin.query(
            f"SELECT id FROM notifications_{table} "
            "WHERE recipient_id NOT IN (SELECT id FROM notifications_recipient)"
        )
