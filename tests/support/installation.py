"""Tocsin as its users run it: separate processes, reached over HTTP and websockets."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import requests
from websockets.sync.client import connect

from tests.support.services import Redis, free_port, wait_until

ROOT = Path(__file__).parents[2]


def clean_environment():
    """This process's environment, without any of Tocsin's settings."""
    ours = re.findall(r"^#? ?([A-Z_]+)=", (ROOT / ".env.example").read_text(), re.MULTILINE)
    kept = {k: v for k, v in os.environ.items() if k not in {*ours, "DJANGO_SETTINGS_MODULE"}}
    return kept | {"ENV_FILE": os.devnull, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}


class Process(subprocess.Popen):
    def __init__(self, command, environment, log, cwd):
        self.log = log
        with log.open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            super().__init__(command, cwd=cwd, env=environment, **streams)

    @property
    def output(self):
        return self.log.read_text()

    def wait_for(self, text):
        wait_until(lambda: text in self.output or self.poll() is not None, 90)
        assert text in self.output, self.output
        return self


class Installation:
    def __init__(self, folder, **settings):
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = clean_environment() | {
            "DATA_DIR": str(folder / "var"),
            "PORT": str(self.port),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONUNBUFFERED": "1",
            **settings,
        }
        self.processes = []
        self.key = None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.processes:
            process.kill()
            process.wait()
            if error[0]:
                print(process.args, process.output, sep="\n")

    def run(self, command, cwd=ROOT, **settings):
        log = self.folder / f"{len(self.processes)}.log"
        self.processes.append(Process(command, self.environment | settings, log, cwd))
        return self.processes[-1]

    def start(self, *arguments, **settings):
        return self.run([sys.executable, *arguments], **settings)

    def manage(self, *arguments):
        process = self.start("manage.py", *arguments)
        assert process.wait(300) == 0, process.output
        return process.output

    def python(self, source):
        return self.manage("shell", "--no-imports", "--command", source)

    def serve(self):
        server = self.start("manage.py", "serve").wait_for("Tocsin is serving")
        if first_key := re.search(r"API key: +(\S+)", server.output):
            self.key = first_key[1]
        return server

    def failure(self, *arguments, **settings):
        """What a command prints when it fails under these settings."""
        process = self.start(*arguments, **settings)
        assert process.wait(90) != 0, process.output
        return process.output

    def beat(self):
        return self.start("-m", "celery", "-A", "config", "beat").wait_for("beat.Scheduler")

    def hasten_heartbeat(self):
        """Makes the task due as beat starts. Returns a check of whether a worker has run it."""
        self.python(
            "from django_celery_beat.models import PeriodicTask\n"
            "heartbeat = PeriodicTask.objects.filter(name__startswith='Heartbeat')\n"
            "assert heartbeat.update(last_run_at='2020-01-01T00:00Z')"
        )
        return lambda: self.query("SELECT at FROM notifications_heartbeat")

    def add_people(self, count):
        """Recipients u0, u1 and so on, each with an address and a phone. Returns their ids."""
        self.python(f"from tests.factories import with_devices; with_devices({count})")
        return [f"u{number}" for number in range(count)]

    def query(self, statement):
        """Reads the database directly."""
        if url := self.environment.get("DATABASE_URL"):
            database = psycopg.connect(url)
        else:
            database = sqlite3.connect(Path(self.environment["DATA_DIR"], "tocsin.sqlite3"))
        with closing(database):
            return database.execute(statement).fetchall()

    def dump(self, *options):
        return subprocess.check_output(["pg_dump", *options, self.environment["DATABASE_URL"]])

    def sign_in(self):
        """A browser's session, as a new superuser."""
        cookie = self.python(
            "from tests.support.staff import signed_in\n"
            "print(signed_in().cookies['sessionid'].value)"
        )
        browser = requests.Session()
        browser.cookies["sessionid"] = cookie.splitlines()[-1]
        return browser

    def inbox(self, recipient_id):
        """The titles, newest first."""
        page = self.call("GET", f"recipients/{recipient_id}/notifications").json()
        return [item["title"] for item in page["results"]]

    def workers(self, count, *options):
        command = ("-m", "celery", "-A", "config", "worker", *options)
        return [
            worker.wait_for("[queues]") for worker in [self.start(*command) for _ in range(count)]
        ]

    def call(self, method, path, body=None, token=None, **headers):
        headers["Authorization"] = f"Bearer {token or self.key}"
        with requests.Session() as http:
            http.trust_env = False
            url = f"{self.url}/api/v1/{path}"
            return http.request(method, url, json=body, headers=headers, timeout=60)

    def send(self, to, title="Hello", **fields):
        event = {
            "type": "message",
            "to": to,
            "data": {"title": title, "body": "It works"},
            **fields,
        }
        response = self.call("POST", "events", event)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def finished(self, event_id, seconds=30):
        """The event, once nothing of it waits."""

        def done():
            event = self.call("GET", f"events/{event_id}").json()
            return event["status"] == "done" and event

        return wait_until(done, seconds)

    def token(self, recipient_id, **body):
        return self.call("POST", f"recipients/{recipient_id}/token", body).json()["token"]

    def socket(self, port=None):
        return connect(f"ws://127.0.0.1:{port or self.port}/ws/feed", proxy=None, max_queue=None)

    @contextmanager
    def feed(self, token, port=None, **auth):
        with self.socket(port) as socket:
            socket.send(json.dumps({"type": "auth", "token": token, **auth}))
            yield Feed(socket)


class Feed:
    def __init__(self, socket):
        self.socket = socket
        self.ready = self.next()

    def next(self, seconds=10):
        return json.loads(self.socket.recv(seconds))


@contextmanager
def fresh_database(server_url):
    name = f"tocsin_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server_url)._replace(path=name).geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def in_production(server_url, folder, **settings):
    """A migrated installation with its own database and Redis, and nothing started yet."""
    with fresh_database(server_url) as database_url, Redis() as redis:
        services = {"DATABASE_URL": database_url, "REDIS_URL": redis.url}
        with Installation(
            folder, SECRET_KEY=uuid.uuid4().hex * 2, **services, **settings
        ) as tocsin:
            tocsin.redis = redis
            tocsin.manage("migrate")
            tocsin.key = tocsin.manage("create_api_key", "test").splitlines()[-1]
            yield tocsin
