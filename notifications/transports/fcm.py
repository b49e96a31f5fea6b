"""Push through Firebase Cloud Messaging.

firebase-admin owns the credentials and builds and checks each message. Its senders are slow and
retry unseen, so the JSON is posted through the shared HTTP client instead.
"""

import asyncio
from concurrent.futures import Future
from functools import partial

from django.conf import settings
from firebase_admin import credentials
from google.auth.exceptions import GoogleAuthError
from google.auth.transport.requests import Request

from notifications.infra import http, loop
from notifications.infra.errors import Refused
from notifications.models import Provider
from notifications.transports.base import Outgoing, Result, Verdict
from notifications.transports.connection import Connection, Setting, api_url, by_status, unanswered
from notifications.transports.fcm_message import request_body

TOKEN_URI = "https://oauth2.googleapis.com/token"
QUOTA_WAIT = 60.0  # FCM's advice for a 429 without Retry-After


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
