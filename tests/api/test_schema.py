"""The OpenAPI schema, and Schemathesis against it. FUZZ_EXAMPLES=100 makes a deeper run."""

import os
from urllib.parse import urlencode

import hypothesis
import pytest
import schemathesis
from django.conf import settings
from django.db import connection
from django.test import Client
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from config.wsgi import application
from tests.api.world import PARAMETER, World, listening, operations, undone
from tests.support.commands import manage

EXAMPLES = os.environ.get("FUZZ_EXAMPLES")
slow = pytest.mark.skipif(settings.EMBEDDED and not EXAMPLES, reason="runs on PostgreSQL")
AWKWARD = [
    *(None, "", " ", "x" * 3000, "{{", "²", "NaN", "1e999", True, -1, 2**62, 1e18),
    *("0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", [None], [[]], [{}], {"a": []}),
]
FILES = ("templates/import", "tenders/")  # routes whose body is a file in its own format
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


def test_the_schema_is_valid_and_has_no_warnings(db):
    assert "/api/v1/events:" in manage("spectacular", "--validate", "--fail-on-warn")


def test_the_reference_loads_nothing_from_outside(db):
    page = Client().get("/api/docs")
    assert page.status_code == 200
    assert "//" not in page.text


@pytest.fixture
def world(api, ana, smtp, monkeypatch):
    # Or the end of each request would close the test's transaction.
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)
    with listening() as url:
        yield World(api, ana, url)


def test_no_call_ignores_a_field_that_it_does_not_know(world):
    """A caller who names recipients for a cancellation, say, does not mean all of them."""
    lenient = []
    for operation in operations():
        if (body := world.body(operation)) is not None and not operation.route.startswith(FILES):
            path = world.path(operation.route, world.parameters(operation))
            with undone():
                reply = world.api.call(operation.method, path, {**body, "odd": 1})
            if reply.status_code != 422 or "odd" not in reply.json()["detail"]:
                lenient.append(operation.route)
    assert not lenient


@slow
def test_no_request_gets_a_500_or_a_reply_outside_the_schema(world):
    schema, faults = schemathesis.openapi.from_wsgi("/api/schema", application), {}
    for operation in operations():
        described = schema["/api/v1/" + PARAMETER.sub(r"{\1}", operation.route)][operation.method]
        for case, failure in fuzz(world, operation, described):
            problem = f"{described.label}: {failure.title}"
            faults.setdefault(problem, f"{failure.message[:400]}\n{case.query} {case.body!a:.400}")
    assert not faults, "\n\n".join(f"{problem}\n{example}" for problem, example in faults.items())


def fuzz(world, operation, described):
    failures, values, body = [], world.parameters(operation), world.body(operation)

    def send(case):
        with undone():
            response = case.call(headers=world.api.headers)
        try:
            case.validate_response(response, checks=CHECKS)
        except FailureGroup as group:
            failures.extend((case, failure) for failure in group.exceptions)

    @hypothesis.settings(
        max_examples=int(EXAMPLES or 8),
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(
        st.one_of([described.as_strategy(generation_mode=m) for m in schemathesis.GenerationMode]),
        st.sampled_from(["real row and body", "real row", "as generated"]),
    )
    def generated(case, mix):
        # Random ids find nothing, and random bodies fail at their first field.
        if mix != "as generated":
            case.path_parameters = values
        if mix == "real row and body" and body and isinstance(case.body, dict):
            case.body = {**case.body, **body}
        send(case)

    given = {} if body is None else {"body": body, "media_type": "application/json"}
    send(described.Case(path_parameters=values, **given))
    generated()
    return failures


@slow
def test_one_awkward_value_in_a_call_that_works_gets_no_500(world):
    """Generated requests seldom get every other field right, so they stop short of these."""
    schema, faults = Client().get("/api/schema").json(), []
    for operation in operations():
        template = "/api/v1/" + PARAMETER.sub(r"{\1}", operation.route)
        described = schema["paths"][template][operation.method.lower()]
        path, body = world.path(operation.route, world.parameters(operation)), world.body(operation)
        content = described.get("requestBody", {}).get("content", {}).get("application/json", {})
        shape = content.get("schema", {}).get("$ref", "").rpartition("/")[2]
        fields = schema["components"]["schemas"].get(shape, {}).get("properties", ())
        queries = [
            each["name"] for each in described.get("parameters", ()) if each["in"] == "query"
        ]
        calls = [(path, {**body, name: value}) for name in fields for value in AWKWARD]
        calls += [
            (f"{path}?{urlencode({name: value})}", None) for name in queries for value in AWKWARD
        ]
        for call in calls:
            with undone():
                if world.api.call(operation.method, *call).status_code >= 500:
                    faults.append(f"{operation.method} {call!a:.300}")
    assert not faults, "\n".join(faults)
