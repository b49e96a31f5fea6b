from channels.generic.websocket import AsyncJsonWebsocketConsumer
from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.wsgi import get_wsgi_application
from django.urls import path

from notifications.infra.web_threads import WebThreads


class Bare(AsyncJsonWebsocketConsumer):
    channel_layer_alias = "none"

    async def receive_json(self, content):
        await self.send_json({"type": "ready"})


class Feed(AsyncJsonWebsocketConsumer):
    groups = ["user"]
    receive_json = Bare.receive_json

    async def tell(self, message):
        await self.send_json({"notification": {"title": message["title"]}})


application = ProtocolTypeRouter(
    {
        "http": WebThreads(get_wsgi_application(), 8),  # as Tocsin serves it
        "websocket": URLRouter([path("ws/bare", Bare.as_asgi()), path("ws/feed", Feed.as_asgi())]),
    }
)
