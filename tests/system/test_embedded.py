"""One new installation, which the tests use in turn, since each start takes seconds."""

import json
import re
import shlex
import stat
from collections import Counter

import pytest
import requests

from tests.fakes.fcm import FakeFcm
from tests.fakes.smtp import FakeSmtp
from tests.support.installation import Installation
from tests.support.services import free_port, wait_until
from tests.support.threads import at_once

pytestmark = pytest.mark.xdist_group("embedded installation")


@pytest.fixture(scope="module")
def tocsin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedded")
    with FakeSmtp() as mail, FakeFcm() as phones:
        settings = {"EMAIL_URL": mail.url, "NOTIFICATION_LEASE": "3", **phones.environment(folder)}
        with Installation(folder, **settings) as tocsin:
            tocsin.mail, tocsin.phones, tocsin.server = mail, phones, tocsin.serve()
            tocsin.welcome = tocsin.server.output
            yield tocsin


def mails(tocsin, subject):
    return [each for each in tocsin.mail.received if each.subject == subject]


def test_the_printed_request_reaches_the_inbox_a_socket_a_mail_server_and_a_phone(tocsin):
    _curl, url, *options = shlex.split(re.search("curl .*", tocsin.welcome)[0])
    *headers, body = options[1::2]
    tocsin.call("POST", "recipients/admin/devices", {"token": "phone", "platform": "android"})
    with tocsin.feed(tocsin.token("admin")) as feed:
        headers = dict(header.split(": ") for header in headers)
        event = requests.post(url, body, headers=headers, timeout=30).json()
        assert feed.next()["notification"]["title"] == json.loads(body)["data"]["title"] == "Hello"
    tocsin.finished(event["id"])
    assert "Hello" in tocsin.inbox("admin")
    assert [each.to for each in mails(tocsin, "Hello")] == ["admin@localhost"]
    assert tocsin.phones.received[0]["token"] == "phone"


def test_the_printed_password_opens_the_admin(tocsin):
    with requests.Session() as browser:
        url = re.search(r"Admin: +(\S+)", tocsin.welcome)[1]
        login = browser.get(url).url
        form = {
            "username": "admin",
            "password": re.search(r"Password: +(\S+)", tocsin.welcome)[1],
            "csrfmiddlewaretoken": browser.cookies["csrftoken"],
        }
        assert browser.post(login, form).url == url


def test_the_key_and_the_database_are_private(tocsin):
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (tocsin.folder / "var").glob("*.*")}
    assert modes == {stat.S_IMODE((tocsin.folder / "var/secret_key").stat().st_mode)} == {0o600}


@pytest.mark.parametrize("headers", [{}, {"Idempotency-Key": "order-1"}], ids=["bare", "keyed"])
def test_twenty_identical_requests_at_once_make_one_event(tocsin, headers):
    event = {"type": "message", "to": ["admin"], "data": {"title": str(headers), "body": "x"}}
    replies = at_once(20, lambda: tocsin.call("POST", "events", event, **headers))
    assert Counter(reply.status_code for reply in replies) == {202: 1, 200: 19}
    [event_id] = {reply.json()["id"] for reply in replies}
    tocsin.finished(event_id)
    assert len(mails(tocsin, str(headers))) == 1


@pytest.mark.slow
def test_another_process_sends_what_it_commits_and_nothing_that_it_rolls_back(tocsin):
    tocsin.python(
        "from django.db import transaction\n"
        "from notifications.dispatcher import Payload, dispatch\n"
        "for title in ('Rolled back', 'Committed'):\n"
        "    with transaction.atomic():\n"
        "        dispatch(Payload('message', {'title': title, 'body': 'x'}), to='admin')\n"
        "        transaction.set_rollback(title == 'Rolled back')"
    )
    wait_until(lambda: mails(tocsin, "Committed"))
    assert not mails(tocsin, "Rolled back")
    assert "Rolled back" not in tocsin.inbox("admin")


@pytest.mark.slow
def test_a_taken_port_or_data_folder_stops_a_second_start_with_one_line(tocsin):
    [line] = tocsin.failure("manage.py", "serve").splitlines()
    assert f"Cannot listen on 127.0.0.1:{tocsin.port}: Address already in use" in line
    [line] = tocsin.failure("manage.py", "serve", PORT=str(free_port())).splitlines()
    assert "Another Tocsin is serving" in line


@pytest.mark.slow
def test_what_was_accepted_just_before_a_kill_is_sent_after_the_restart(tocsin):
    tocsin.mail.stop()  # so that it cannot have left before the kill
    event_id = tocsin.send(["admin"], "Survivor")
    tocsin.server.kill()
    tocsin.server.wait()
    tocsin.mail.start()
    tocsin.server = tocsin.serve()
    tocsin.finished(event_id)
    assert len(mails(tocsin, "Survivor")) == tocsin.inbox("admin").count("Survivor") == 1
    assert "Password" not in tocsin.server.output


@pytest.mark.slow
def test_sigterm_finishes_what_is_on_the_wire_and_repeats_nothing(tocsin):
    tocsin.mail.delay = 0.5
    event_id = tocsin.send([{"email": f"{n}@example.org"} for n in range(40)], "Drained")
    wait_until(lambda: tocsin.mail.in_flight)
    tocsin.server.terminate()
    assert tocsin.server.wait(25) == 0
    assert len(mails(tocsin, "Drained")) < 40
    assert not tocsin.query("SELECT 1 FROM notifications_deliveryrecord WHERE status = 'queued'")
    tocsin.mail.delay = 0
    tocsin.server = tocsin.serve()
    assert tocsin.finished(event_id)["counts"]["email"] == {"sent": 40}
    assert len(mails(tocsin, "Drained")) == 40
