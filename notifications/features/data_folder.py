"""An embedded installation's DATA_DIR: backing it up, and moving it into PostgreSQL."""

import fcntl
import os
import shutil
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction

from notifications.features import defaults, resealing
from notifications.infra import db
from notifications.infra.errors import Refused
from notifications.models import ApiKey, Event, Recipient

DATABASE = "tocsin.sqlite3"
KEY = "secret_key"


def hold(folder: Path) -> None:
    """Until this process ends. Two servers would each miss the other's live updates."""
    try:
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Refused("", f"Another Tocsin is serving {folder}. Stop it first.") from None


def back_up(folder: Path) -> None:
    """Makes a new folder that can serve as DATA_DIR, from a database of any version."""
    if not connection.introspection.table_names():
        raise Refused("", f"There is nothing to back up in {settings.DATA_DIR}. Check DATA_DIR.")
    try:
        folder.mkdir(mode=0o700, parents=True)
    except OSError as error:
        raise Refused("", f"Cannot create {folder}: {error.strerror}.") from None
    if (key := settings.DATA_DIR / KEY).exists():
        shutil.copy(key, folder)
    # Under its own name only once it is whole, so that a failed backup cannot pass for one.
    db.snapshot(folder / "unfinished")
    (folder / "unfinished").chmod(0o600)
    (folder / "unfinished").rename(folder / DATABASE)


@transaction.atomic
def move_in(folder: Path) -> int:
    """Fills a new production database from `folder`, and returns the number of rows."""
    if not (folder / DATABASE).is_file():
        raise Refused("", f"There is no {DATABASE} in {folder}.")
    if any(model.objects.exists() for model in (User, ApiKey, Recipient, Event)):
        raise Refused("", "The database at DATABASE_URL is in use. Move into a new one.")
    keys = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    if (folder / KEY).exists() and (folder / KEY).read_text().strip() not in keys:
        raise Refused("", f"Put the key in {folder / KEY} in SECRET_KEY or its fallbacks.")
    hold(folder)
    count = db.replace_from_sqlite(folder / DATABASE)
    if resealing.reseal().unreadable:
        raise Refused("", "Its secrets are under another key. Add that to SECRET_KEY_FALLBACKS.")
    defaults.install()
    return count
