"""Sends a training job to a server, and follows it."""

import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kithguard.cli.guideline_examples import guideline_of
from kithguard.cli.registry_client import RegistryClient, chunks_of, connect
from kithguard.cli.server_calls import PATIENT
from kithguard.cli.terminal import note
from kithguard.core.errors import Conflict, Unavailable
from kithguard.core.settings import ClientSettings, StoreSettings
from kithguard.datasets.labelled_set import files_of, read_rows
from kithguard.registry.job_models import Job, JobRequest
from kithguard.trainer.base import Progress

_POLL_SECONDS = 0.3
_OUTAGE_PATIENCE = 600


@contextmanager
def on_server(client: ClientSettings, store: StoreSettings, community: str) -> Iterator["_Training"]:
    with connect(client, store) as api:
        yield _Training(api, community)


@dataclass(frozen=True)
class _Training:
    api: RegistryClient
    community: str

    def run(self, request: JobRequest, labelled: Path | None, progress: Progress) -> Job:
        options = request.model_dump(exclude_none=True)
        started = self._upload(labelled, options, progress) if labelled else self._post("jobs", json=options)
        job = Job.model_validate(started)
        try:
            note(f"Started the job {job.id}. Ctrl-C cancels it.")
            return self._follow(job, progress)
        except KeyboardInterrupt:
            with suppress(Conflict):
                self._post("jobs", job.id, "cancel")
                note(f"Cancelled the job {job.id}.")
            raise

    def publish(self, version: int, reason: str | None) -> None:
        self._post("versions", version, "publish", json={"reason": reason})

    def _upload(self, labelled: Path, options: dict[str, Any], progress: Progress) -> Any:
        # Read here first, so that a mistake is reported with its line in the owner's own file.
        rows = read_rows(labelled, guideline_of(self.api, self.community, options.get("version")))
        progress("Sending the set", 0, 0)
        with tempfile.TemporaryFile() as file:
            with zipfile.ZipFile(file, "w") as archive:
                for name, content in files_of(rows):
                    archive.writestr(name, content)
            headers = {"Content-Type": "application/zip", "Content-Length": str(file.tell())}
            file.seek(0)
            try:
                return self._post(
                    "jobs", "upload", query=options, content=chunks_of(file), headers=headers, timeout=PATIENT
                )
            except KeyboardInterrupt:
                note(f"If all of the set had arrived, a job has started: kithguard job list {self.community}")
                raise

    def _follow(self, job: Job, progress: Progress) -> Job:
        """A job outlives a restart of the server, and so does this."""
        heard_at = time.monotonic()
        while not job.finished:
            progress(job.stage, job.done, job.total)
            time.sleep(_POLL_SECONDS)
            try:
                job = Job.model_validate(self.api.get("communities", self.community, "jobs", job.id))
                heard_at = time.monotonic()
            except Unavailable as error:
                if time.monotonic() - heard_at > _OUTAGE_PATIENCE:
                    raise Unavailable(f"{error.detail}\nThe job {job.id} was not cancelled.") from None
                job = job.model_copy(update={"stage": "Waiting for the server", "total": 0})
        return job

    def _post(self, *path: str | int, **options: Any) -> Any:
        return self.api.post("communities", self.community, *path, **options)
