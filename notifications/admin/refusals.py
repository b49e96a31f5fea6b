"""How the console says that a feature has refused what staff asked for."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django.forms import BaseForm

from notifications.infra.errors import Refused


@contextmanager
def shown_on(form: BaseForm, places: Mapping[str, str] = {}) -> Iterator[None]:
    """Beside the field that it names, or else above the form. `places` renames those fields."""
    try:
        yield
    except Refused as refusal:
        field = places.get(refusal.field, refusal.field)
        form.add_error(field if field in form.fields else None, refusal.problem)
