"""What a gateway needs of a detector, in this process or another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from kithguard.core.picture import Frame
from kithguard.engines.base import ModelInfo

Vector = NDArray[np.float32]


@dataclass(frozen=True)
class Answers:
    model: ModelInfo
    # Finite, and one for each question.
    log_odds: Sequence[float]


@dataclass(frozen=True)
class Embedding:
    model: ModelInfo
    # Finite, and of unit length.
    vector: Vector


class Detector(Protocol):
    """Its calls raise Overloaded or Unavailable. Cancelling one drops the work if it has not started."""

    async def info(self) -> ModelInfo:
        """Raises Unavailable while the detector cannot answer."""

    async def ask(self, frame: Frame, questions: tuple[str, ...], adapter: str | None = None) -> Answers:
        """`adapter` is the content hash of one that the registry holds."""

    async def embed(self, frame: Frame) -> Embedding: ...

    async def generate(self, frame: Frame, instruction: str, max_tokens: int) -> str: ...

    async def aclose(self) -> None: ...
