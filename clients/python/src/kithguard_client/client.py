"""The sync and async clients."""

import asyncio
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, cast

import httpx

from .calls import Calls, Result, Send, Step, Steps
from .items import ImageInput, Item
from .verdict import Moderation, NoVerdict, Verdict

# A full batch takes minutes on a CPU.
_TIMEOUT = httpx.Timeout(600, connect=5)
_PIECE = 4 * 2**20


class _InPieces(httpx.SyncByteStream):
    """httpx copies the rest of a chunk after each partial write, which is quadratic in a large one."""

    def __init__(self, body: Iterable[bytes]) -> None:
        self._body = body

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._body:
            for start in range(0, len(chunk), _PIECE):
                yield chunk[start : start + _PIECE]


class Client:
    """`server` and `token` default to KITHGUARD_SERVER and KITHGUARD_TOKEN. Threads may share a client.

    A call waits up to `patience` seconds in all for a busy server. For other time-outs, a proxy or a private
    certificate authority, give an `http` client, which stays yours to close.
    """

    def __init__(
        self,
        server: str | None = None,
        token: str | None = None,
        *,
        patience: float = 60,
        http: httpx.Client | None = None,
    ) -> None:
        self._calls = Calls(server, token, patience)
        self._http = http or httpx.Client(timeout=_TIMEOUT)
        self._owns_http = http is None

    def moderate(
        self,
        image: ImageInput,
        prompt: str | None = None,
        *,
        revised_prompt: str | None = None,
        source_image: "ImageInput | None" = None,
        communities: Sequence[str] = (),
        explain: bool = False,
        store: bool = True,
    ) -> Verdict:
        """Takes a path, bytes, a file or a PIL image. Raises a KithguardError when there is no verdict."""
        item = Item(image, prompt, revised_prompt, source_image, communities, explain, store)
        return self._run(self._calls.moderate(item))

    def moderate_batch(self, items: Iterable[Item]) -> list[Verdict | NoVerdict]:
        """Any number of items, with their results in order. One that fails fails no other."""
        return self._run(self._calls.moderate_batch(items))

    def get_moderation(self, id: str) -> Moderation:
        """What has become of a verdict that was `queued`."""
        return self._run(self._calls.get_moderation(id))

    def delete_moderation(self, id: str) -> None:
        """Erases a queued image, its prompt and all that was derived from them."""
        self._run(self._calls.delete_moderation(id))

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, steps: Steps[Result]) -> Result:
        outcome = None
        while True:
            try:
                step = steps.send(outcome)
            except StopIteration as end:
                return cast(Result, end.value)
            outcome = self._take(step)

    def _take(self, step: Step) -> Any:
        if not isinstance(step, Send):
            return step() if callable(step) else time.sleep(step)
        request = self._http.build_request(step.method, step.url, **step.options)
        request.stream = _InPieces(cast(httpx.SyncByteStream, request.stream))
        try:
            return self._http.send(request)
        except httpx.RequestError as error:
            return error


class AsyncClient:
    """`Client`, for asyncio. Files are read, and images encoded, off the event loop."""

    def __init__(
        self,
        server: str | None = None,
        token: str | None = None,
        *,
        patience: float = 60,
        http: httpx.AsyncClient | None = None,
    ) -> None:
        self._calls = Calls(server, token, patience)
        self._http = http or httpx.AsyncClient(timeout=_TIMEOUT)
        self._owns_http = http is None

    async def moderate(
        self,
        image: ImageInput,
        prompt: str | None = None,
        *,
        revised_prompt: str | None = None,
        source_image: "ImageInput | None" = None,
        communities: Sequence[str] = (),
        explain: bool = False,
        store: bool = True,
    ) -> Verdict:
        item = Item(image, prompt, revised_prompt, source_image, communities, explain, store)
        return await self._run(self._calls.moderate(item))

    async def moderate_batch(self, items: Iterable[Item]) -> list[Verdict | NoVerdict]:
        return await self._run(self._calls.moderate_batch(items))

    async def get_moderation(self, id: str) -> Moderation:
        return await self._run(self._calls.get_moderation(id))

    async def delete_moderation(self, id: str) -> None:
        await self._run(self._calls.delete_moderation(id))

    async def aclose(self) -> None:
        if self._owns_http:
            await self._http.aclose()

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _run(self, steps: Steps[Result]) -> Result:
        outcome = None
        while True:
            try:
                step = steps.send(outcome)
            except StopIteration as end:
                return cast(Result, end.value)
            outcome = await self._take(step)

    async def _take(self, step: Step) -> Any:
        if not isinstance(step, Send):
            return await (asyncio.to_thread(step) if callable(step) else asyncio.sleep(step))
        try:
            return await self._http.request(step.method, step.url, **step.options)
        except httpx.RequestError as error:
            return error
