"""Takes training jobs from the registry's database, one at a time, and commits what they learn."""

import asyncio
import logging
import shutil
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kithguard.core import metrics
from kithguard.core.errors import UNEXPECTED, Forbidden, KithguardError, Unauthenticated, Unavailable
from kithguard.core.guideline import Guideline
from kithguard.core.tasks import stop
from kithguard.core.trained import Trained
from kithguard.datasets.cases import Case
from kithguard.registry import examples, job_leases, job_sets, jobs
from kithguard.registry.detectors import put_adapter
from kithguard.registry.job_leases import Claim
from kithguard.registry.job_models import JobRequest
from kithguard.registry.store import Store
from kithguard.trainer.base import Outcome, Progress
from kithguard.trainer.worker_pulse import LeaseLost, Pulse

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
# Hours of work may wait to be committed, so it is worth sitting out a failover.
_COMMIT_PATIENCE = 600.0


@dataclass(frozen=True)
class Lesson:
    guideline: Guideline
    cases: Sequence[Case]
    request: JobRequest
    # Not made yet. It outlives a crash, and goes when the job has ended.
    workdir: Path


Train = Callable[[Lesson, Progress], Awaitable[Outcome]]


class Worker:
    def __init__(self, store: Store, methods: Mapping[str, Train], scratch: Path) -> None:
        self._store = store
        self._methods = methods
        self._scratch = scratch

    async def run(self) -> None:
        """Until it is cancelled, which hands the job in progress to the next trainer."""
        outage = None
        # At zero from the start, so that an alert sees the first failure as a rise.
        for method in self._methods:
            metrics.TRAINING_ATTEMPTS.labels(method, "failed")
        while True:
            try:
                worked, outage = await self.take_one(), None
            except Unavailable as error:
                if error.detail != outage:
                    log.warning("Training waits. %s", error.detail)
                worked, outage = False, error.detail
            except Exception:  # nobody awaits this task, so its end would go unnoticed
                log.exception("The trainer failed between jobs.")
                worked = False
                await asyncio.sleep(job_leases.RETRY_SECONDS)
            if not worked:
                await asyncio.sleep(_POLL_SECONDS)

    async def take_one(self) -> bool:
        """False if no job waits."""
        await asyncio.to_thread(self.tidy)
        claim = await asyncio.to_thread(job_leases.claim, self._store, self._methods.keys())
        if claim is None:
            return False
        try:
            await self.work_on(claim)
        except asyncio.CancelledError:
            # A restart is not the job's fault, and costs it no attempt.
            with suppress(Unavailable):
                await asyncio.to_thread(job_leases.hand_back, self._store, claim, claim.attempts_left + 1)
            raise
        return True

    async def work_on(
        self, claim: Claim, cases: Sequence[Case] | None = None, watcher: Progress | None = None
    ) -> None:
        """The job's row says how it went."""
        about = {"job": claim.job.id, "community": claim.job.community, "method": claim.job.method}
        log.info("Training.", extra={"fields": about})
        with Pulse(self._store, claim, watcher) as pulse, metrics.TRAINING.track_inprogress():
            attempt = asyncio.create_task(self._attempt(claim, cases, pulse.progress))
            lost = asyncio.create_task(pulse.lost.wait())
            try:
                await asyncio.wait([attempt, lost], return_when=asyncio.FIRST_COMPLETED)
            finally:
                await stop(attempt, lost)
        outcome = "stopped" if attempt.cancelled() else attempt.result()
        metrics.TRAINING_ATTEMPTS.labels(claim.job.method, outcome).inc()
        log.info("Training ended.", extra={"fields": about | {"outcome": outcome}})

    def tidy(self) -> None:
        """Erases what ended jobs have left, after a crash too."""
        job_sets.erase_finished(self._store)
        for job_id in job_leases.finished_among(self._store, [f.name for f in self._scratch.glob("job_*")]):
            shutil.rmtree(self._scratch / job_id, ignore_errors=True)

    async def _attempt(self, claim: Claim, cases: Sequence[Case] | None, progress: Progress) -> str:
        try:
            lesson = await asyncio.to_thread(self._prepare, claim, cases)
            try:
                outcome = await self._methods[claim.job.method](lesson, progress)
            finally:
                if claim.job.source == "examples":
                    await asyncio.to_thread(examples.erase_features_if_removed, self._store, lesson.cases)
            progress("Saving", 0, 0)
            return "done" if await self._commit(claim, outcome) else "stopped"
        except LeaseLost:
            return "stopped"
        except KithguardError as error:
            failure = error
        except Exception:  # whatever went wrong, the job's owner must hear and the worker live
            log.exception("Training failed.")
            failure = KithguardError(UNEXPECTED)
        return await asyncio.to_thread(self._give_up, claim, failure)

    def _prepare(self, claim: Claim, cases: Sequence[Case] | None) -> Lesson:
        job = claim.job
        job_leases.check_standing(self._store, claim)
        version = jobs.subject(self._store, claim.caller, job.community, job.trained_on)
        if cases is None and job.source == "set":
            cases = job_sets.load(self._store, job.id)
        elif cases is None:
            cases = jobs.stored_cases(self._store, claim.caller, version)
            job_leases.recount(self._store, claim, len(cases))
        return Lesson(version.guideline, cases, claim.request, self._scratch / job.id)

    async def _commit(self, claim: Claim, outcome: Outcome) -> bool:
        def commit() -> bool:
            if outcome.adapter_folder:
                for adapter in Trained(harms=dict(outcome.detectors)).adapters:
                    put_adapter(self._store.blobs, adapter, outcome.adapter_folder)
            return job_leases.finish(self._store, claim, outcome.detectors, outcome.reports)

        give_up = time.monotonic() + _COMMIT_PATIENCE
        while time.monotonic() < give_up:
            with suppress(Unavailable):
                return await asyncio.to_thread(commit)
            await asyncio.sleep(1)
        return await asyncio.to_thread(commit)

    def _give_up(self, claim: Claim, error: KithguardError) -> str:
        if isinstance(error, Unavailable) and claim.attempts_left:
            log.warning("Training will be tried again. %s", error.detail)
            job_leases.retry_later(self._store, claim, error.detail)
            return "retried"
        why = error.detail
        if isinstance(error, Unauthenticated | Forbidden):
            why = f"{claim.caller.name} can no longer draft for it. {why} A maintainer can start it again."
        job_leases.fail(self._store, claim, why)
        # A set with too few examples is no fault of the service's.
        return "refused" if error.status < 500 else "failed"
