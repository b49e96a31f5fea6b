from collections.abc import Sequence
from typing import Any

from django.db import connection


def on_postgres() -> bool:
    return connection.vendor == "postgresql"


def run(statement: str, params: Sequence[Any] = ()) -> list[Any]:
    """Runs one statement and returns the first column of its rows, if it has any."""
    with connection.cursor() as cursor:
        cursor.execute(statement, params)
        return [row[0] for row in cursor.fetchall()] if cursor.description else []


def probe() -> None:
    """Raises the database's own error if it cannot be reached, where a pool would time out."""
    with connection.wrap_database_errors:
        connection.Database.connect(**connection.get_connection_params()).close()  # type: ignore[attr-defined]
