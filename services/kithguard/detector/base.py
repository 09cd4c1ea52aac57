"""What a gateway needs of a detector, in this process or another."""

from typing import Protocol

from kithguard.engines.base import Look, ModelInfo


class Detector(Protocol):
    async def info(self) -> ModelInfo:
        """Raises Unavailable while the detector cannot answer."""

    async def ask(self, look: Look) -> list[float]:
        """Finite log-odds, one for each question. Raises Overloaded or Unavailable.

        Cancelling the call, as a deadline does, drops the work if it has not started.
        """

    async def close(self) -> None: ...
