"""Sends verdicts to the review queue. Nothing that goes wrong there costs a caller their verdict."""

import asyncio
import logging
import random
import time

from kithguard.core import metrics
from kithguard.core.access import Caller
from kithguard.core.errors import KithguardError, Overloaded, Unavailable
from kithguard.core.verdict import Verdict
from kithguard.gateway.images import ImageOpener
from kithguard.review.desk import Desk, Submission

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 3.0
# Once the queue has kept one caller waiting that long, the next ones wait less, for a while.
_SHORT_PATIENCE_SECONDS = 0.5
_WARY_SECONDS = 30.0


class Queueing:
    def __init__(self, desk: Desk, images: ImageOpener, sample: float) -> None:
        self.desk = desk
        self._images = images
        self._sample = sample
        self._wary_until = 0.0
        self._last_result = "queued"
        # At zero from the start, so that an alert sees the first failure as a rise.
        for result in ("queued", "full", "unavailable"):
            metrics.QUEUED.labels(result)

    def wants(self, verdict: Verdict) -> bool:
        return verdict.decision != "allow" or random.random() < self._sample

    async def add(
        self, verdict: Verdict, sender: Caller, prompt: str | None, image: bytes, digests: list[str]
    ) -> bool:
        """Whether it is now durably in the queue."""
        try:
            with metrics.STAGE_SECONDS.labels("review").time():
                copy = await self._images.copy(image)
                await self._in_time(Submission(verdict, sender.token_id, _storable(prompt), copy, digests))
        except Overloaded as error:
            # The queue sheds samples first, which is no loss to warn of.
            if verdict.decision != "allow":
                self._note("full", error.detail)
        except KithguardError as error:
            self._note("unavailable", error.detail)
        except Exception:  # the verdict stands, and says that it was not queued
            log.exception("Queueing failed.")
            metrics.QUEUED.labels("unavailable").inc()
        else:
            self._note("queued")
            return True
        return False

    async def _in_time(self, submission: Submission) -> None:
        wary = time.monotonic() < self._wary_until
        try:
            async with asyncio.timeout(_SHORT_PATIENCE_SECONDS if wary else _PATIENCE_SECONDS):
                await self.desk.add(submission)
        except TimeoutError:
            if not wary:
                self._wary_until = time.monotonic() + _WARY_SECONDS
            raise Unavailable("The review queue did not answer in time.") from None
        self._wary_until = 0.0

    def _note(self, result: str, failure: str | None = None) -> None:
        metrics.QUEUED.labels(result).inc()
        if failure and result != self._last_result:
            log.warning("Verdicts are not being queued. %s", failure)
        self._last_result = result


def _storable(prompt: str | None) -> str | None:
    """PostgreSQL cannot store a NUL, and nothing can store half an emoji."""
    return prompt and prompt.encode(errors="replace").decode().replace("\0", "\ufffd")
