from datetime import timedelta

from notifications.features import readiness, recipient_imports, retention, volume
from notifications.inbox import state
from notifications.infra.schedules import periodic


@periodic("Heartbeat, for /readyz", timedelta(minutes=1))
def heartbeat() -> None:
    readiness.beat()


@periodic("Remove old data", "0 3 * * *")
def remove_old_data() -> None:
    retention.run()


@periodic("Resume interrupted recipient imports", timedelta(minutes=1))
def run_imports() -> None:
    recipient_imports.run_due()


@periodic("Bring back snoozed inbox items", timedelta(seconds=30))
def end_snoozes() -> None:
    state.end_due_snoozes()


@periodic("Count messages for the home page", timedelta(minutes=1))
def count_messages() -> None:
    volume.refresh()
