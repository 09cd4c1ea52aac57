"""What a gateway needs of a detector, in this process or another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from kithguard.core.picture import Frame
from kithguard.engines.base import ModelInfo


@dataclass(frozen=True)
class Answers:
    model: ModelInfo
    # Finite, and one for each question.
    log_odds: Sequence[float]


class Detector(Protocol):
    async def info(self) -> ModelInfo:
        """Raises Unavailable while the detector cannot answer."""

    async def ask(self, frame: Frame, questions: tuple[str, ...]) -> Answers:
        """Raises Overloaded or Unavailable. Cancelling the call drops the work if it has not started."""

    async def aclose(self) -> None: ...
