"""Each default limit, just under and far over, on a real server whose memory is capped."""

import os
import re
import resource
from contextlib import ExitStack, contextmanager
from itertools import repeat
from pathlib import Path

import orjson
import pytest
import requests
from websockets.exceptions import ConnectionClosed

from tests.support.installation import in_production

pytestmark = [pytest.mark.postgres, pytest.mark.xdist_group("limits")]

KB, MB = 2**10, 2**20
MEMORY_CAP = 1024 * MB  # of address space, which counts every thread's stack
MOST_GROWTH = 200 * MB  # in the peak of resident memory, for each test
CPU_CAP = 10  # seconds of the server's for each test: a bound on runaway work, not a speed target
DATA = {"title": "Hello", "body": "It works"}
RUNAWAYS = {
    "steps": "{% for _ in range(9999) %}{% for _ in range(9999) %}{% endfor %}{% endfor %}",
    "output": "{% for _ in range(99999) %}" + "x" * 100 * KB + "{% endfor %}",
    "doubling": "{% set n = namespace(s='x') %}"
    "{% for _ in range(40) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
}


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    with in_production(os.environ["DATABASE_URL"], tmp_path_factory.mktemp("limits")) as tocsin:
        tocsin.people, tocsin.server = tocsin.add_people(10_000), None
        tocsin.browser = tocsin.sign_in()
        yield tocsin


@pytest.fixture
def tocsin(installation):
    if not installation.server or installation.server.poll() is not None:
        installation.server = installation.serve()
        cap_memory(installation.server)
    with within_bounds(installation.server):
        yield installation
    assert requests.get(f"{installation.url}/healthz", timeout=60).ok


def cap_memory(process):
    resource.prlimit(process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


@contextmanager
def within_bounds(process):
    seconds, memory = cpu_seconds(process), peak_memory(process)
    yield
    assert cpu_seconds(process) - seconds < CPU_CAP
    assert peak_memory(process) - memory < MOST_GROWTH


def peak_memory(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * KB


def cpu_seconds(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def post(tocsin, path, body):
    """`body` is bytes, or pieces of bytes that go without a Content-Length."""
    headers = {"Authorization": f"Bearer {tocsin.key}", "Content-Type": "application/json"}
    return requests.post(f"{tocsin.url}/api/v1/{path}", body, headers=headers, timeout=60)


def event(**changes):
    return orjson.dumps({"type": "message", "to": ["u0"], "data": DATA, **changes})


def preview(tocsin, body):
    text = {"type": "message", "channel": "email", "format": "text", "title": "Hi", "body": body}
    return post(tocsin, "templates/preview", orjson.dumps(text))


def assert_refused(response, limit):
    assert response.status_code in (413, 422), response.text[:500]
    assert limit in response.json()["detail"]


def test_a_request_body(tocsin):
    assert post(tocsin, "events", event().ljust(5 * MB)).status_code == 202
    assert_refused(post(tocsin, "events", event().ljust(200 * MB)), "limit of 5242880")
    assert_refused(post(tocsin, "events", repeat(b" " * MB, 600)), "limit of 5242880")


def test_event_data(tocsin):
    for size in (256 * KB - 100, 4 * MB):
        response = post(tocsin, "events", event(data=DATA | {"body": "x" * size}))
        assert response.ok == (size < 256 * KB)
    assert_refused(response, "limit of 262144")
    assert_refused(post(tocsin, "events", event(data={"x": [[]] * 10**6})), "limit of 262144")


def test_data_nesting(tocsin):
    def nested(levels):
        inner = b"[" * (levels - 1) + b"]" * (levels - 1)
        return post(tocsin, "events", event(data=DATA | {"x": "?"}).replace(b'"?"', inner))

    assert nested(20).status_code == 202
    assert_refused(nested(21), "limit of 20")
    assert_refused(nested(1000), "limit of 20")
    deepest = nested(2 * 10**6)
    assert (deepest.status_code, "depth" in deepest.json()["detail"]) == (400, True)


def test_recipients_named_in_an_event(tocsin):
    assert post(tocsin, "events", event(to=tocsin.people)).status_code == 202
    assert_refused(post(tocsin, "events", event(to=[*tocsin.people, "u0"])), "limit is 10000")
    assert_refused(post(tocsin, "events", event(to=[1] * 2 * 10**6)), "limit is 10000")


def test_items_in_a_bulk_call(tocsin):
    def bulk(items):
        return post(tocsin, "recipients/bulk", orjson.dumps({"recipients": items}))

    assert bulk([{"id": f"new{n}", "name": "New"} for n in range(1000)]).ok
    assert_refused(bulk([{}] * 10**6), "limit is 1000")


def test_events_in_a_bulk_call(tocsin):
    def bulk(items):
        return post(tocsin, "events/bulk", orjson.dumps({"events": items}))

    events = [{"type": "message", "to": [f"u{n}"], "data": DATA} for n in range(1000)]
    assert bulk(events).ok
    assert_refused(bulk([*events, events[0]]), "limit is 1000")
    assert_refused(bulk([{}] * 10**6), "limit is 1000")


def test_a_templates_source(tocsin):
    assert preview(tocsin, "word\n" * (511 * KB // 5)).ok
    assert_refused(preview(tocsin, "{{ title }}" * 400_000), "524288")


def test_a_rendered_message(tocsin):
    def kilobytes(count):
        return preview(tocsin, f"{{% for _ in range({count}) %}}{'x' * KB}{{% endfor %}}")

    assert kilobytes(2000).ok
    assert_refused(kilobytes(2100), "2097152")
    assert_refused(kilobytes(50_000), "too much work")


@pytest.mark.parametrize("source", RUNAWAYS.values(), ids=RUNAWAYS)
def test_a_template_that_runs_away(tocsin, source):
    assert preview(tocsin, source).status_code == 422


def test_a_worker_sends_the_largest_message_and_skips_those_that_run_away(tmp_path, mail):
    """The templates pass their trial at the door, and run away only for the person they name."""
    largest = f"{{{{ body }}}}{{% for _ in range(1700) %}}{'x' * 1000}{{% endfor %}}"
    body = largest + "".join(
        f"{{% if recipient.name == '{name}' %}}{source}{{% endif %}}"
        for name, source in RUNAWAYS.items()
    )
    (text := tmp_path / "text.json").write_bytes(orjson.dumps({"title": "Hi", "body": body}))
    with in_production(os.environ["DATABASE_URL"], tmp_path, EMAIL_URL=mail.url) as tocsin:
        tocsin.python(
            "import json; from tests.factories import make_type\n"
            f"make_type('large', ['email'], json.load(open('{text}')) | {{'format': 'text'}})"
        )
        tocsin.serve()
        [worker] = tocsin.workers(1)
        cap_memory(worker)
        to = [{"id": n, "name": n, "email": f"{n}@example.org"} for n in [*RUNAWAYS, "ana"]]
        with within_bounds(worker):
            event_id = tocsin.send(to, type="large", data={"body": "y" * (256 * KB - 100)})
            assert tocsin.finished(event_id, 60)["counts"]["email"] == {"sent": 1, "skipped": 3}
    [sent] = mail.received
    assert sent.text.count("x") + sent.text.count("y") >= 1700 * 1000 + 256 * KB - 100


def test_active_devices(tocsin):
    for number in range(200):
        device = {"token": f"t{number}", "platform": "android"}
        assert tocsin.call("POST", "recipients/u1/devices", device).ok
    active = "SELECT token FROM notifications_devicetoken WHERE is_active AND token LIKE 't%'"
    assert {token for (token,) in tocsin.query(active)} == {f"t{n}" for n in range(100, 200)}


def test_a_websocket_frame(tocsin):
    with tocsin.feed(tocsin.token("u2")) as feed:
        feed.socket.send('{"type": "ping"}'.ljust(16 * KB))
        assert feed.next() == {"type": "pong"}
        feed.socket.send('{"type": "ping"}'.ljust(16 * KB + 1))
        with pytest.raises(ConnectionClosed, match="limit of 16384"):
            feed.next()
    with tocsin.feed(tocsin.token("u2")) as feed:  # noqa: SIM117
        with pytest.raises(ConnectionClosed):  # noqa: PT012 (either call may find it closed)
            feed.socket.send('{"type": "ping"}'.ljust(50 * MB))
            feed.next()


def test_sockets_for_a_recipient(tocsin):
    token = tocsin.token("u3")
    with ExitStack() as sockets:
        for _ in range(20):
            sockets.enter_context(tocsin.feed(token))
        for _ in range(100):
            with pytest.raises(ConnectionClosed, match="limit is 20"), tocsin.feed(token):
                pass


def test_a_page(tocsin):
    addresses = [{"address": f"{n}@example.net", "cause": "complaint"} for n in range(150)]
    assert tocsin.call("POST", "suppressions/bulk", {"suppressions": addresses}).ok
    assert len(tocsin.call("GET", "suppressions?page_size=100").json()["results"]) == 100
    for size in (101, 10**30):
        assert_refused(tocsin.call("GET", f"suppressions?page_size={size}"), "limit of 100")


@pytest.mark.parametrize("megabytes", [600, 101, 99])
def test_an_uploaded_file(tocsin, megabytes):
    session = tocsin.browser
    page = f"{tocsin.url}/admin/notifications/recipientimport/add/"
    session.get(page)
    row = f"ana@example.org,{'x' * 150}\n".encode()
    form = {"tenant": 1, "csrfmiddlewaretoken": session.cookies["csrftoken"]}
    content = b"email,name\n" + row * (megabytes * MB // len(row))
    response = session.post(page, form, files={"file": ("people.csv", content)}, timeout=60)
    if megabytes < 100:
        assert response.url.endswith("/change/")
    else:
        assert "limit of 104857600" in response.text
        assert response.status_code == (413 if megabytes > 105 else 200)
