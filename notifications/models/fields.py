"""Field types and validators that several models share."""

import os
import time
import uuid
import zoneinfo
from functools import cache
from typing import Any

import orjson
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from notifications.infra import db  # noqa: F401 (gives every field the `among` lookup)
from notifications.infra.documents import dumps

validate_key = RegexValidator(
    r"^[A-Za-z][A-Za-z0-9_.-]*\Z", "Use letters, digits, '_', '.' and '-', starting with a letter."
)
validate_language = RegexValidator(
    r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}\Z", "Use a language tag like en or pt-BR."
)


def between(least: Any, most: Any) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(least), MaxValueValidator(most)]


def validate_timezone(name: str) -> None:
    if name not in timezones():
        raise ValidationError("Use an IANA time zone like Europe/Lisbon.")


def language_tag(text: str) -> str:
    """The usual spelling of a language: `PT_br` becomes `pt-BR`, `zh-hant` becomes `zh-Hant`."""
    base, *rest = text.replace("_", "-").lower().split("-")
    return "-".join([base, *({2: p.upper(), 4: p.title()}.get(len(p), p) for p in rest)])


def uuid7() -> uuid.UUID:
    """An id that sorts by time: RFC 9562, with the fraction of a millisecond."""
    milliseconds, nanoseconds = divmod(time.time_ns(), 10**6)
    fraction, random = nanoseconds * 4096 // 10**6, int.from_bytes(os.urandom(8)) >> 2
    return uuid.UUID(int=milliseconds << 80 | 7 << 76 | fraction << 64 | 2 << 62 | random)


class JSONText(models.TextField[Any, Any]):
    """JSON that no query looks into. As text it keeps its key order and is quick to write."""

    holds_json = True

    def from_db_value(self, value: str | None, *args: Any) -> Any:
        return None if value is None else orjson.loads(value)

    def to_python(self, value: Any) -> Any:
        return value

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else dumps(value)

    def value_to_string(self, obj: models.Model) -> Any:
        return self.value_from_object(obj)


@cache
def timezones() -> set[str]:
    return zoneinfo.available_timezones() - {"localtime", "Factory"}
