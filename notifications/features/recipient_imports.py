"""Importing a file of people, in two passes: a check, and once staff confirm, the real one.

The check makes the same writes and rolls them back, so the preview is what will happen.
"""

import logging
import zlib
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from notifications.features import people_files
from notifications.features.people_files import Row
from notifications.infra import db
from notifications.infra.errors import Refused
from notifications.infra.wake import Queue, stopping, wake
from notifications.models import Recipient, Tenant
from notifications.models.recipient_import import RecipientImport
from notifications.pipeline import contacts

logger = logging.getLogger(__name__)

RUN = "notifications.run_imports"
LEASE = timedelta(minutes=5)  # long enough to open the largest workbook and find its place
UNCONFIRMED_KEPT = timedelta(days=7)
PROBLEMS_KEPT, SAMPLE_SIZE = 1000, 8

State = RecipientImport.State
_PROGRESS = ("new", "existing", "refused", "problems", "sample")


def start(tenant: Tenant, file_name: str, content: bytes, country: str = "") -> RecipientImport:
    """Raises Refused if the file has no table of people."""
    columns = people_files.read(content, country).columns
    job = RecipientImport.objects.create(
        tenant=tenant,
        file_name=file_name[-255:],
        content=zlib.compress(content, 1),
        country=country,
        columns=[list(column) for column in columns],
    )
    wake(RUN, Queue.HOUSEKEEPING)
    return job


def confirm(job: RecipientImport) -> bool:
    """False if it is not waiting for that, as after a double click."""
    ready = RecipientImport.objects.filter(pk=job.pk, state=State.READY)
    afresh = {"new": 0, "existing": 0, "refused": 0, "problems": []}
    is_started = ready.update(state=State.IMPORTING, due_at=timezone.now(), **afresh)
    wake(RUN, Queue.HOUSEKEEPING)
    return bool(is_started)


def run_due() -> None:
    """A pass that a stopped worker left goes on from its last chunk."""
    old = RecipientImport.objects.filter(created_at__lt=timezone.now() - UNCONFIRMED_KEPT)
    _end(old.filter(state=State.READY), State.FAILED, "It was not confirmed within a week.")
    while not stopping.is_set() and (job := _claim()):
        try:
            _run(job)
        except Refused as refusal:
            _end(_held(job), State.FAILED, refusal.problem)
        except Exception:
            logger.exception("Import %s failed, and will go on when its lease ends", job.pk)


@transaction.atomic
def _claim() -> RecipientImport | None:
    due = RecipientImport.objects.filter(due_at__lte=timezone.now()).order_by("due_at")
    if job := due.select_for_update(skip_locked=True).first():
        job.due_at = timezone.now() + LEASE
        job.save(update_fields=["due_at"])
    return job


def _held(job: RecipientImport) -> QuerySet[RecipientImport]:
    """Empty once another worker has taken it, or staff have deleted it."""
    return RecipientImport.objects.filter(pk=job.pk, due_at=job.due_at)


def _end(jobs: QuerySet[RecipientImport], state: str, failure: str = "") -> None:
    jobs.update(state=state, failure=failure, due_at=None, content=b"", sample=[])


def _run(job: RecipientImport) -> None:
    rows = islice(
        people_files.read(zlib.decompress(job.content), job.country).rows, job.rows_read, None
    )
    for chunk in db.chunks(rows):
        checked = list(_checked(chunk, job.tenant))  # the slow part, so outside the transaction
        with transaction.atomic():
            if not _held(job).select_for_update().values("id"):
                return
            _store(job, checked)
            held, job.due_at = _held(job), timezone.now() + LEASE
            held.update(due_at=job.due_at, **{name: getattr(job, name) for name in _PROGRESS})
        if stopping.is_set():
            _held(job).update(due_at=timezone.now())
            return
    if job.state == State.IMPORTING:
        _end(_held(job), State.DONE)
    elif job.rows_read:
        _held(job).update(state=State.READY, total=job.rows_read, due_at=None)
    else:
        raise Refused("file", "Has headings, but no rows under them.")


def _checked(rows: list[Row], tenant: Tenant) -> Iterator[tuple[Row, contacts.Contact | None]]:
    for row in rows:
        try:
            yield row, None if row.problem else _contact(row, tenant)
        except Refused as refusal:
            yield _refused(row, refusal), None


def _contact(row: Row, tenant: Tenant) -> contacts.Contact:
    return contacts.parse([row.person], tenant, field=str(row.number))[0]


def _refused(row: Row, refusal: Refused) -> Row:
    column = refusal.field.partition(".")[2]
    return row._replace(problem=str(Refused(column, refusal.problem)))


def _store(job: RecipientImport, checked: list[tuple[Row, contacts.Contact | None]]) -> None:
    rows = {row.number: row for row, _ in checked}
    good = {row.number: contact for row, contact in checked if contact}
    newest = Recipient.objects.aggregate(id_=Max("id", default=0))["id_"]
    while True:
        try:
            with transaction.atomic():
                ids = contacts.resolve(_as_holders(good, job.tenant), job.tenant, may_update=True)
                transaction.set_rollback(job.state == State.CHECKING)
            break
        except Refused as refusal:
            number = int(refusal.field.partition("[")[0])
            rows[number] = _refused(rows[number], refusal)
            del good[number]
    new = sum(id_ > newest for id_ in ids)
    job.new += new
    job.existing += len(good) - new
    job.refused += len(rows) - len(good)
    problems = [[row.number, row.problem] for row in rows.values() if row.problem]
    job.problems = [*job.problems, *problems][:PROBLEMS_KEPT]
    job.sample = [*job.sample, *(rows[n].person for n in islice(good, SAMPLE_SIZE))][:SAMPLE_SIZE]


def _as_holders(good: dict[int, contacts.Contact], tenant: Tenant) -> list[contacts.Contact]:
    """A row without an id updates whoever holds its address, which an event would not."""
    named = list(good.values())
    return [
        contact if holder is contact else contact._replace(id=holder.id)
        for contact, holder in zip(named, contacts.with_address_holders(named, tenant), strict=True)
    ]
