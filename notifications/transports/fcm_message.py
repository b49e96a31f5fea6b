"""The JSON that FCM takes for one push.

firebase-admin builds and checks it, which costs a tenth of all that sending does. So it builds a
frame for each shape of message, with a slot for each value that differs from person to person.
"""

import re
import secrets
import time
from functools import lru_cache, partial
from typing import NamedTuple

import orjson
from firebase_admin import messaging

from notifications.models import DeviceToken
from notifications.transports import texts
from notifications.transports.base import Outgoing

MAX_BYTES = 4096
MAX_TTL = 28 * 86_400
MAX_URL = 1000  # a longer one would leave no room for the text
RESERVED_KEYS = {"from", "message_type", "notification", "collapse_key", "aps"}

_MARK = secrets.token_hex(8)
_SLOT = re.compile(rf'\{{"{_MARK}":"(\w+)"\}}|"{_MARK}(\w+)"'.encode())


class Shape(NamedTuple):
    kind: str  # of the device's token
    is_web: bool
    is_urgent: bool
    badge: int
    image: str
    link: str
    android_channel: str
    lifetime: tuple[int, int] | None  # the seconds that are left, and the time when they end


def request_body(message: Outgoing) -> bytes:
    """The request, shortened if need be to fit FCM's limit."""
    content, address = message.content, message.address
    data = {
        key: value
        for key, value in message.data.items()
        if key not in RESERVED_KEYS and not key.startswith(("google", "gcm"))
    }
    if content.action_url:
        data.setdefault("url", content.action_url)
    # A device shows one notification for each tag, so a repeat or a replacement does not stack.
    tag = message.replaces or message.reference
    fill = partial(_fill, _frame(shape_of(message)), address.value, tag)
    return texts.fitted_push(fill, content.title, content.body, data, MAX_BYTES)


def shape_of(message: Outgoing) -> Shape:
    content, lifetime = message.content, None
    if message.expires_at:
        lifetime = (ttl := message.seconds_left(MAX_TTL)), int(time.time()) + ttl
    is_web = message.address.platform == DeviceToken.Platform.WEB
    return Shape(
        message.address.kind,
        is_web,
        message.is_urgent,
        message.badge,
        _secure(content.image_url),
        _secure(content.action_url) if is_web else "",
        content.android_channel,
        lifetime,
    )


def build(
    shape: Shape, token: str, tag: str, title: str, body: str, data: dict[str, str]
) -> messaging.Message:
    apns_headers, web_headers, ttl = {"apns-collapse-id": tag}, {}, None
    if shape.lifetime:
        ttl, end = shape.lifetime
        apns_headers["apns-expiration"], web_headers["TTL"] = str(end), str(ttl)
    # An iOS app fetches the image itself, in an extension that this flag runs.
    aps = messaging.Aps(badge=shape.badge, sound="default", mutable_content=bool(shape.image))
    built = messaging.Message(
        data=data,
        notification=messaging.Notification(title, body, shape.image or None),
        android=messaging.AndroidConfig(
            ttl=ttl,
            priority="high" if shape.is_urgent else None,
            notification=messaging.AndroidNotification(
                tag=tag, notification_count=shape.badge, channel_id=shape.android_channel or None
            ),
        ),
        apns=messaging.APNSConfig(apns_headers, messaging.APNSPayload(aps)),
    )
    if shape.is_web:
        built.webpush = messaging.WebpushConfig(
            web_headers,
            notification=messaging.WebpushNotification(tag=tag),
            fcm_options=messaging.WebpushFCMOptions(shape.link) if shape.link else None,
        )
    # The constructor warns of every `token`, though apps that hold one have nothing else to give.
    setattr(built, shape.kind, token)
    return built


@lru_cache(maxsize=1024)
def _frame(shape: Shape) -> bytes:
    token, tag, title, body = (_MARK + name for name in ("token", "tag", "title", "body"))
    built = build(shape, token, tag, title, body, {_MARK: "data"})
    # The SDK escapes all that is not ASCII, which would spend up to twelve bytes on a character.
    request = orjson.dumps({"message": orjson.loads(str(built))})
    return _SLOT.sub(rb"%(\1\2)b", request.replace(b"%", b"%%"))


def _fill(frame: bytes, token: str, tag: str, title: str, body: str, data: dict[str, str]) -> bytes:
    values = {b"token": token, b"tag": tag, b"title": title, b"body": body, b"data": data}
    return frame % {name: orjson.dumps(value) for name, value in values.items()}


def _secure(url: str) -> str:
    """FCM refuses a whole message for a link or an image that is not https."""
    return url if url.startswith("https://") and len(url.encode()) <= MAX_URL else ""
