import socket

import pytest

from config import asgi
from notifications.features import access


@pytest.mark.parametrize("framing", ["Content-Length: 100", "Transfer-Encoding: chunked"])
def test_a_caller_that_falls_silent_in_mid_body_is_cut_off(site, tenant, monkeypatch, framing):
    monkeypatch.setattr(asgi, "LONGEST_SILENCE", 0.1)
    key = access.create_api_key(tenant, "test")
    head = f"POST /api/v1/events HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n{framing}"
    with socket.create_connection(("127.0.0.1", site.port), timeout=10) as caller:
        caller.sendall(f"{head}\r\n\r\n1\r\n{{\r\n".encode())
        assert caller.recv(100).startswith(b"HTTP/1.1 408")
