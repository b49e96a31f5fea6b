"""Everything that is derived from SECRET_KEY, and the plain hash that is not."""

import base64
import hashlib
import hmac
from functools import cache
from typing import Any

import orjson
from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings


class Unreadable(Exception):
    """The value was encrypted under a SECRET_KEY that this process does not have."""


def keys(purpose: str) -> list[bytes]:
    """The key for one purpose, then those from before SECRET_KEY was changed."""
    secrets = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    return [_derive(secret, purpose) for secret in secrets]


def encrypt(value: Any) -> str:
    return _cipher().encrypt(orjson.dumps(value)).decode()


def decrypt(text: str) -> Any:
    try:
        return orjson.loads(_cipher().decrypt(text))
    except InvalidToken:
        raise Unreadable(
            "Stored under another SECRET_KEY; add that one to SECRET_KEY_FALLBACKS."
        ) from None


def fingerprint(*parts: Any) -> str:
    """A keyed hash, for values that could otherwise be guessed from it, such as a short code."""
    return _hash(parts, keys("fingerprint")[0])


def fingerprints(*parts: Any) -> list[str]:
    """Every fingerprint that `parts` may have been stored with, the current one first."""
    return [_hash(parts, key) for key in keys("fingerprint")]


def digest(*parts: Any) -> str:
    """A plain hash, for names that must outlive a change of SECRET_KEY."""
    return _hash(parts, b"")


def sign(purpose: str, text: str) -> str:
    """`text` as a token that cannot be forged."""
    return f"{text}.{_signature(text, keys(purpose)[0])}"


def unsign(purpose: str, token: str, *, is_lasting: bool = False) -> str | None:
    """A lasting link stays in mailboxes for years, so it alone outlives the key that signed it."""
    text, _, given = token.rpartition(".")
    retired = [_derive(secret, purpose) for secret in settings.SECRET_KEY_RETIRED if is_lasting]
    signatures = (_signature(text, key).encode() for key in [*keys(purpose), *retired])
    return text if any(hmac.compare_digest(given.encode(), each) for each in signatures) else None


def _signature(text: str, key: bytes) -> str:
    return hashlib.blake2b(text.encode(), key=key, digest_size=16).hexdigest()


def _hash(parts: Any, key: bytes) -> str:
    encoded = orjson.dumps(parts, default=str, option=orjson.OPT_SORT_KEYS)
    return hashlib.blake2b(encoded, key=key, digest_size=16).hexdigest()


@cache
def _derive(secret: str, purpose: str) -> bytes:
    return hmac.digest(secret.encode(), f"tocsin.{purpose}".encode(), "sha256")


def _cipher() -> MultiFernet:
    return MultiFernet(Fernet(base64.urlsafe_b64encode(key)) for key in keys("encryption"))
