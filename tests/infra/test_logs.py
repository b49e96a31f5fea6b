import io
import json
import logging
import smtplib
import uuid

import pytest
from celery import shared_task
from django.db import IntegrityError, OperationalError
from django.http import HttpResponse
from django.test import RequestFactory
from django.urls import resolve
from django.utils.log import log_response

from notifications.infra import crypto
from notifications.infra.logs import JsonFormatter, TextFormatter

PRIVATE = "Your code is 481516"
logger = logging.getLogger("notifications.test")


@shared_task(name="test.fails")
def fails(text):
    raise ValueError(text)


def capture(formatter):
    handler = logging.StreamHandler(stream := io.StringIO())
    handler.setFormatter(formatter)
    logging.root.addHandler(handler)
    yield stream.getvalue
    logging.root.removeHandler(handler)


@pytest.fixture
def as_json():
    yield from capture(JsonFormatter())


@pytest.fixture(params=[JsonFormatter, TextFormatter])
def written(request):
    yield from capture(request.param())


def test_a_line_is_one_object_with_the_event_id_and_no_unknown_extras(as_json):
    event_id = uuid.uuid4()
    logger.warning("Two\nlines %d", 2, extra={"event": event_id, "body": PRIVATE})
    [line] = as_json().splitlines()
    entry = json.loads(line)
    assert entry.pop("time").endswith("Z")
    assert entry == {
        "level": "warning",
        "logger": "notifications.test",
        "message": "Two\nlines 2",
        "event": str(event_id),
    }


def test_text_that_is_not_unicode_is_still_logged():
    record = logging.makeLogRecord({"msg": "Half \ud800", "name": logger.name, "levelname": "INFO"})
    assert json.loads(JsonFormatter().format(record))["message"] == "Half ?"


@pytest.mark.parametrize("kind", [ValueError, KeyError, IntegrityError, smtplib.SMTPException])
def test_an_error_that_may_quote_data_is_named_and_traced_but_not_quoted(written, kind):
    try:
        try:
            raise kind(PRIVATE)
        except kind as cause:
            raise RuntimeError(PRIVATE) from cause
    except RuntimeError as error:
        logger.exception("Failed: %s %r", error, error)
        logger.error(error)
    assert "481516" not in written()
    assert f"caused by {kind.__name__}" in written()
    assert "test_logs.py:" in written()


def test_a_connection_error_keeps_its_first_line(written):
    logger.warning("Waiting: %s", OperationalError(f"connection refused\nDETAIL: {PRIVATE}"))
    assert "connection refused" in written()
    assert "481516" not in written()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("redis://:hunter2@cache:6379", "redis://cache:6379"),
        ("postgres://app:p@ss@db", "postgres://db"),
        ("https://hooks.example.org/services/T0/B0/x", "https://hooks.example.org/[hidden]"),
        ("https://example.org?apikey=123", "https://example.org?[hidden]"),
        ("key tk_0123456789abcdef.", "key [hidden]"),
        ("Bearer abcdefghijkl", "[hidden]"),
        ("eyJhbGciOi.eyJzdWIi.c2ln", "[hidden]"),
        ("to ana.silva+x@example.org", "to ***@example.org"),
        ("to +351912345678", "to ***5678"),
    ],
)
def test_credentials_and_addresses_are_masked(as_json, text, shown):
    logger.warning("%s", text)
    assert json.loads(as_json())["message"] == shown


def test_a_call_with_the_wrong_values_does_not_print_them():
    record = logging.makeLogRecord({"msg": "%d sent", "args": (PRIVATE,), "levelname": "ERROR"})
    assert json.loads(JsonFormatter().format(record))["message"] == "%d sent"


def test_a_secret_under_a_missing_key_is_logged_with_its_remedy(written):
    try:
        crypto.decrypt("sealed under another key")
    except crypto.Unreadable:
        logger.exception("Failed")
    assert "SECRET_KEY_FALLBACKS" in written()


def test_celerys_report_of_a_failed_task_does_not_quote_the_error(written):
    fails.apply([PRIVATE])
    assert "test.fails" in written()
    assert "481516" not in written()


def test_a_failed_request_is_logged_by_its_route_and_not_its_signed_path(written):
    request = RequestFactory().get("/digest/signed-481516")
    request.resolver_match = resolve(request.path)
    log_response(
        "%s: %s", "Error", request.path, response=HttpResponse(status=500), request=request
    )
    assert "Error: /digest/<str:token>" in written()
    assert "481516" not in written()
