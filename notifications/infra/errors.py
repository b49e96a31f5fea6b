from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError


class Refused(ValueError):
    """A request that cannot be honoured. `field` names the cause, like `data.title` or `to[2]`."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}" if field else problem)
        self.field = field
        self.problem = problem


@contextmanager
def within(place: str = "") -> Iterator[None]:
    """Turns a model's or a validator's error into a refusal, and says where in a request it is."""
    try:
        yield
    except Refused as refusal:
        raise Refused(f"{place}.{refusal.field}".strip("."), refusal.problem) from None
    except ValidationError as error:
        name = min(getattr(error, "error_dict", [NON_FIELD_ERRORS]))
        field = place if name == NON_FIELD_ERRORS else f"{place}.{name}".strip(".")
        messages = error.message_dict[name] if hasattr(error, "error_dict") else error.messages
        raise Refused(field, messages[0]) from None


def first_line(error: Exception) -> str:
    """The cause of a database error, without the statement and the hints that follow it."""
    return str(error).partition("\n")[0]
