"""A bounded queue in front of an engine. Whatever has arrived when the engine comes free is one batch."""

import asyncio
import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from kithguard.core import metrics
from kithguard.core.errors import KithguardError, Overloaded, Unavailable
from kithguard.core.picture import Frame
from kithguard.core.tasks import stop
from kithguard.detector.base import Answers, Embedding
from kithguard.detector.shelf import AdapterShelf
from kithguard.engines.base import Engine, Look, ModelInfo

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Job:
    look: Look
    answers: asyncio.Future[Answers | KithguardError] = field(default_factory=asyncio.Future)
    queued_at: float = field(default_factory=time.perf_counter)


class BatchingDetector:
    def __init__(self, engine: Engine, max_queue: int, shelf: AdapterShelf | None = None) -> None:
        self._shelf = shelf
        self._unbatched = 0
        self._engine = engine
        self._max_queue = max_queue
        # Keeps order like a queue, and lets a cancelled job leave from the middle.
        self._waiting: dict[_Job, None] = {}
        self._arrived = asyncio.Event()
        self._batch_seconds = 1.0
        self._workers = [asyncio.create_task(self._work()) for _ in range(engine.concurrency)]

    async def info(self) -> ModelInfo:
        return await self._engine.info()

    async def ask(self, frame: Frame, questions: tuple[str, ...], adapter: str | None = None) -> Answers:
        if adapter and not self._shelf:
            raise Unavailable("The detector has no --registry from which to fetch the community's adapter.")
        look = Look(frame, questions, await self._shelf.take(adapter) if adapter and self._shelf else None)
        self._check_room(len(self._waiting))
        job = _Job(look)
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

    async def embed(self, frame: Frame) -> Embedding:
        with self._beside_the_queue("embed"):
            model, (vector,) = await self._engine.info(), await self._engine.embed([frame])
        if not np.isfinite(vector).all():
            raise Unavailable("The embedder did not give a finite vector.")
        return Embedding(model, vector)

    async def generate(self, frame: Frame, instruction: str, max_tokens: int) -> str:
        with self._beside_the_queue("generate"):
            return await self._engine.generate(frame, instruction, max_tokens)

    async def aclose(self) -> None:
        await stop(*self._workers)
        await self._engine.close()

    def _check_room(self, taken: int) -> None:
        if taken >= self._max_queue:
            raise Overloaded("The model's queue is full.", retry_after=math.ceil(self._batch_seconds))

    @contextmanager
    def _beside_the_queue(self, stage: str) -> Iterator[None]:
        self._check_room(self._unbatched - self._engine.batch_size * self._engine.concurrency)
        self._unbatched += 1
        try:
            with metrics.STAGE_SECONDS.labels(stage).time():
                yield
        except Exception as error:  # whatever the engine raises, the caller hears of an outage
            raise _as_outage(error) from None
        finally:
            self._unbatched -= 1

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
            outcomes = [_as_outage(error)]
        for job, outcome in zip(batch, outcomes, strict=True):
            if not job.answers.done():
                job.answers.set_result(outcome)


def _as_outage(error: Exception) -> KithguardError:
    # The request was checked long before, so a refusal here is the operator's to mend.
    if isinstance(error, KithguardError):
        return Unavailable(error.detail) if error.status == 400 else error
    log.exception("The engine failed.")
    return Unavailable("The model failed.")


def _checked(look: Look, answers: Answers) -> Answers | Unavailable:
    if len(answers.log_odds) == len(look.questions) and all(map(math.isfinite, answers.log_odds)):
        return answers
    return Unavailable("The model did not give a finite answer to every question.")
