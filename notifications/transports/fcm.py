"""Push through Firebase Cloud Messaging.

firebase-admin owns the credentials and builds and checks each message. Its senders are slow and
retry unseen, so the JSON is posted through the shared HTTP client instead.
"""

import asyncio
import time
from concurrent.futures import Future
from functools import partial

import orjson
from django.conf import settings
from firebase_admin import credentials, messaging
from google.auth.exceptions import GoogleAuthError
from google.auth.transport.requests import Request

from notifications.infra import http, loop
from notifications.infra.errors import Refused
from notifications.models import DeviceToken, Provider
from notifications.transports import texts
from notifications.transports.base import Outgoing, Result, Verdict
from notifications.transports.connection import Connection, Setting, api_url, by_status, unanswered

TOKEN_URI = "https://oauth2.googleapis.com/token"
MAX_BYTES = 4096
MAX_TTL = 28 * 86_400
MAX_URL = 1000  # a longer one would leave no room for the text
QUOTA_WAIT = 60.0  # FCM's advice for a 429 without Retry-After
RESERVED_KEYS = {"from", "message_type", "notification", "collapse_key", "aps"}


class FcmConnection(Connection):
    label = "Firebase Cloud Messaging"
    settings = (
        Setting(
            "service_account",
            "Service account key",
            "The whole JSON file, from the Firebase project's settings.",
            is_secret=True,
            is_document=True,
        ),
        api_url("https://fcm.googleapis.com"),
    )
    usual_connections = 100
    fails_over = False  # a token belongs to one project, and another would refuse it for good

    def __init__(self, provider: Provider) -> None:
        super().__init__(provider)
        account = self.config["service_account"]
        try:
            certificate = credentials.Certificate(dict(account))
        except (TypeError, ValueError):
            raise Refused("service_account", "Is not a service account's key file.") from None
        # Google's library signs in by itself, past the guard on private addresses.
        if not provider.is_trusted and account["token_uri"] != TOKEN_URI:
            raise Refused("service_account", f"Its token_uri must be {TOKEN_URI}.")
        self._url = f"{self.config['endpoint']}/v1/projects/{certificate.project_id}/messages:send"
        self._credential = certificate.get_credential()
        self._signing_in: asyncio.Future[None] | None = None

    def send(self, message: Outgoing) -> Future[Result]:
        return loop.submit(self._send(request_body(message)))

    async def _send(self, body: bytes) -> Result:
        try:
            headers = {"Authorization": f"Bearer {await self._access_token()}", **http.JSON}
            reply = await http.post(self._url, body, headers, trusted=self.provider.is_trusted)
        except GoogleAuthError as error:
            return Result(Verdict.PROVIDER_DOWN, str(error))
        except (http.NotSent, http.NoReply) as error:
            return unanswered(error)
        if reply.status == 401:
            self._credential.token = None  # it may have been revoked, so fetch another
        return _result(reply)

    async def _access_token(self) -> str:
        if not self._credential.valid:
            # Every message that is waiting shares one sign-in, and its failure.
            if self._signing_in is None or self._signing_in.done():
                request = partial(Request(), timeout=settings.NOTIFICATION_SEND_TIMEOUT)
                self._signing_in = asyncio.ensure_future(
                    asyncio.to_thread(self._credential.refresh, request)
                )
            await self._signing_in
        return str(self._credential.token)


def request_body(message: Outgoing) -> bytes:
    """The request, shortened if need be to fit FCM's limit."""
    content = message.content
    data = {
        key: value
        for key, value in message.data.items()
        if key not in RESERVED_KEYS and not key.startswith(("google", "gcm"))
    }
    if content.action_url:
        data.setdefault("url", content.action_url)
    return texts.fitted_push(
        partial(_encode, message), content.title, content.body, data, MAX_BYTES
    )


def _encode(message: Outgoing, title: str, body: str, data: dict[str, str]) -> bytes:
    content = message.content
    # A device shows one notification for each tag, so a repeat or a replacement does not stack.
    tag = message.replaces or message.reference
    apns_headers, web_headers, ttl = {"apns-collapse-id": tag}, {}, None
    if message.expires_at:
        ttl = message.seconds_left(MAX_TTL)
        apns_headers["apns-expiration"] = str(int(time.time()) + ttl)
        web_headers["TTL"] = str(ttl)
    image = content.image_url and _secure(content.image_url)
    # An iOS app fetches the image itself, in an extension that this flag runs.
    aps = messaging.Aps(badge=message.badge, sound="default", mutable_content=bool(image))
    built = messaging.Message(
        data=data,
        notification=messaging.Notification(title, body, image or None),
        android=messaging.AndroidConfig(
            ttl=ttl,
            priority="high" if message.is_urgent else None,
            notification=messaging.AndroidNotification(
                tag=tag,
                notification_count=message.badge,
                channel_id=content.android_channel or None,
            ),
        ),
        apns=messaging.APNSConfig(apns_headers, messaging.APNSPayload(aps)),
    )
    if message.address.platform == DeviceToken.Platform.WEB:
        link = _secure(content.action_url)
        built.webpush = messaging.WebpushConfig(
            web_headers,
            notification=messaging.WebpushNotification(tag=tag),
            fcm_options=messaging.WebpushFCMOptions(link) if link else None,
        )
    # The constructor warns of every `token`, though apps that hold one have nothing else to give.
    setattr(built, message.address.kind, message.address.value)
    # The SDK escapes all that is not ASCII, which would spend up to twelve bytes on a character.
    return orjson.dumps({"message": orjson.loads(str(built))})


def _secure(url: str) -> str:
    """FCM refuses a whole message for a link or an image that is not https."""
    return url if url.startswith("https://") and len(url.encode()) <= MAX_URL else ""


def _result(reply: http.Reply) -> Result:
    answer = reply.json
    if reply.status == 200:
        return Result(Verdict.SENT, message_id=str(answer.get("name", "")))
    error = answer["error"] if isinstance(answer.get("error"), dict) else {}
    details = str(error.get("details"))
    text = str(error.get("message", ""))
    detail = f"{reply.status} {error.get('status', '')}: {text}"
    if reply.status == 404 and "UNREGISTERED" in details:
        return Result(Verdict.DEAD_ADDRESS, detail)
    if reply.status == 400:
        names_token = "registration token" in text.lower()
        return Result(Verdict.DEAD_ADDRESS if names_token else Verdict.REJECTED, detail)
    # These concern one token or one platform's key, and must not hold back the other devices.
    if any(code in details for code in ("SENDER_ID_MISMATCH", "THIRD_PARTY_AUTH", "APNS_AUTH")):
        return Result(Verdict.REJECTED, detail)
    if reply.status == 429:
        return Result(Verdict.OVER_QUOTA, detail, retry_after=reply.retry_after or QUOTA_WAIT)
    return by_status(reply, "")._replace(detail=detail)
