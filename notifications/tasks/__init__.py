"""Celery tasks. Each is a wake-up: the work itself waits in the database."""

from notifications.tasks import sending, upkeep  # noqa: F401
