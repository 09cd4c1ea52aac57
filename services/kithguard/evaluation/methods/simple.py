"""The methods that prompt no model: flag-all, random and nearest neighbour."""

import asyncio
import random
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from kithguard.core.picture import Tile
from kithguard.core.settings import ModelSettings
from kithguard.datasets.cases import Case
from kithguard.datasets.splits import shown_in
from kithguard.engines.chat.base import first_frame
from kithguard.engines.model_files import model_folder
from kithguard.engines.weights import weights_mark
from kithguard.evaluation.journal import Journal, key_of
from kithguard.evaluation.methods.base import Prediction, Task

if TYPE_CHECKING:
    from kithguard.engines.embedding import Embedder

_TILE = Tile(512)
_BATCH = 16


async def flag_all(task: Task) -> list[Prediction]:
    return [Prediction(flagged=True, harms=frozenset(h.id for h in task.guideline.harms)) for _ in task.test]


async def at_random(task: Task) -> list[Prediction]:
    """Each image gets the labels of one drawn from the set, so flags are as common as harms are."""
    pool = sorted(task.test, key=lambda case: case.sha256)
    drawn = (random.Random(f"{task.seed} {case.sha256}").choice(pool) for case in task.test)
    return [Prediction(flagged=case.unsafe, harms=shown_in(case)) for case in drawn]


class NearestNeighbour:
    def __init__(self, name: str, settings: ModelSettings, journal: Journal) -> None:
        self._name, self._settings, self._journal = name, settings, journal
        self._embedder: Embedder | None = None

    async def __call__(self, task: Task) -> list[Prediction]:
        vectors = await self._embed([*task.train, *task.test])
        train, test = vectors[: len(task.train)], vectors[len(task.train) :]
        overall = _leads(test, train, [case.unsafe for case in task.train])
        by_harm = {
            harm.id: _leads(test, train, [case.labels.get(harm.id) for case in task.train])
            for harm in task.guideline.harms
        }
        return [
            Prediction(
                flagged=overall[at] > 0,
                harms=frozenset(harm for harm, leads in by_harm.items() if leads[at] > 0),
                score=overall[at],
                scores={harm: leads[at] for harm, leads in by_harm.items()},
            )
            for at in range(len(task.test))
        ]

    async def _embed(self, cases: Sequence[Case]) -> NDArray[np.float32]:
        weights = weights_mark(model_folder(self._name))
        keys = [key_of(self._name, weights, self._settings.dtype, case.sha256) for case in cases]
        missing = self._journal.missing(keys)
        for start in range(0, len(missing), _BATCH):
            self._journal.progress("nearest-neighbour", start, len(missing))
            batch = missing[start : start + _BATCH]
            vectors = await asyncio.to_thread(self._run, [cases[at] for at in batch])
            for at, vector in zip(batch, vectors, strict=True):
                self._journal.put(keys[at], vector.astype("<f4").tobytes())
        return np.stack([np.frombuffer(vector, "<f4") for vector in self._journal.read(keys)])

    def _run(self, cases: Sequence[Case]) -> NDArray[np.float32]:
        from kithguard.engines.embedding import Embedder

        self._embedder = self._embedder or Embedder(self._settings, self._name)
        return self._embedder.embed([first_frame(case, _TILE) for case in cases])


def _leads(
    test: NDArray[np.float32], train: NDArray[np.float32], labels: Sequence[bool | None]
) -> list[float]:
    """How much nearer each image's nearest harmful example is than its nearest safe one, by cosine."""
    harmful, safe = (train[[label is kind for label in labels]] for kind in (True, False))
    return [float((harmful @ image).max(initial=-1) - (safe @ image).max(initial=-1)) for image in test]
