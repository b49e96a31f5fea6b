"""One poll's requests: spaced as its service likes, and bounded in number and size."""

from collections.abc import Callable, Mapping
from typing import Any

import orjson
from django.conf import settings
from yarl import URL

from notifications.infra import http, loop
from notifications.infra.wake import stopping
from tenders.formats import notice
from tenders.models import Source

MOST_REQUESTS = 1000  # for a service whose pages never end
_HEADERS = {"User-Agent": "Tocsin"}


class Unavailable(Exception):
    def __init__(self, problem: str, retry_after: float | None = None) -> None:
        super().__init__(problem)
        self.retry_after = retry_after


class Stopping(Exception):
    """The process has been told to stop."""


class Wire:
    def __init__(self, source: Source, renew_lease: Callable[[], object]) -> None:
        self._url = URL(source.url)
        self._pause = source.pause.total_seconds()
        self._renew_lease = renew_lease
        self._requests = 0

    def get(self, query: Mapping[str, str]) -> bytes:
        return self._call(self._url.update_query(query))

    def follow(self, link: str) -> bytes:
        """A link to another host gives only its query: the source's URL may be a mirror's."""
        try:
            url = self._url.join(URL(link))
            is_own = url.origin() == self._url.origin()
        except ValueError:
            raise Unavailable("The link to the next page is not a URL.") from None
        return self._call(url if is_own else self._url.update_query(url.query))

    def post(self, body: Mapping[str, Any]) -> bytes:
        return self._call(self._url, orjson.dumps(body))

    def _call(self, url: URL, body: bytes | None = None) -> bytes:
        if stopping.wait(self._pause if self._requests else 0):
            raise Stopping
        self._requests += 1
        if self._requests > MOST_REQUESTS:
            raise Unavailable(f"The pages did not end within {MOST_REQUESTS} requests.")
        self._renew_lease()
        # Only superusers set a source's URL, and a mirror may well be on the private network.
        options: dict[str, Any] = {"trusted": True, "most_bytes": settings.MAX_UPLOAD_BYTES}
        if body is None:
            request = http.get(str(url), _HEADERS, **options)
        else:
            request = http.post(str(url), body, _HEADERS | http.JSON, **options)
        try:
            reply = loop.submit(request).result()
        except (http.NotSent, http.NoReply) as error:
            raise Unavailable(f"{error}.") from None
        if reply.status != 200:
            raise Unavailable(
                f"HTTP {reply.status}: {notice.line(reply.text[:300])}", reply.retry_after
            )
        if len(reply.body) >= settings.MAX_UPLOAD_BYTES:
            raise Unavailable(f"The answer is over the limit of {settings.MAX_UPLOAD_BYTES} bytes.")
        return reply.body
