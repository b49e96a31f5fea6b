"""Requests a second through one server process, beside the views that DRF's guide would give."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle, islice

import aiohttp

from benchmarks import content, rig

CLIENTS = 8
PEOPLE = 1000
ROUNDS = 10
UNLIMITED = {"MAX_CLIENT_REQUESTS": "1000000", "MAX_KEY_REQUESTS": "1000000"}  # but still counted


def feed(server_url, size):
    with rig.tocsin(server_url, **UNLIMITED) as tocsin, rig.stock(server_url) as stock:
        tokens = rig.drive(stock, "stock.inside.seed", PEOPLE, size // PEOPLE)
        sides = _inboxes(tocsin, size), _pages(f"{stock.url}/items", tokens)
        return asyncio.run(_rates(sides, size * 3 // 100, _is_full))


def feed_growth(server_url, size):
    """Milliseconds for a page. Each inbox grows tenfold with the table."""
    with rig.tocsin(server_url, **UNLIMITED) as large, rig.tocsin(server_url, **UNLIMITED) as small:
        with ThreadPoolExecutor() as threads:
            sides = list(threads.map(_inboxes, (large, small), (size, size // 10)))
        return [1000 / rate for rate in asyncio.run(_rates(sides, size * 3 // 1000, _is_full))]


def accept(server_url, size):
    """No worker runs on either side, so this is the cost of the request alone."""
    with rig.tocsin(server_url, **UNLIMITED) as tocsin, rig.stock(server_url) as stock:
        rig.drive(tocsin, "inside.seed", PEOPLE)
        tocsin.serve()
        sides = (
            _posts(f"{tocsin.url}/api/v1/events", f"Bearer {tocsin.key}"),
            _posts(f"{stock.url}/events", f"Token {rig.drive(stock, 'stock.inside.api_key')}"),
        )
        rates = asyncio.run(_rates(sides, size, lambda reply: reply["id"]))
        for side, table in [(tocsin, "notifications_event"), (stock, "stock_event")]:
            assert side.query(f"SELECT count(*) FROM {table}") == [(size + size // ROUNDS,)]
    return rates


def _posts(url, authorization):
    headers = {"Authorization": authorization}
    for number in count():
        data = {"title": f"{content.TITLE} {number}", "body": content.BODY}
        event = {"type": "message", "to": [f"u{number % PEOPLE}"], "data": data}
        yield {"method": "POST", "url": url, "json": event, "headers": headers}


def _inboxes(tocsin, rows):
    rig.drive(tocsin, "inside.seed", PEOPLE)
    rig.drive(tocsin, "inside.fill_inboxes", rows // PEOPLE)
    tokens = rig.drive(tocsin, "inside.tokens", PEOPLE)
    tocsin.serve()
    return _pages(f"{tocsin.url}/api/v1/recipients/me/notifications", tokens)


def _pages(url, tokens):
    for token in cycle(tokens):
        yield {"method": "GET", "url": url, "headers": {"Authorization": f"Bearer {token}"}}


def _is_full(page):
    return len(page["results"]) == 20


async def _rates(sides, total, is_right):
    """Each side is an endless run of requests. They take turns, since the machine's pace drifts."""

    async def client(requests):
        for request in requests:
            async with session.request(**request) as reply:
                assert is_right(await reply.json())

    async def turn(side):
        requests, started = islice(side, total // ROUNDS), time.perf_counter()
        await asyncio.gather(*(client(requests) for _ in range(CLIENTS)))
        return time.perf_counter() - started

    async with aiohttp.ClientSession(raise_for_status=True) as session:
        _warm_up, *rounds = [[await turn(side) for side in sides] for _ in range(ROUNDS + 1)]
    return [total / sum(seconds) for seconds in zip(*rounds, strict=True)]
