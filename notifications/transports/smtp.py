"""Email over SMTP, on sessions that stay open between messages."""

import re
import smtplib
import socket
import ssl
from collections import deque
from concurrent.futures import Future
from functools import partial
from urllib.parse import urlsplit

from django.conf import settings

from notifications.infra import networks
from notifications.infra.relay import Relay
from notifications.models import Provider
from notifications.transports import mime
from notifications.transports.base import Outgoing, Result, Verdict
from notifications.transports.connection import Connection, Setting

# RFC 3463 and RFC 7505: no such mailbox or domain, a domain that takes no mail, a disabled mailbox.
DEAD_ADDRESS = re.compile(r"5\.(1\.(1|2|10)|2\.1)\b")
STATUS_CODE = re.compile(r"(?<![\d.])[45]\.\d{1,3}\.\d{1,3}(?!\.?\d)")
# A temporary refusal of an address or a mailbox. Any other may be the server's own trouble.
ONE_MAILBOX = re.compile(r"^4\.[12]\.|mailbox|gr[ae]ylist", re.IGNORECASE)
# X.4.5 is congestion. Gmail gives it as 5.4.5 for a daily limit, which passes too.
THROTTLED = re.compile(r"^\d+ \d\.4\.5\b|^4.*(rate.?limit|throttl|too m(any|uch))", re.IGNORECASE)
# The server is closing, or wants another login.
OUR_SESSION = {421, 454, 530, 534, 535, 538}
LOOPBACK = {"localhost", "127.0.0.1", "::1"}


class _Refusal(Exception):
    def __init__(self, command: str, code: int, reply: bytes) -> None:
        self.command, self.code, self.reply = command, code, reply.decode(errors="replace")

    def result(self) -> Result:
        detail = f"{self.code} {self.reply}"
        if self.code in OUR_SESSION:
            return Result(Verdict.PROVIDER_DOWN, detail)
        # Postfix reports a bad sender at RCPT too, and with the codes of a dead address.
        if self.command == "MAIL" or "sender address rejected" in self.reply.lower():
            return Result(Verdict.SENDER_REFUSED, detail)
        if self.code < 500 and ONE_MAILBOX.search(self.reply):
            return Result(Verdict.TRY_AGAIN, detail)
        if THROTTLED.search(detail):
            return Result(Verdict.SLOW_DOWN, detail)
        if self.code < 500:
            return Result(Verdict.TROUBLE, detail)
        is_dead = DEAD_ADDRESS.match(self.reply) and "sender" not in self.reply.lower()
        return Result(Verdict.DEAD_ADDRESS if is_dead else Verdict.REJECTED, detail)


class _Guarded(smtplib.SMTP):
    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        return networks.connect(host, port, timeout)


class _GuardedTls(smtplib.SMTP_SSL, _Guarded):
    pass


_TRUSTED, _GUARDED = (smtplib.SMTP, smtplib.SMTP_SSL), (_Guarded, _GuardedTls)


class SmtpConnection(Connection):
    label = "SMTP"
    settings = (
        Setting("host", "Host", is_location=True),
        Setting("port", "Port", default=587, is_location=True),
        Setting(
            "security",
            "Security",
            default="starttls",
            choices={
                "starttls": "STARTTLS (usually port 587)",
                "tls": "TLS from the start (usually port 465)",
                "auto": "None, unless a password would cross the network",
            },
        ),
        Setting("username", "Username", is_required=False),
        Setting("password", "Password", is_required=False, is_secret=True),
    )

    def __init__(self, provider: Provider) -> None:
        super().__init__(provider)
        self._threads = Relay(provider.connections, "smtp")
        self._idle: deque[smtplib.SMTP] = deque()

    def send(self, message: Outgoing) -> Future[Result]:
        return self._threads.submit(partial(self._send, mime.build(message)))

    def _send(self, email: mime.Email) -> Result:
        try:
            session = self._ready_for(email)
        except _Refusal as refusal:
            return refusal.result()
        except (OSError, UnicodeError) as error:  # it has not left, so the fault is the provider's
            return Result(Verdict.PROVIDER_DOWN, _say(error))
        try:
            # What `session.data` does, without the regular expression that doubles its cost.
            session.send(email.content.replace(b"\n.", b"\n..") + b".\r\n")
            code, reply = session.getreply()
        except OSError as error:
            session.close()
            return Result(Verdict.TROUBLE, _say(error))
        self._idle.append(session)
        if code != 250:
            return _Refusal("DATA", code, reply).result()
        return Result(Verdict.SENT, message_id=email.message_id)

    def _ready_for(self, email: mime.Email) -> smtplib.SMTP:
        """A session that has accepted the envelope, and waits for the content."""
        # Servers drop idle sessions and cap the messages on one, so a used one may well fail.
        try:
            return _send_envelope(self._idle.pop(), email)
        except (IndexError, OSError):
            pass
        except _Refusal as refusal:
            if refusal.command != "MAIL" and refusal.code not in OUR_SESSION:
                raise
        return _send_envelope(self._open(), email)

    def _open(self) -> smtplib.SMTP:
        host, port = self.config["host"], self.config["port"]
        security, username = self.config["security"], self.config["username"]
        our_name = urlsplit(settings.PUBLIC_URL).hostname
        timeout = settings.NOTIFICATION_SEND_TIMEOUT
        plain, secure = _TRUSTED if self.provider.is_trusted else _GUARDED
        session = (
            secure(host, port, our_name, timeout=timeout, context=_tls())
            if security == "tls"
            else plain(host, port, our_name, timeout=timeout)
        )
        try:
            session.ehlo_or_helo_if_needed()
            # A password never crosses a network in the clear.
            guards_password = security == "auto" and username and host not in LOOPBACK
            if security == "starttls" or guards_password:
                session.starttls(context=_tls())
                session.ehlo()
            if username:
                session.login(username, self.config["password"])
        except BaseException:
            session.close()
            raise
        return session


def _send_envelope(session: smtplib.SMTP, email: mime.Email) -> smtplib.SMTP:
    lines = (f"MAIL FROM:<{email.sender}>\r\n", f"RCPT TO:<{email.recipient}>\r\n", "DATA\r\n")
    try:
        if pipelines := session.has_extn("pipelining"):  # RFC 2920: one round trip, not three
            session.send("".join(lines))
        for line, accepted in zip(lines, ((250,), (250, 251), (354,)), strict=True):
            if not pipelines:
                session.send(line)
            code, reply = session.getreply()
            if code not in accepted:
                raise _Refusal(line[:4], code, reply)
    except BaseException:
        session.close()
        raise
    return session


def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()  # smtplib's own default checks no certificate


def _say(error: Exception) -> str:
    if isinstance(error, smtplib.SMTPResponseException) and isinstance(error.smtp_error, bytes):
        return f"{error.smtp_code} {error.smtp_error.decode(errors='replace')}"
    return str(error) or type(error).__name__
