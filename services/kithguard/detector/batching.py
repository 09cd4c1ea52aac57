"""A bounded queue in front of an engine. Whatever has arrived when the engine comes free is one batch."""

import asyncio
import logging
import math
import time
from dataclasses import dataclass, field

from kithguard.core import metrics
from kithguard.core.errors import KithguardError, Overloaded, Unavailable
from kithguard.core.picture import Frame
from kithguard.core.tasks import stop
from kithguard.detector.base import Answers
from kithguard.engines.base import Engine, Look, ModelInfo

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Job:
    look: Look
    answers: asyncio.Future[Answers | KithguardError] = field(default_factory=asyncio.Future)
    queued_at: float = field(default_factory=time.perf_counter)


class BatchingDetector:
    def __init__(self, engine: Engine, max_queue: int) -> None:
        self._engine = engine
        self._max_queue = max_queue
        # Keeps order like a queue, and lets a cancelled job leave from the middle.
        self._waiting: dict[_Job, None] = {}
        self._arrived = asyncio.Event()
        self._batch_seconds = 1.0
        self._workers = [asyncio.create_task(self._work()) for _ in range(engine.concurrency)]

    async def info(self) -> ModelInfo:
        return await self._engine.info()

    async def ask(self, frame: Frame, questions: tuple[str, ...]) -> Answers:
        if len(self._waiting) >= self._max_queue:
            raise Overloaded("The model's queue is full.", retry_after=math.ceil(self._batch_seconds))
        job = _Job(Look(frame, questions))
        self._waiting[job] = None
        self._arrived.set()
        try:
            with metrics.QUEUE_DEPTH.track_inprogress():
                answers = await job.answers
        finally:
            self._waiting.pop(job, None)
        if isinstance(answers, KithguardError):
            raise answers
        return answers

    async def aclose(self) -> None:
        await stop(*self._workers)
        await self._engine.close()

    async def _work(self) -> None:
        while True:
            while not self._waiting:
                self._arrived.clear()
                await self._arrived.wait()
            batch = list(self._waiting)[: self._engine.batch_size]
            started = time.perf_counter()
            for job in batch:
                del self._waiting[job]
                metrics.STAGE_SECONDS.labels("queue").observe(started - job.queued_at)
            await self._answer(batch)
            self._batch_seconds = time.perf_counter() - started
            metrics.STAGE_SECONDS.labels("model").observe(self._batch_seconds)
            metrics.BATCH_SIZE.observe(len(batch))

    async def _answer(self, batch: list[_Job]) -> None:
        batch = [job for job in batch if not job.answers.done()]
        if not batch:
            return
        outcomes: list[Answers | KithguardError]
        try:
            model = await self._engine.info()
            rows = await self._engine.ask([job.look for job in batch])
            outcomes = [_checked(job.look, Answers(model, row)) for job, row in zip(batch, rows, strict=True)]
        except Exception as error:  # whatever the engine raises, every caller must hear and the worker live
            if len(batch) > 1:
                # One bad frame must not fail its neighbours.
                for job in batch:
                    await self._answer([job])
                return
            if not isinstance(error, KithguardError):
                log.exception("The engine failed.")
            outcomes = [error if isinstance(error, KithguardError) else Unavailable("The model failed.")]
        for job, outcome in zip(batch, outcomes, strict=True):
            if not job.answers.done():
                job.answers.set_result(outcome)


def _checked(look: Look, answers: Answers) -> Answers | Unavailable:
    if len(answers.log_odds) == len(look.questions) and all(map(math.isfinite, answers.log_odds)):
        return answers
    return Unavailable("The model did not give a finite answer to every question.")
