import asyncio
import socket

import pytest

from notifications.features import access
from notifications.infra import web_threads


@pytest.mark.parametrize("framing", ["Content-Length: 100", "Transfer-Encoding: chunked"])
def test_a_caller_that_falls_silent_in_mid_body_is_cut_off(site, tenant, monkeypatch, framing):
    monkeypatch.setattr(web_threads, "LONGEST_SILENCE", 0.1)
    key = access.create_api_key(tenant, "test")
    head = f"POST /api/v1/events HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n{framing}"
    with socket.create_connection(("127.0.0.1", site.port), timeout=10) as caller:
        caller.sendall(f"{head}\r\n\r\n1\r\n{{\r\n".encode())
        assert caller.recv(100).startswith(b"HTTP/1.1 408")


def test_a_long_reply_arrives_in_order_and_runs_little_ahead_of_its_reader():
    made, received, leads = [], [], []

    def counting(environ, start_response):
        start_response("200 OK", [])
        for number in range(50):
            made.append(number)
            yield bytes([number])

    async def slow_reader(message):
        await asyncio.sleep(0.001)
        received.extend(message.get("body", b""))
        leads.append(len(made) - len(received))

    scope = {"method": "GET", "path": "/", "query_string": b"", "http_version": "1.1"}
    asyncio.run(web_threads.WebThreads(counting, 1)(scope, None, slow_reader))
    assert received == list(range(50))
    assert max(leads) < 10
