"""Links in messages: to the tenant's site, and to a recipient's own pages."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.conf import settings

from notifications.infra import crypto

PURPOSE = "preferences link"

# Apps have schemes of their own, so links are judged by the few that run code.
_RUNS_CODE = re.compile(r"(javascript|vbscript|data):", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f]")


class Grant(NamedTuple):
    """What the token in a link to a recipient's own page holds. It stands in for a login."""

    recipient_id: int
    category_id: int  # of the message that held the link, or 0 if it was of several


def resolve(host: str, url: str) -> str:
    """A link that is safe to follow, or nothing. One that starts with / is a route on `host`."""
    url = _CONTROL.sub("", url).strip()  # browsers ignore these inside a scheme
    if _RUNS_CODE.match(url):
        return ""
    return host + url if url.startswith("/") else url


def router(host: str) -> Callable[..., str]:
    """The `route` function of templates."""

    def route(path: Any, /, **query: Any) -> str:
        if not isinstance(path, str):
            raise ValueError("route needs a path, as in route('/orders')")
        url, mark, fragment = resolve(host, path).partition("#")
        if given := {name: value for name, value in query.items() if value is not None}:
            url += ("&" if "?" in url else "?") + urlencode(given)
        return url + mark + fragment

    return route


def preferences_url(recipient_id: int, category_id: int = 0) -> str:
    return f"{settings.PUBLIC_URL}/preferences/{_token(recipient_id, category_id)}"


def unsubscribe_url(recipient_id: int, category_id: int = 0) -> str:
    return f"{settings.PUBLIC_URL}/unsubscribe/{_token(recipient_id, category_id)}"


def read(token: str) -> Grant | None:
    text = crypto.unsign(PURPOSE, token, is_lasting=True)
    return Grant(*map(int, text.split("-"))) if text else None


def _token(recipient_id: int, category_id: int) -> str:
    return crypto.sign(PURPOSE, f"{recipient_id}-{category_id}")
