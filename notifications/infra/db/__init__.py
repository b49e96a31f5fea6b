"""The one place that knows whether the database is PostgreSQL or SQLite."""

from notifications.infra.db import lookups  # noqa: F401
from notifications.infra.db.bulk import (
    chunk_size,
    chunks,
    insert,
    insert_id_lists,
    insert_rows,
    together,
    update_rows,
)
from notifications.infra.db.changes import Cursor, adopt_changes, change_id, current_cursor
from notifications.infra.db.copies import replace_from_sqlite, snapshot
from notifications.infra.db.prepared import Prepared, moment_slot, prepared, slot
from notifications.infra.db.queues import due_groups, lock, walk_indexes
from notifications.infra.db.sql import probe

__all__ = [
    "Cursor",
    "Prepared",
    "adopt_changes",
    "change_id",
    "chunk_size",
    "chunks",
    "current_cursor",
    "due_groups",
    "insert",
    "insert_id_lists",
    "insert_rows",
    "lock",
    "moment_slot",
    "prepared",
    "probe",
    "replace_from_sqlite",
    "slot",
    "snapshot",
    "together",
    "update_rows",
    "walk_indexes",
]
