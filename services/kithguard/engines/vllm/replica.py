"""One vLLM server, and whether it can answer."""

import logging
from dataclasses import dataclass

from kithguard.core.errors import KithguardError
from kithguard.core.picture import Frame
from kithguard.core.settings import ModelSettings
from kithguard.engines.base import Look, ModelInfo
from kithguard.engines.vllm.connection import Connection, ReplicaFailed, ReplicaSilent
from kithguard.engines.vllm.loras import Loras
from kithguard.engines.vllm.served import ServedModel, identify, listed_names

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    check_every: float = 1.0
    check_within: float = 10.0
    unload_after: float = 600.0


class Replica:
    def __init__(self, connection: Connection, settings: ModelSettings, timing: Timing) -> None:
        self.name = connection.name
        self.checked = False
        self.problem: str | None = f"vLLM at {self.name} has not answered yet."
        self._connection = connection
        self._settings = settings
        self._timing = timing
        self._model: tuple[ServedModel, Loras] | None = None

    @property
    def info(self) -> ModelInfo | None:
        """None while it cannot answer."""
        if self.problem or self._model is None or self._model[0].replaced:
            return None
        return self._model[0].info

    async def ask(self, look: Look) -> list[float]:
        served, loras = self._ready()
        if look.adapter:
            return await loras.ask(look.frame, look.questions, look.adapter)
        return await served.ask(look.frame, look.questions)

    async def generate(self, frame: Frame, instruction: str, max_tokens: int) -> str:
        return await self._ready()[0].generate(frame, instruction, max_tokens)

    async def check(self) -> None:
        try:
            await self._check()
        except KithguardError as error:
            if isinstance(error, ReplicaSilent):
                self._connection.stop_waiting()
            self._report(error.detail)
        except Exception as error:  # anything may be listening there, and the checks must go on
            self._report(f"The server at {self.name} does not answer as vLLM does ({type(error).__name__}).")
        else:
            self._report(None)
            await self.unload_adapters(unused_for=self._timing.unload_after)

    async def unload_adapters(self, unused_for: float) -> None:
        if self._model and self.info:
            await self._model[1].unload_unused(unused_for)

    def _ready(self) -> tuple[ServedModel, Loras]:
        if self._model is None or self.info is None:
            raise ReplicaFailed(self.problem or f"vLLM at {self.name} is restarting.")
        return self._model

    async def _check(self) -> None:
        await self._connection.fetch("/health", seconds=self._timing.check_within)
        listing = await self._connection.fetch("/v1/models", seconds=self._timing.check_within)
        known = self._model[0] if self._model else None
        if known and known.names != listed_names(listing):
            known.replaced = True
        # Whatever answers after an outage may be another server.
        if self.info is None:
            served = await identify(
                self._connection, listing, self._settings.model, self._settings.resolution
            )
            if served != known:
                self._model = served, Loras(served)

    def _report(self, problem: str | None) -> None:
        if problem and problem != self.problem:
            log.warning("%s", problem)
        elif self.problem and not problem:
            log.info("vLLM at %s is ready.", self.name)
        self.problem = problem
        self.checked = True
