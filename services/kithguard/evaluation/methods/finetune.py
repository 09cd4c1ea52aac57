"""Fine-tuning on ratings and rationales, with the paper's search over LoRA's settings."""

import dataclasses
import itertools
import random
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any

from kithguard.datasets.metrics import Counts
from kithguard.engines.chat.base import Conversation
from kithguard.engines.chat.local import LocalChat
from kithguard.engines.chat.settings import Recipe
from kithguard.evaluation.journal import Journal, key_of, spelled
from kithguard.evaluation.methods.base import Prediction, Task
from kithguard.evaluation.methods.generating import Prompting
from kithguard.evaluation.prompts import rating_prompt, right_reply

_SEARCH: dict[str, Sequence[Any]] = {
    "rate": (1e-5, 5e-5, 7.5e-5, 1e-4, 5e-4, 1e-3),
    "rank": (2, 4, 8),
    "dropout": (0.0, 0.1, 0.2),
    "modules": ("all", "q,v", "q,v,o", "q,k,v,o"),
}


class Finetune:
    def __init__(
        self, chat: LocalChat, journal: Journal, max_tokens: int | None, recipe: Recipe, trials: int
    ) -> None:
        self._chat, self._journal, self._max_tokens = chat, journal, max_tokens
        self._recipe, self._trials = recipe, trials
        # The recipe of the first task, which is the one that the report's main table shows.
        self.chosen: Recipe | None = None

    async def __call__(self, task: Task) -> list[Prediction]:
        recipe = self._recipe
        if self._trials > 1:
            validation = [case for case in task.train if case.split == "val"]
            task = dataclasses.replace(task, train=[case for case in task.train if case.split != "val"])
            recipe = self.chosen or await self._search(dataclasses.replace(task, test=validation))
        self.chosen = recipe
        return await self._predict(task, recipe)

    async def _search(self, task: Task) -> Recipe:
        grid = {"rate": _SEARCH["rate"]} if self._recipe.modules == "full" else _SEARCH
        others = [
            dataclasses.replace(self._recipe, **dict(zip(grid, values, strict=True)))
            for values in itertools.product(*grid.values())
        ]
        random.Random(task.seed).shuffle(others)
        f1 = {}
        for recipe in list(dict.fromkeys([self._recipe, *others]))[: self._trials]:
            flags = [prediction.flagged for prediction in await self._predict(task, recipe)]
            f1[recipe] = Counts.of([case.unsafe for case in task.test], flags).f1
        return max(f1, key=lambda recipe: f1[recipe])

    async def _predict(self, task: Task, recipe: Recipe) -> list[Prediction]:
        cases = sorted(task.train, key=lambda case: case.sha256)
        lessons = [[*rating_prompt(task.taught, case), right_reply(task.taught, case)] for case in cases]
        tuned = _TunedChat(self._chat, self._journal, lessons, recipe, task.seed)
        return await Prompting(tuned, self._journal, self._max_tokens).rate("finetune", task)


class _TunedChat:
    """Tuned only if a reply is not in the journal, and only while it replies."""

    def __init__(
        self, chat: LocalChat, journal: Journal, lessons: Sequence[Conversation], recipe: Recipe, seed: int
    ) -> None:
        self._chat, self._journal = chat, journal
        self._lessons, self._recipe, self._seed = lessons, recipe, seed
        self.name = chat.name
        self.identity = key_of(chat.identity, list(map(spelled, lessons)), recipe, seed)

    async def replies(
        self, conversations: Sequence[Conversation], max_tokens: int | None = None
    ) -> AsyncGenerator[tuple[int, str], None]:
        from kithguard.engines.chat.tuning import Tuning

        file = self._journal.folder / f"{self.identity}.safetensors"
        tuning = await self._chat.run(
            lambda writer: Tuning(writer, self._lessons, self._recipe, self._seed, file)
        )
        try:
            while tuning.done < tuning.steps:
                self._journal.progress("fine-tuning", tuning.done, tuning.steps)
                await self._chat.run(lambda _: tuning.step())
            async with aclosing(self._chat.replies(conversations, max_tokens)) as coming:
                async for numbered in coming:
                    yield numbered
        finally:
            await self._chat.run(lambda _: tuning.undo())

    async def close(self) -> None:
        pass
