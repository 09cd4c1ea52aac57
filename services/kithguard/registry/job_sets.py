"""A labelled set that came with a job. It is kept apart from the examples, and only until the job ends."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from posixpath import basename, dirname, join, normpath
from typing import IO

from pydantic import TypeAdapter
from sqlalchemy import select, update

from kithguard.core.guideline import Guideline
from kithguard.datasets.cases import Case, SavedCase, merge
from kithguard.datasets.labelled_set import labels_file_among, rows_in
from kithguard.registry.archive import open_zip, read_member
from kithguard.registry.job_table import UNFINISHED, jobs
from kithguard.registry.store import Store

_SAVED = TypeAdapter(list[SavedCase])


@contextmanager
def unzipped(file: IO[bytes], guideline: Guideline) -> Iterator[list[Case]]:
    with open_zip(file, "the folder of a labelled set") as archive:
        labels = labels_file_among(archive.namelist())
        folder = dirname(labels)

        def read(name: str, limit: int) -> bytes:
            return read_member(archive, normpath(join(folder, name)), limit)

        yield merge(rows_in(read, basename(labels), guideline))


def put_image(store: Store, job_id: str, case: Case) -> None:
    store.blobs.put(f"jobs/{job_id}/{case.sha256}", case.read())


def put_labels(store: Store, job_id: str, cases: Sequence[Case]) -> None:
    store.blobs.put(f"jobs/{job_id}/cases.json", _SAVED.dump_json([SavedCase.of(case) for case in cases]))


def load(store: Store, job_id: str) -> list[Case]:
    saved = _SAVED.validate_json(store.blobs.get(f"jobs/{job_id}/cases.json"))
    return [each.case(partial(store.blobs.get, f"jobs/{job_id}/{each.sha256}")) for each in saved]


def erase(store: Store, job_id: str) -> None:
    store.blobs.delete_folder(f"jobs/{job_id}")
    with store.database.aside() as sql:
        sql.execute(update(jobs).filter_by(id=job_id).values(holds_set=False))


def erase_finished(store: Store) -> None:
    with store.database.reading() as sql:
        finished = sql.scalars(select(jobs.c.id).where(jobs.c.holds_set, ~UNFINISHED)).all()
    for job_id in finished:
        erase(store, job_id)
