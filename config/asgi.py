"""HTTP and the websocket feed."""

from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.urls import path, re_path

from config import wsgi

# isort: split
# Consumers import models, which can load only once `wsgi` has set Django up.
from notifications.consumers import FeedConsumer, NoSuchSocket
from notifications.infra.web_threads import WebThreads

application = ProtocolTypeRouter(
    {
        "http": WebThreads(wsgi.application, settings.WEB_THREADS),
        "websocket": URLRouter(
            [path("ws/feed", FeedConsumer.as_asgi()), re_path("", NoSuchSocket.as_asgi())]
        ),
    }
)
