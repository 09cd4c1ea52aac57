"""Runs a training job in this process, on the data folder."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from kithguard.cli import wiring
from kithguard.cli.terminal import note
from kithguard.cli.train_methods import heads_on, lora_on, scratch_folder
from kithguard.core.access import Caller
from kithguard.core.errors import Conflict
from kithguard.core.settings import ClientSettings, ModelSettings, StoreSettings
from kithguard.datasets.cases import Case
from kithguard.datasets.labelled_set import read_set
from kithguard.detector.base import Detector
from kithguard.registry import job_leases, jobs, versions
from kithguard.registry.job_leases import Claim
from kithguard.registry.job_models import Job, JobRequest
from kithguard.registry.store import OPERATOR, Store
from kithguard.registry.tokens import authenticate
from kithguard.trainer.base import Progress
from kithguard.trainer.worker import Worker


@contextmanager
def on_data_folder(
    client: ClientSettings, settings: StoreSettings, model: ModelSettings, community: str
) -> Iterator["_Training"]:
    with wiring.open_registry(settings) as registry:
        token = (client.token or "").strip()
        caller = authenticate(registry, token) if token else OPERATOR
        yield _Training(registry, caller, community, model, scratch_folder(settings))


@dataclass(frozen=True)
class _Training:
    store: Store
    caller: Caller
    community: str
    model: ModelSettings
    scratch: Path

    def run(self, request: JobRequest, labelled: Path | None, progress: Progress) -> Job:
        version = jobs.subject(self.store, self.caller, self.community, request.version)
        everything = read_set(labelled, version.guideline) if labelled else None
        # With no server, nothing else would close the job of a command that was killed.
        job_leases.claim(self.store, methods=())
        claim, cases = jobs.start_here(self.store, self.caller, version, request, everything)
        try:
            asyncio.run(self._work(claim, cases, progress))
        except KeyboardInterrupt:
            with suppress(Conflict):
                jobs.cancel(self.store, self.caller, self.community, claim.job.id, None)
                note(f"Cancelled the job {claim.job.id}.")
            raise
        finally:
            Worker(self.store, {}, self.scratch).tidy()
        return jobs.show(self.store, self.caller, self.community, claim.job.id)

    def publish(self, version: int, reason: str | None) -> None:
        versions.publish(self.store, self.caller, self.community, version, None, reason)

    async def _work(self, claim: Claim, cases: Sequence[Case], progress: Progress) -> None:
        async with AsyncExitStack() as closing:

            async def open_detector(_community: str) -> Detector:
                detector = wiring.open_detector(self.model)
                closing.push_async_callback(detector.aclose)
                return detector

            methods = {
                "head": heads_on(self.store, open_detector, self.model),
                "lora": lora_on(self.model, yields=False),
            }
            await Worker(self.store, methods, self.scratch).work_on(claim, cases, progress)
