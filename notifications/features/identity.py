"""Tokens from a tenant's own identity provider, checked against the keys that it publishes."""

import asyncio
import logging
import math
import threading
import time
from dataclasses import dataclass, field
from typing import Any

import jwt

from notifications.infra import http, loop
from notifications.infra.errors import Refused
from notifications.models import ClientAccess, Recipient
from notifications.pipeline import profiles

logger = logging.getLogger(__name__)

# Only those with a public key. With HMAC, anyone could sign with what the provider publishes.
ALGORITHMS = [
    *(f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)),
    "EdDSA",
]
CLOCK_SKEW = 30
FETCH_TIMEOUT = 5
FETCH_PAUSE = 30  # so that made-up key ids cannot make us hammer the provider
KEYS_FRESH_FOR = 600
KEYS_USABLE_FOR = 24 * 3600  # while the provider is down


class Untrusted(Exception):
    pass


class ProviderDown(Exception):
    pass


def read(token: str) -> tuple[Recipient | None, int]:
    """The token's recipient and expiry. Raises Untrusted, ProviderDown or one of PyJWT's errors."""
    unverified = jwt.decode_complete(token, options={"verify_signature": False})
    provider = _provider_of(unverified["payload"])
    keys = _published.setdefault(provider.jwks_url, PublishedKeys(provider.jwks_url))
    claims = jwt.decode(
        token,
        keys.find(unverified["header"].get("kid")),
        ALGORITHMS,
        options={"require": ["exp"], "verify_sub": False},
        issuer=provider.issuer,
        audience=provider.audience,
        leeway=CLOCK_SKEW,
    )
    return _recipient(provider, claims.get(provider.id_claim)), int(claims["exp"])


def _provider_of(claims: dict[str, Any]) -> ClientAccess:
    issuer, audience = claims.get("iss"), claims.get("aud")
    trusting = []
    if isinstance(issuer, str) and issuer and issuer.isprintable():
        audiences = audience if isinstance(audience, list) else [audience]
        providers = ClientAccess.objects.filter(issuer=issuer).select_related("tenant")
        trusting = [provider for provider in providers if provider.audience in audiences]
    if not trusting:
        raise Untrusted("No tenant trusts the token's issuer and audience.")
    if len(trusting) > 1:  # a guess could give one tenant the devices of another's people
        raise Untrusted("The token's audiences name more than one tenant.")
    return trusting[0]


def _recipient(provider: ClientAccess, id_: Any) -> Recipient | None:
    try:
        draft = profiles.draft(str(id_) if type(id_) in (str, int) else "", {})
    except Refused:
        raise Untrusted(f"The token's '{provider.id_claim}' is not a recipient's id.") from None
    recipients = provider.tenant.recipients
    if provider.creates_recipients:
        return recipients.get_or_create(external_id=draft.external_id)[0]
    return recipients.filter(external_id=draft.external_id).first()


@dataclass
class PublishedKeys:
    url: str
    keys: dict[str | None, jwt.PyJWK] = field(default_factory=dict)
    fetched_at: float = -math.inf
    tried_at: float = -math.inf
    fetching: threading.Lock = field(default_factory=threading.Lock)

    def find(self, key_id: str | None) -> jwt.PyJWK:
        age = time.time() - self.fetched_at
        is_usable = key_id in self.keys and age < KEYS_USABLE_FOR
        # Whoever has a key to go on with does not wait for another thread's fetch.
        if (not is_usable or age > KEYS_FRESH_FOR) and self.fetching.acquire(not is_usable):
            try:
                self._fetch()
            finally:
                self.fetching.release()
        if time.time() - self.fetched_at > KEYS_USABLE_FOR:
            raise ProviderDown("The identity provider's keys cannot be fetched. Try again.")
        if (key := self.keys.get(key_id)) is None:
            raise Untrusted("The identity provider does not publish the token's key.")
        return key

    def _fetch(self) -> None:
        if time.time() - self.tried_at < FETCH_PAUSE:
            return
        self.tried_at = time.time()
        try:
            reply = loop.submit(asyncio.wait_for(http.get(self.url), FETCH_TIMEOUT)).result()
            keys = jwt.PyJWKSet.from_dict(reply.json).keys
        except Exception as error:  # the reply can be malformed in more ways than PyJWT names
            logger.warning("Cannot read the keys at %s: %r", self.url, error)
            return
        signing = [key for key in keys if key.public_key_use in (None, "sig")]
        self.keys = {key.key_id: key for key in signing}
        if len(signing) == 1:  # then a token need not name it
            self.keys[None] = signing[0]
        self.fetched_at = time.time()


_published: dict[str, PublishedKeys] = {}
