"""The interface of an engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from kithguard.core.picture import Frame, Tile
from kithguard.core.settings import DEFAULT_EMBEDDER
from kithguard.core.trained import Basis

# A question counts as answered by the first token of either word, however the model's tokenizer spaces it.
YES_WORDS = ("Yes", " Yes")
NO_WORDS = ("No", " No")


@dataclass(frozen=True)
class ModelInfo:
    name: str
    # Changes whenever the same pixels and question could get another answer. Part of every cache key.
    revision: str
    tile: Tile
    # Tells apart two sets of weights that go by one name, where the engine can see them.
    weights: str | None = None
    embedder: str = DEFAULT_EMBEDDER

    @property
    def basis(self) -> Basis:
        return Basis(model=self.name, side=self.tile.side, weights=self.weights)


@dataclass(frozen=True)
class Adapter:
    """A peft LoRA adapter on the language model."""

    content_hash: str
    folder: Path


@dataclass(frozen=True)
class Look:
    """One look at one frame, and all that is asked of it."""

    frame: Frame
    questions: tuple[str, ...]
    adapter: Adapter | None = None


class Engine(Protocol):
    # How many looks one `ask` should carry, and how many calls may run at once.
    batch_size: int
    concurrency: int

    async def info(self) -> ModelInfo:
        """Raises Unavailable while the engine cannot answer."""

    async def ask(self, looks: Sequence[Look]) -> list[list[float]]:
        """For each look and question, log P(yes) − log P(no). No question sees another."""

    async def embed(self, frames: Sequence[Frame]) -> NDArray[np.float32]:
        """One row of unit length for each frame. The embedder is loaded when it is first needed."""

    async def generate(self, frame: Frame, instruction: str, max_tokens: int) -> str:
        """The bare model's likeliest reply. It is for people to read, and never decides anything."""

    async def close(self) -> None: ...
