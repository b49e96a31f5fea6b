import os
import re
import shlex

import pytest
import requests
import yaml

from notifications.infra.wake import Queue
from tests.support.installation import ROOT, Installation
from tests.support.services import free_port, wait_until

PROCFILE = dict(line.split(": ") for line in (ROOT / "deploy/Procfile").read_text().splitlines())
COMPOSE = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]


def test_each_queue_has_one_kind_of_worker():
    queues = ",".join(re.findall(r"-Q (\S+)", " ".join(PROCFILE.values()))).split(",")
    assert sorted(queues) == sorted(Queue)


def test_the_compose_file_runs_what_the_procfile_does():
    for name, command in PROCFILE.items():
        installed = re.sub(r"(nice -n \d+ )?python -m ", "", command)
        assert COMPOSE[name]["command"] == installed.replace("python manage.py", "tocsin")


@pytest.mark.postgres
def test_the_procfile_runs_a_whole_installation(production, mail, phones):
    people = production.add_people(150)  # enough to count as bulk
    has_beaten = production.hasten_heartbeat()
    ports = {name: free_port() for name in PROCFILE} | {"web": production.port}
    started = {
        name: production.run(shlex.split(command), PORT=str(ports[name]))
        for name, command in PROCFILE.items()
    }
    for name in ("web", "sockets"):
        started[name].wait_for("Tocsin is serving")

    with production.feed(production.token("u0"), port=ports["sockets"]) as feed:
        for title, to in [("Request", ["u0"]), ("Bulk", people)]:
            production.finished(production.send(to, title), 120)
            assert feed.next()["notification"]["title"] == title
    code = production.call("POST", "otp", {"recipient": "u1", "purpose": "login"}).json()
    production.finished(code["event"], 60)
    assert (len(mail.received), len(phones.received)) == (152, 151)
    wait_until(has_beaten, 90)
    assert requests.get(f"{production.url}/readyz?strict").ok
    niceness = {name: os.getpriority(os.PRIO_PROCESS, each.pid) for name, each in started.items()}
    assert niceness.pop("bulk") > max(niceness.values())

    for process in started.values():
        process.terminate()
    assert {name: each.wait(30) for name, each in started.items()} == dict.fromkeys(PROCFILE, 0)


@pytest.mark.postgres
def test_the_deployment_check_is_clean(tmp_path):
    services = {name: os.environ[name] for name in ("DATABASE_URL", "REDIS_URL", "SECRET_KEY")}
    with Installation(tmp_path, PUBLIC_URL="https://example.org", **services) as tocsin:
        assert "no issues" in tocsin.manage("check", "--deploy", "--fail-level", "WARNING")
