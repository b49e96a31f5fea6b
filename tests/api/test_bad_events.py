import gc
import json
import tracemalloc

import pytest

from notifications.models import AudienceChunk, Event, Recipient, Window

DATA = {"title": "Hello", "body": "It works"}
NEW = {"id": "new", "email": "new@example.org"}


def event(**changes):
    return json.dumps({"type": "message", "to": [NEW], "data": DATA, **changes})


CASES = {
    "cut-off JSON": (event()[:-1], 400, "not valid JSON"),
    "not UTF-8": (b'{"type": "\xe9"}', 400, "not valid JSON"),
    "half a surrogate pair": (event(entity="\ud800"), 400, "not valid JSON"),
    "not an object": ("[]", 400, "must be a JSON object"),
    "misspelt field": (event(chanels=["email"]), 422, "chanels: Is not a known field"),
    "unknown type": (event(type="nope"), 422, "type: There is no type with the key 'nope'"),
    "unknown recipient": (event(to=[NEW, "nobody"]), 422, "to[1]: There is no recipient"),
    "nobody": (event(to=[]), 422, "to: "),
    "bad address": (event(to=[NEW, {"email": "a@"}]), 422, "to[1].email: "),
    "reserved id": (event(to=[{"id": "me"}]), 422, "to[0].id: "),
    "missing variable": (event(data={"title": "Hello"}), 422, "data.body: Is required"),
    "null variable": (event(data=DATA | {"title": None}), 422, "data.title: Is required"),
    "NUL in data": (event(data=DATA | {"body": "a\0"}), 422, "data.body: Holds a NUL"),
    "NUL in a key": (event(data=DATA | {"a\0": 1}), 422, "data: Holds a NUL"),
    "NUL in a name": (event(to=[NEW | {"name": "\0"}]), 422, "to[0].name: Holds a NUL"),
    "huge number": (event(data=DATA | {"n": 10**30}), 422, "data.n: Is too large"),
    "unknown channel": (event(channels=["fax"]), 422, "channels: "),
    "missing language": (event(language="xh"), 422, "language: "),
    "time without a zone": (event(send_at="2030-01-01T09:00"), 422, "send_at: Needs a time zone"),
    "already expired": (event(expires_at="2025-01-01T09:00Z"), 422, "expires_at: "),
    "long entity": (event(entity="x" * 256), 422, "limit of 255"),
    "much data": (event(data=DATA | {"x": "x" * 2**18}), 422, "limit of 262144 bytes"),
    "deep data": (event(data=DATA | {"x": json.loads("[" * 20 + "]" * 20)}), 422, "20 levels"),
    "many recipients": (event(to=["ana"] * 10_001), 422, "limit is 10000"),
    "large body": (event() + " " * 5 * 2**20, 413, "limit of 5242880 bytes"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_bad_event_is_refused_by_its_cause_and_stores_nothing(api, case):
    body, status, cause = CASES[case]
    response = api.post("events", body)
    assert (response.status_code, response["Content-Type"]) == (status, "application/problem+json")
    assert cause in response.json()["detail"]
    assert not any(model.objects.exists() for model in (Event, AudienceChunk, Recipient, Window))


@pytest.mark.parametrize("is_bulk", [False, True])
def test_a_huge_refused_body_is_freed_without_the_collector(api, is_bulk):
    huge = {"type": "message", "to": [[]] * 50_000, "data": DATA}
    request = ("events/bulk", {"events": [huge]}) if is_bulk else ("events", huge)
    api.post(*request)  # loads the code
    gc.disable()
    tracemalloc.start()
    try:
        assert b"limit is 10000" in api.post(*request).content
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert kept < peak / 4
