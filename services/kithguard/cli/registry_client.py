"""Calls the registry's REST routes: a server's, or the same routes run here on the data folder."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import quote

import httpx

from kithguard.cli.server_calls import open_client, reaching, reply_of
from kithguard.core import limits
from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import ClientSettings, GatewaySettings, ModelSettings, StoreSettings

if TYPE_CHECKING:
    from starlette.types import Receive, Scope, Send

    from kithguard.core.published import Published
    from kithguard.engines.base import ModelInfo
    from kithguard.evaluation.preview import ModelPreviewer
    from kithguard.registry.models import Example, Trial
    from kithguard.registry.preview import ReadImage


class RegistryClient:
    def __init__(self, runner: asyncio.Runner, http: httpx.AsyncClient) -> None:
        self._runner = runner
        self._http = http

    def get(self, *path: str | int, **options: Any) -> Any:
        return self.call("GET", *path, **options)

    def post(self, *path: str | int, **options: Any) -> Any:
        return self.call("POST", *path, **options)

    def call(
        self,
        method: str,
        *path: str | int,
        query: dict[str, Any] | None = None,
        save_to: IO[bytes] | None = None,
        **options: Any,
    ) -> Any:
        """The reply's JSON. Each part of `path`, which follows /v1, stays one segment whatever it holds."""
        if "" in path:
            raise InvalidRequest("An id is empty.")
        url = "/v1/" + "/".join(
            quote(str(part), safe="", errors="replace").replace(".", "%2E") for part in path
        )
        given = {name: value for name, value in (query or {}).items() if value is not None}
        with reaching(self._http):
            return self._runner.run(
                self._send(self._http.build_request(method, url, params=given, **options), save_to)
            )

    async def _send(self, request: httpx.Request, save_to: IO[bytes] | None) -> Any:
        response = await self._http.send(request, stream=True)
        try:
            if response.is_success and save_to:
                async for chunk in response.aiter_bytes():
                    save_to.write(chunk)
                return None
            await response.aread()
        finally:
            await response.aclose()
        return reply_of(response)


async def chunks_of(file: IO[bytes]) -> AsyncIterator[bytes]:
    while chunk := file.read(limits.MIB):
        yield chunk


@contextmanager
def connect(
    client: ClientSettings, store: StoreSettings, model: ModelSettings | None = None
) -> Iterator[RegistryClient]:
    """On the data folder, the caller is the token's holder or, with no token, an admin."""
    closing = AsyncExitStack()
    with asyncio.Runner() as runner:
        try:
            transport = None if client.server else _in_process(store, model or ModelSettings(), closing)
            http = open_client(client, transport)
            closing.push_async_callback(http.aclose)
            yield RegistryClient(runner, http)
        finally:
            runner.run(closing.aclose())


def _in_process(store: StoreSettings, model: ModelSettings, closing: AsyncExitStack) -> httpx.ASGITransport:
    from kithguard.cli.api import routes
    from kithguard.cli.wiring import open_registry
    from kithguard.registry.api.guard import DIRECT_ACCESS
    from kithguard.transport.http import create_app

    registry = closing.enter_context(open_registry(store))

    async def servers_notice_by_watching() -> None:
        pass

    app = create_app()
    app.include_router(
        routes(registry, _PreviewerOnDemand(model, store, closing), servers_notice_by_watching)
    )

    async def directly(scope: "Scope", receive: "Receive", send: "Send") -> None:
        await app({**scope, DIRECT_ACCESS: True}, receive, send)

    return httpx.ASGITransport(directly)


class _PreviewerOnDemand:
    """Loads the model only if there turns out to be something to run it on."""

    def __init__(self, model: ModelSettings, store: StoreSettings, closing: AsyncExitStack) -> None:
        self._model = model
        self._store = store
        self._closing = closing
        self._previewer: ModelPreviewer | None = None

    async def compare(
        self, before: "Published | None", after: "Published", examples: Sequence["Example"], read: "ReadImage"
    ) -> "Trial":
        return await (await self._opened()).compare(before, after, examples, read)

    async def probe(self, community: str, adapter: str | None) -> "ModelInfo":
        return await (await self._opened()).probe(community, adapter)

    async def _opened(self) -> "ModelPreviewer":
        from kithguard.cli.wiring import open_moderator
        from kithguard.evaluation.preview import ModelPreviewer

        if self._previewer is None:
            opening = open_moderator(self._model, GatewaySettings(), store=self._store)
            self._previewer = ModelPreviewer(await self._closing.enter_async_context(opening))
        return self._previewer
