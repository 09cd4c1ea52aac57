"""The adapters that this process has had one replica load."""

import asyncio
import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass

from kithguard.core.errors import InvalidRequest, KithguardError, Unavailable
from kithguard.core.picture import Frame
from kithguard.engines.adapters import open_adapter
from kithguard.engines.base import Adapter
from kithguard.engines.vllm.connection import ReplicaFailed
from kithguard.engines.vllm.served import ServedModel, UnknownModel

# In log-odds; well above float32 rounding, which varies with how vLLM happens to batch the probes.
_LEAST_EFFECT = 0.01
_UNLOAD_SECONDS = 2.0


@dataclass
class _Entry:
    used_at: float = 0.0
    loading: asyncio.Task[None] | None = None
    has_effect: bool | None = None


class Loras:
    def __init__(self, served: ServedModel) -> None:
        self._served = served
        self._connection = served.connection
        self._entries: dict[str, _Entry] = {}

    async def ask(self, frame: Frame, questions: Sequence[str], adapter: Adapter) -> list[float]:
        # vLLM serves stale weights when a name is reused, so a name stands for one content only.
        name = f"kithguard-{adapter.content_hash}"
        # It forgets adapters when it restarts, and another detector may unload one.
        with contextlib.suppress(UnknownModel):
            return await self._load_and_ask(name, frame, questions, adapter)
        return await self._load_and_ask(name, frame, questions, adapter)

    async def unload_unused(self, seconds: float) -> None:
        cutoff = time.monotonic() - seconds
        unused = [name for name, entry in self._entries.items() if entry.used_at <= cutoff]
        for name in unused:
            del self._entries[name]
        await asyncio.gather(*map(self._unload, unused))

    async def _load_and_ask(
        self, name: str, frame: Frame, questions: Sequence[str], adapter: Adapter
    ) -> list[float]:
        entry = self._entries.setdefault(name, _Entry())
        entry.used_at = time.monotonic()
        if entry.loading is None or (entry.loading.done() and entry.loading.exception()):
            entry.loading = asyncio.create_task(self._load(name, adapter, entry))
        loading = entry.loading
        # One caller's deadline must not undo a load that others wait for.
        await asyncio.shield(loading)
        if not entry.has_effect:
            raise Unavailable(
                f"vLLM loaded the adapter {adapter.content_hash[:12]}, but it changes no answer."
            )
        try:
            return await self._served.ask(frame, questions, name)
        except UnknownModel:
            if entry.loading is loading:
                entry.loading = None
            raise

    async def _load(self, name: str, adapter: Adapter, entry: _Entry) -> None:
        try:
            checked = await asyncio.to_thread(open_adapter, adapter.folder, " ".join(self._served.names))
        except InvalidRequest as error:
            raise Unavailable(error.detail) from None
        if checked.content_hash != adapter.content_hash:
            raise Unavailable(
                f"The files of the adapter {adapter.content_hash[:12]} no longer match its hash."
            )

        request = {"lora_name": name, "lora_path": str(checked.folder)}
        response = await self._connection.send("/v1/load_lora_adapter", request)
        if response.status_code != 200 and "already been loaded" not in response.text:
            cause = _load_failure(response.status_code, response.text)
            raise ReplicaFailed(f"vLLM at {self._connection.name} did not load an adapter: {cause}.")

        if entry.has_effect is None:
            bare, adapted = await asyncio.gather(self._served.probe(), self._served.probe(name))
            entry.has_effect = any(abs(a - b) > _LEAST_EFFECT for a, b in zip(bare, adapted, strict=True))
            if not entry.has_effect:
                await self._unload(name)

    async def _unload(self, name: str) -> None:
        # A name left behind costs nothing: vLLM itself evicts the weights that go unused.
        with contextlib.suppress(KithguardError):
            await self._connection.send("/v1/unload_lora_adapter", {"lora_name": name}, _UNLOAD_SECONDS)


def _load_failure(status: int, message: str) -> str:
    if status == 404 and "NotFoundError" in message:
        return "it cannot see the adapter's folder, which it needs at the same path as the detector"
    if status == 404:
        return "it was started without VLLM_ALLOW_RUNTIME_LORA_UPDATING=1; use `kithguard vllm` on a GPU"
    if "max_lora_rank" in message:
        return "the adapter's rank is over its --max-lora-rank"
    return f"status {status}; see its log, and check that it runs with --enable-lora"
