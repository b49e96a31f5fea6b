"""`filter(id__among=ids)`: like `__in`, at a fraction of Django's cost for each value."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import models
from django.db.models.expressions import RawSQL

from notifications.infra.db.sql import on_postgres
from notifications.infra.documents import dumps

_KINDS = ((models.IntegerField, "bigint"), (models.UUIDField, "uuid"))


@models.Field.register_lookup
@models.ForeignObject.register_lookup
class Among(models.Lookup[Any]):
    """Takes a collection of integers, strings or UUIDs, or a slot for one."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        field = getattr(self.lhs.output_field, "target_field", self.lhs.output_field)
        kind = next((name for of, name in _KINDS if isinstance(field, of)), "text")
        if isinstance(self.rhs, RawSQL):
            values = replace(self.rhs.params[0], encode=partial(_encoded, kind))
        elif listed := list(self.rhs):
            values = _encoded(kind, listed)
        else:
            raise EmptyResultSet
        column, params = self.process_lhs(compiler, connection)
        if on_postgres():
            return f"{column} = ANY(%s::{kind}[])", (*params, values)
        return f"{column} IN (SELECT value FROM json_each(%s))", (*params, values)


def _encoded(kind: str, values: Iterable[Any]) -> Any:
    listed = [value.hex for value in values] if kind == "uuid" else list(values)
    text = dumps(listed)
    if not on_postgres():
        return text
    # Without escapes, an array is spelled as JSON is. The driver is slow to spell a long one.
    return listed if "\\" in text else "{" + text[1:-1] + "}"
