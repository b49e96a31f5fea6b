"""Many rows in one statement, without building a model instance or a parameter for each.

The rows travel as one JSON parameter, which both databases can read as a table.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import islice
from operator import attrgetter
from typing import Any, TypeAlias, TypeVar, cast

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections, models

from notifications.infra.db.sql import on_postgres, run
from notifications.infra.documents import dumps

T = TypeVar("T")
Row = Sequence[Any]
Field: TypeAlias = "models.Field[Any, Any]"

_waiting: ContextVar[dict[type, list[models.Model]] | None] = ContextVar("waiting", default=None)


def chunk_size() -> int:
    """Recipients to a transaction. SQLite has one writer, who must not keep the rest waiting."""
    return 2000 if on_postgres() else 500


def chunks(items: Iterable[T], size: int = 0) -> Iterator[list[T]]:
    rest = iter(items)
    while chunk := list(islice(rest, size or chunk_size())):
        yield chunk


def insert_rows(
    model: type[models.Model],
    names: Sequence[str],
    rows: Sequence[Row],
    *,
    same: Mapping[str, Any] = {},
    on_conflict: str = "",
    params: Sequence[Any] = (),
    returning: str = "",
) -> list[Any]:
    """Inserts `rows` of the fields `names`. Other fields take `same`, or else their default."""
    if not rows:
        return []
    fields, shared, statement = _insertion(model, tuple(names), tuple(same))
    # Without a WHERE, SQLite would read ON CONFLICT as the start of a join.
    statement += f" WHERE true {on_conflict}"
    params = [*_shared_values(shared, same), _encode(fields, rows), *params]
    return run(f'{statement} RETURNING "{returning}"' if returning else statement, params)


def insert(row: models.Model) -> None:
    """Saves a new row, now or at the end of `together`, without `save`'s signals or query building.

    A key that the database gives out is not read back.
    """
    if (waiting := _waiting.get()) is None:
        _insert_all([row])
    else:
        waiting[type(row)].append(row)


@contextmanager
def together() -> Iterator[None]:
    """Makes the block's `insert`s a statement for each table, so the block cannot read them."""
    waiting: dict[type, list[models.Model]] = defaultdict(list)
    token = _waiting.set(waiting)
    try:
        yield
    finally:
        _waiting.reset(token)
    for rows in waiting.values():
        _insert_all(rows)


def _insert_all(rows: list[models.Model]) -> None:
    names = [f.attname for f in rows[0]._meta.concrete_fields if not f.db_returning]
    insert_rows(type(rows[0]), names, list(map(attrgetter(*names), rows)))
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


@cache
def _insertion(
    model: type[models.Model], names: tuple[str, ...], same: tuple[str, ...]
) -> tuple[list[Field], list[Field], str]:
    fields = [_field(model, name) for name in names]
    shared = _shared_fields(model, fields, same)
    cells = ["%s"] * len(shared) + [_cell(field, index) for index, field in enumerate(fields)]
    into = f"INSERT INTO {model._meta.db_table} ({_columns([*shared, *fields])})"
    return fields, shared, f"{into} SELECT {', '.join(cells)} FROM {_rows_table()}"


def update_rows(
    model: type[models.Model],
    names: Sequence[str],
    rows: Sequence[Row],
    *,
    same: Mapping[str, Any] = {},
    where: Mapping[str, Any] = {},
) -> list[Any]:
    """Updates rows given as `(id, *values of names)`. Returns the ids that matched `where`."""
    if not rows:
        return []
    table = model._meta.db_table
    fields = [_field(model, name) for name in ("id", *names)]
    shared, required = ([_field(model, name) for name in given] for given in (same, where))
    changes = [f'"{field.column}" = %s' for field in shared]
    changes += [f'"{field.column}" = {_cell(field, n)}' for n, field in enumerate(fields) if n]
    conditions = [f"{table}.id = {_cell(fields[0], 0)}"]
    conditions += [f'{table}."{field.column}" = %s' for field in required]
    return run(
        f"UPDATE {table} SET {', '.join(changes)} FROM {_rows_table()} "
        f"WHERE {' AND '.join(conditions)} RETURNING {table}.id",
        [*_shared_values(shared, same), _encode(fields, rows), *_shared_values(required, where)],
    )


def insert_id_lists(
    model: type[models.Model],
    source: models.QuerySet[Any],
    *,
    list_field: str,
    size_field: str,
    same: Mapping[str, Any],
) -> None:
    """Stores the ids of `source` as JSON lists, a chunk to a row, inside the database."""
    try:
        query, params = source.order_by().values_list("pk").query.sql_with_params()
    except EmptyResultSet:
        return
    fields = [_field(model, list_field), _field(model, size_field)]
    shared = _shared_fields(model, fields, same)
    as_list = "json_agg(id)::text" if on_postgres() else "json_group_array(id)"
    run(
        f"INSERT INTO {model._meta.db_table} ({_columns([*shared, *fields])}) "
        f"WITH source (id) AS ({query}) "
        f"SELECT {'%s, ' * len(shared)} {as_list}, count(*) FROM ("
        f"  SELECT id, (row_number() OVER (ORDER BY id) - 1) / {chunk_size()} AS chunk FROM source"
        ") numbered GROUP BY chunk ORDER BY chunk",
        [*params, *_shared_values(shared, same)],
    )


def _field(model: type[models.Model], name: str) -> Field:
    return cast(Field, model._meta.get_field(name))


def _columns(fields: Iterable[Field]) -> str:
    return ", ".join(f'"{field.column}"' for field in fields)


def _shared_fields(
    model: type[models.Model], varying: list[Field], same: Iterable[str]
) -> list[Field]:
    """Those that are named, and those that must take their default."""
    needed = [
        f for f in model._meta.concrete_fields if not (f.primary_key or f.null or f in varying)
    ]
    return list(dict.fromkeys([*needed, *(_field(model, name) for name in same)]))


def _shared_values(fields: Iterable[Field], given: Mapping[str, Any]) -> list[Any]:
    database = connections[DEFAULT_DB_ALIAS]
    return [
        field.get_db_prep_save(
            given[field.name] if field.name in given else field.get_default(), database
        )
        for field in fields
    ]


def _rows_table() -> str:
    return "jsonb_array_elements(%s::jsonb) AS r (value)" if on_postgres() else "json_each(%s) AS r"


@cache
def _cell(field: Field, index: int) -> str:
    if not on_postgres():
        return f"json_extract(r.value, '$[{index}]')"
    # A cast to varchar(n) would cut a long value short, where a cast to text lets it fail.
    kind = field.cast_db_type(connections[DEFAULT_DB_ALIAS]) or ""
    return f"(r.value ->> {index})::{'text' if kind.startswith('varchar') else kind}"


def _encode(fields: list[Field], rows: Sequence[Row]) -> str:
    """Rows as JSON. Times and UUIDs are spelled as the database stores them, each value once."""
    columns: list[Iterable[Any]] = list(zip(*rows, strict=True))
    for index, field in enumerate(fields):
        target = field.target_field if isinstance(field, models.ForeignKey) else field
        if isinstance(target, models.DateTimeField | models.UUIDField):
            database = connections[DEFAULT_DB_ALIAS]
            spelled = {each: target.get_db_prep_value(each, database) for each in {*columns[index]}}
            columns[index] = map(spelled.get, columns[index])
        elif getattr(target, "holds_json", False):
            columns[index] = [None if value is None else dumps(value) for value in columns[index]]
    return dumps(list(zip(*columns, strict=True)))
