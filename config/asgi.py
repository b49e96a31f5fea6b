"""HTTP and the websocket feed."""

import asyncio
from typing import Any, cast

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.urls import path, re_path

from config import wsgi

# isort: split
# Consumers import models, which can load only once `wsgi` has set Django up.
from notifications.consumers import FeedConsumer, NoSuchSocket

LONGEST_SILENCE = 20  # seconds, in the middle of a request's body

# Every view is synchronous. A fixed pool of threads keeps its database connections, where Django's
# ASGI handler would start a thread for each request.
_views = WSGIMiddleware(cast(Any, wsgi.application), workers=settings.WEB_THREADS)


async def http(scope: Any, receive: Any, send: Any) -> None:
    async def receive_in_time() -> Any:
        # A phone that loses its signal says nothing more, and would hold a thread for ever.
        async with asyncio.timeout(LONGEST_SILENCE):
            return await receive()

    await _views(scope, receive_in_time, send)


application = ProtocolTypeRouter(
    {
        "http": http,
        "websocket": URLRouter(
            [path("ws/feed", FeedConsumer.as_asgi()), re_path("", NoSuchSocket.as_asgi())]
        ),
    }
)
