"""Log lines, as JSON or as text, with no secrets, addresses or message bodies in them."""

import logging
import re
import traceback
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import orjson

# What a call may add with `extra`. Libraries add whole requests and tasks, which are left out.
FIELDS = ("event", "type", "recipients", "delivery", "channel", "status", "reason")

# Most errors may quote the data that caused them. These, by the name of the class or of a base,
# speak only of code and connections.
_QUOTABLE = {
    *("AttributeError", "ImportError", "NameError", "TypeError", "ImproperlyConfigured", "Refused"),
    *("ConnectionError", "TimeoutError", "InterfaceError", "OperationalError", "ProgrammingError"),
    "Unreadable",
}
# Where Celery puts a task's values and its error, already as text.
_TASK_VALUES = ("exc", "args", "kwargs", "return_value", "traceback")
_HIDDEN = "[hidden]"
_SENSITIVE = [
    (re.compile(r"(?<=://)[^\s/]*@"), ""),  # a URL's login
    (re.compile(r"(://[^\s/?]+[/?])[^\s'\"]+"), rf"\1{_HIDDEN}"),  # a webhook's path is its secret
    (re.compile(r"\b(?:Bearer +|tk_|whsec_|eyJ)[\w.~+/=-]{8,}"), _HIDDEN),
    (re.compile(r"(?<![\w.+-])[\w.+-]+@(?=[\w-]+\.)"), "***@"),
    (re.compile(r"\+\d{3,11}(?=\d{4}\b)"), "***"),
]


class JsonFormatter(logging.Formatter):
    """`quote_errors` shows every error's own text, for development."""

    def __init__(self, quote_errors: bool = False) -> None:
        super().__init__()
        self._quote_errors = quote_errors

    def format(self, record: logging.LogRecord) -> str:
        return orjson.dumps(self.entry(record), default=str, option=orjson.OPT_UTC_Z).decode()

    def entry(self, record: logging.LogRecord) -> dict[str, Any]:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _scrubbed(self._message(record)),
            **{name: vars(record)[name] for name in FIELDS if vars(record).get(name) is not None},
        }
        if record.exc_info and (error := record.exc_info[1]):
            entry |= {"error": self._describe(error), "traceback": self._traceback(error)}
        return entry

    def _message(self, record: logging.LogRecord) -> str:
        values: Any = record.args
        if isinstance(values, Mapping):
            values = {**values, **dict.fromkeys(_TASK_VALUES, _HIDDEN)}
        elif values:
            values = tuple(self._value(each) for each in values)
        try:
            message = (
                str(self._value(record.msg)) % values if values else str(self._value(record.msg))
            )
        except (TypeError, ValueError, KeyError):
            message = str(record.msg)  # logging's own report of this would print the values
        # The path of an unsubscribe link or a callback is its credential, so name the route.
        request: Any = getattr(record, "request", None)
        if match := getattr(request, "resolver_match", None):
            path = request.path.encode("unicode_escape").decode()  # as Django logs it
            message = message.replace(path, f"/{match.route}")
        return message

    def _value(self, value: object) -> object:
        return self._describe(value) if isinstance(value, BaseException) else value

    def _describe(self, error: BaseException) -> str:
        name = type(error).__name__
        if self._quote_errors or _QUOTABLE & {base.__name__ for base in type(error).__mro__}:
            return _scrubbed(f"{name}: {error}".partition("\n")[0])  # the rest may quote a query
        return name

    def _traceback(self, error: BaseException) -> list[str]:
        """The error's frames, and then those of each error that led to it."""
        lines, seen = [], set()
        link: BaseException | None = error
        while link is not None and id(link) not in seen:
            seen.add(id(link))
            lines += [f"caused by {self._describe(link)}"] * (link is not error)
            for frame, line in traceback.walk_tb(link.__traceback__):
                lines.append(f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}")
            link = link.__cause__ or link.__context__
        return lines


class TextFormatter(JsonFormatter):
    """The same entry, for a person at a terminal."""

    def format(self, record: logging.LogRecord) -> str:
        entry = self.entry(record)
        line = "{time:%Y-%m-%d %H:%M:%S} {0} {logger}: {message}".format(record.levelname, **entry)
        line += "".join(f" {name}={entry[name]}" for name in FIELDS if name in entry)
        below = [entry["error"], *entry["traceback"]] if "error" in entry else []
        return "\n  ".join([line, *below])


def _scrubbed(text: str) -> str:
    for pattern, replacement in _SENSITIVE:
        text = pattern.sub(replacement, text)
    return text.encode(errors="replace").decode()  # JSON cannot hold half of a surrogate pair
