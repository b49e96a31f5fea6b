"""Serves a WSGI application from an ASGI server.

Every view is synchronous. A fixed pool of threads keeps its database connections, where Django's
ASGI handler would start a thread for each request.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from a2wsgi.wsgi import WSGIResponder

LONGEST_SILENCE = 20  # seconds, in the middle of a request's body
WHOLE_REPLY = 3  # messages: its head, its body and its end


class WebThreads:
    def __init__(self, application: Any, count: int) -> None:
        self._application, self._threads = application, ThreadPoolExecutor(count, "web")

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        async def receive_in_time() -> Any:
            # A phone that loses its signal says nothing more, and would hold a thread for ever.
            async with asyncio.timeout(LONGEST_SILENCE):
                return await receive()

        responder = _Responder(self._application, self._threads, WHOLE_REPLY)
        await responder(scope, receive_in_time, send)


class _Responder(WSGIResponder):
    """Waits for the caller only when a reply streams. Each wait costs two changes of thread."""

    _sent = 0

    def send(self, message: Any) -> None:
        self._sent += 1
        if self._sent <= WHOLE_REPLY:
            self.loop.call_soon_threadsafe(self.send_queue.put_nowait, message)
        else:
            super().send(message)
