"""Renews a job's lease and reports its progress."""

import asyncio
import threading
from contextlib import suppress
from typing import Self

from kithguard.core.errors import Unavailable
from kithguard.registry import job_leases
from kithguard.registry.job_leases import Claim
from kithguard.registry.store import Store
from kithguard.trainer.base import Progress

_BEAT_SECONDS = 1.0


class LeaseLost(Exception):
    """The job was cancelled, or another trainer has it."""


class Pulse:
    """On a thread of its own, since loading a model holds up the event loop."""

    def __init__(self, store: Store, claim: Claim, watcher: Progress | None) -> None:
        self.lost = asyncio.Event()
        self._store = store
        self._claim = claim
        self._watcher = watcher
        self._latest = claim.job.stage, 0, 0
        self._loop = asyncio.get_running_loop()
        self._over = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._beat, name="job-lease", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()

    def progress(self, stage: str, done: int, total: int) -> None:
        """Raising is what stops work on another thread, which no cancellation reaches."""
        if self._over.is_set():
            raise LeaseLost
        self._latest = stage, done, total
        if self._watcher:
            self._watcher(stage, done, total)

    def _beat(self) -> None:
        while not self._over.wait(_BEAT_SECONDS):
            # The work goes on through an outage, and counts if nobody has taken the job by its end.
            with suppress(Unavailable):
                if not job_leases.renew(self._store, self._claim, *self._latest):
                    self._over.set()
                    # The loop may have ended during the call.
                    with suppress(RuntimeError):
                        self._loop.call_soon_threadsafe(self.lost.set)
