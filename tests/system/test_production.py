import os
from collections import Counter

import psycopg
import pytest
import redis
from celery import Celery

from tests.support.installation import Installation, fresh_database
from tests.support.services import free_port, wait_until
from tests.support.threads import at_once

pytestmark = pytest.mark.postgres

SAFE = {"SECRET_KEY": "only for tests " * 4, "REDIS_URL": os.environ.get("REDIS_URL", "")}


def test_two_workers_give_ten_thousand_people_one_item_one_email_and_one_push_each(
    production, mail, phones
):
    people = production.add_people(10_000)
    production.serve()
    production.workers(2)
    with production.feed(production.token("u9999")) as feed:
        event_id = production.send(people)
        assert feed.next(120)["notification"]["title"] == "Hello"
    counts = production.finished(event_id, 300)["counts"]

    assert counts["in_app"] == counts["email"] == counts["push"] == {"sent": 10_000}
    once_each = Counter(people)
    assert Counter(each.to.partition("@")[0] for each in mail.attempts) == once_each
    assert Counter(each["token"] for each in phones.attempts) == once_each
    items = "SELECT count(*), count(DISTINCT recipient_id) FROM notifications_notification"
    assert production.query(f"{items} WHERE in_inbox") == [(10_000, 10_000)]


def test_what_is_accepted_while_redis_is_down_is_sent_when_it_returns(production, mail):
    production.serve()
    production.workers(1)
    production.finished(production.send([{"id": "ana", "email": "ana@example.org"}], "Before"))
    with production.feed(production.token("ana")) as feed:
        production.redis.stop()
        event_id = production.send(["ana"], "During")
        production.redis.start()
        assert feed.next(60)["notification"]["title"] == "During"
    production.finished(event_id, 60)
    assert [each.subject for each in mail.received] == ["Before", "During"]


def test_a_worker_with_wake_ups_in_hand_outlives_redis(production):
    production.serve()
    [worker] = production.workers(1)
    with (
        psycopg.connect(production.environment["DATABASE_URL"]) as database,
        Celery(broker=production.redis.url, set_as_current=False, fixups=[]) as caller,
        redis.Redis.from_url(production.redis.url) as broker,
    ):
        database.execute("LOCK TABLE notifications_audiencechunk")  # so that they queue up
        for _ in range(3):
            caller.send_task("notifications.fan_out", ["requests"], queue="requests")
        wait_until(lambda: not broker.llen("requests"))
        production.redis.stop()
        worker.wait_for("Connection to broker lost")
    production.redis.start()
    event_id = production.send([{"id": "ana"}])
    wait_until(lambda: worker.poll() is not None or production.inbox("ana"), 60)
    assert worker.poll() is None, worker.output
    production.finished(event_id)


def test_twenty_identical_requests_at_once_make_one_event(production):
    production.serve()
    event = {"type": "message", "to": [{"id": "new"}], "data": {"title": "Hi", "body": "x"}}
    replies = at_once(20, lambda: production.call("POST", "events", event))
    assert Counter(reply.status_code for reply in replies) == {202: 1, 200: 19}
    assert production.query("SELECT count(*) FROM notifications_event") == [(1,)]


def test_sigterm_has_a_worker_finish_what_is_on_the_wire_and_repeat_nothing(
    production, mail, phones
):
    people = production.add_people(300)
    production.serve()
    [worker] = production.workers(1)
    mail.delay = phones.delay = 1.5
    event_id = production.send(people)
    wait_until(lambda: mail.in_flight and phones.in_flight)
    worker.terminate()
    assert worker.wait(30) == 0
    assert len(mail.attempts) < 300
    leased = "SELECT count(*) FROM notifications_deliveryrecord WHERE status = 'queued'"
    assert production.query(leased) == [(0,)]
    sent = "SELECT count(*) FROM notifications_deliveryrecord WHERE status = 'sent'"
    assert production.query(sent) == [(len(mail.attempts) + len(phones.attempts),)]

    mail.delay = phones.delay = 0
    production.workers(1)
    counts = production.finished(event_id, 60)["counts"]
    assert counts["email"] == counts["push"] == {"sent": 300}
    assert len(mail.attempts) == len(phones.attempts) == 300


def test_a_message_that_crashes_its_worker_ends_up_dead_and_blocks_nothing(production, mail):
    production.environment["NOTIFICATION_LEASE"] = "3"
    production.serve()
    people = [{"email": f"{name}@example.org"} for name in [*range(10), "fatal", *range(10, 40)]]
    # The mail server never answers for one address, and the worker that sends to it is killed.
    mail.hang(to="fatal@example.org")
    event_id = production.send(people, channels=["email"])

    def fatal_attempts():
        return sum(each.to == "fatal@example.org" for each in mail.attempts)

    def is_done():
        return production.call("GET", f"events/{event_id}").json()["status"] == "done"

    for crashes in range(10):
        [worker] = production.workers(1)
        wait_until(lambda seen=crashes: fatal_attempts() > seen or is_done(), 60)
        worker.kill()
        if is_done():
            break
    assert fatal_attempts() == 5
    assert production.finished(event_id)["counts"]["email"] == {"sent": 40, "dead": 1}
    [dead] = production.call("GET", "deliveries?status=dead").json()["results"]
    assert dead["reason"] == "crashed"
    assert len({each.to for each in mail.received}) == 40


def test_an_audience_whose_fan_out_kills_its_worker_ends_with_outcomes(production):
    production.environment["NOTIFICATION_LEASE"] = "3"
    production.python("from tests.factories import make_type; make_type('bill', condition='fatal')")
    production.serve()
    fatal, other = (production.send([{"id": "ana"}], type=key) for key in ("bill", "message"))
    source = (
        "import os, signal\n"
        "from config.celery import app\n"
        "from notifications.models import conditions\n"
        "conditions.registered['fatal'] = lambda asked: os.kill(os.getpid(), signal.SIGKILL)\n"
        "app.worker_main(['worker'])"
    )

    def status(event_id):
        return production.call("GET", f"events/{event_id}").json()["status"]

    def survives():
        worker = production.start("manage.py", "shell", "--command", source)
        wait_until(lambda: worker.poll() or status(fatal) == "done", 90)
        return worker.poll() is None

    assert [survives() for _ in range(5)] == [False] * 5
    assert status(other) == "done"
    assert survives()
    assert production.finished(fatal)["counts"]["in_app"] == {"skipped": 1}


def test_workers_and_beat_wait_for_the_database_and_the_server_says_what_is_wrong(tmp_path):
    with (
        fresh_database(os.environ["DATABASE_URL"]) as url,
        Installation(tmp_path, DATABASE_URL=url, **SAFE) as tocsin,
    ):
        [line] = tocsin.failure("manage.py", "serve").splitlines()
        assert "run `manage.py migrate`" in line
        closed = f"postgres://tocsin:hunter2@127.0.0.1:{free_port()}/tocsin"
        [line] = tocsin.failure("manage.py", "serve", DATABASE_URL=closed).splitlines()
        assert "Cannot use the database at DATABASE_URL" in line
        assert "hunter2" not in line

        [worker], beat = tocsin.workers(1), tocsin.beat()
        worker.wait_for("Waiting for the database")
        beat.wait_for("Beat cannot read its schedule")
        tocsin.manage("migrate")
        tocsin.python(
            "from django_celery_beat.models import IntervalSchedule, PeriodicTask\n"
            "task = PeriodicTask.objects.get(task='notifications.purge_windows')\n"
            "task.interval = IntervalSchedule.objects.create(every=1, period='seconds')\n"
            "task.save()\n"
            "from notifications.dispatcher import Payload, dispatch\n"
            "dispatch(Payload('message', {'title': 'Hi', 'body': 'x'}), to={'id': 'ana'})"
        )
        wait_until(lambda: tocsin.query("SELECT 1 FROM notifications_notification"), 60)
        runs = "SELECT 1 FROM django_celery_beat_periodictask WHERE total_run_count > 1"
        wait_until(lambda: tocsin.query(runs), 60)


def test_a_misspelt_queue_stops_a_worker(tmp_path):
    with Installation(tmp_path, DATABASE_URL=os.environ["DATABASE_URL"], **SAFE) as tocsin:
        output = tocsin.failure("-m", "celery", "-A", "config", "worker", "-Q", "push,emial")
    assert "No queue is named emial" in output
    assert "Traceback" not in output
