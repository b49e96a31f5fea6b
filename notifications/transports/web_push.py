"""Push straight to a browser's own service: RFC 8030, encrypted and signed with VAPID."""

import re
import time
from functools import lru_cache, partial

import orjson
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.conf import settings
from py_vapid import Vapid02
from py_vapid.utils import b64urlencode
from pywebpush import WebPusher

from notifications.infra import crypto, http
from notifications.infra.errors import Refused
from notifications.models import Provider
from notifications.transports import texts
from notifications.transports.base import WEB_PUSH, Outgoing, Result, Verdict
from notifications.transports.connection import HttpConnection, Request, Setting, by_status

MAX_BYTES = 3993  # what leaves 4096 once it is encrypted
MAX_TTL = 28 * 86_400
MAX_URL = 1000
HOUR = 3600


class WebPushConnection(HttpConnection):
    label = "Web Push"
    settings = (
        Setting(
            "private_key",
            "VAPID private key",
            "In base64url or PEM. Browsers that subscribed under another key are not reached.",
            is_secret=True,
        ),
        Setting(
            "contact",
            "Contact address",
            "Where push services can write to you. ADMIN_EMAIL when blank.",
            is_required=False,
        ),
    )
    networks = (WEB_PUSH,)
    fails_over = False  # a subscription is bound to one key
    posts_to_address = True
    usual_connections = 50

    def __init__(self, provider: Provider) -> None:
        super().__init__(provider)
        key = re.sub(r"-----[A-Z ]+-----|\s", "", self.config["private_key"])
        try:
            self._vapid = Vapid02.from_string(key)
            point = self._vapid.public_key.public_bytes(
                Encoding.X962, PublicFormat.UncompressedPoint
            )
        except (TypeError, ValueError):
            raise Refused("private_key", "Is not a P-256 private key.") from None
        self._vapid.conf["no-strict"] = True
        self.public_key: str = b64urlencode(point)
        self._authorization = lru_cache(maxsize=256)(self._sign)

    def request(self, message: Outgoing) -> Request:
        address, content = message.address, message.content
        body = texts.fitted_push(
            partial(_encode, message), content.title, content.body, message.data, MAX_BYTES
        )
        subscription = {"endpoint": address.value, "keys": orjson.loads(address.keys)}
        headers = {
            **self._authorization(address.endpoint, int(time.time()) // HOUR),
            "Content-Encoding": "aes128gcm",
            "Content-Type": "application/octet-stream",
            "TTL": str(message.seconds_left(MAX_TTL)),
            "Urgency": "high" if message.is_urgent else "normal",
            # The service keeps only the latest of a topic for a browser that is offline.
            "Topic": message.replaces or crypto.digest(message.reference),
        }
        return Request(address.value, WebPusher(subscription).encode(body)["body"], headers)

    def result(self, reply: http.Reply) -> Result:
        if 200 <= reply.status < 300:
            return Result(Verdict.SENT)
        result = by_status(reply, reply.text)
        if reply.status in (404, 410):
            return result._replace(verdict=Verdict.DEAD_ADDRESS)
        if reply.status in (401, 403):  # may be one subscription, made under another key
            return result._replace(verdict=Verdict.SENDER_REFUSED)
        if reply.status == 429:
            return result._replace(verdict=Verdict.OVER_QUOTA)
        return result

    def _sign(self, origin: str, hour: int) -> dict[str, str]:
        contact = (self.config["contact"] or settings.ADMIN_EMAIL).removeprefix("mailto:")
        # Apple refuses a contact at localhost, which is the default.
        site_is_better = contact.endswith("@localhost") and settings.PUBLIC_URL.startswith("https:")
        subject = settings.PUBLIC_URL if site_is_better else f"mailto:{contact}"
        return dict(self._vapid.sign({"aud": origin, "sub": subject, "exp": (hour + 12) * HOUR}))


def new_private_key() -> str:
    vapid = Vapid02()
    vapid.generate_keys()
    return str(b64urlencode(vapid.private_key.private_numbers().private_value.to_bytes(32)))


def _encode(message: Outgoing, title: str, body: str, data: dict[str, str]) -> bytes:
    links = {"url": message.content.action_url, "image": message.content.image_url}
    return orjson.dumps(
        {
            "title": title,
            "body": body,
            **{name: url for name, url in links.items() if 0 < len(url.encode()) <= MAX_URL},
            "tag": message.replaces or message.reference,
            "badge": message.badge,
            "data": data,
        }
    )
