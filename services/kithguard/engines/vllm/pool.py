"""Finds the replicas, watches them in the background, and chooses one for each frame."""

import asyncio
import contextlib
import hashlib
import socket
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

import httpx

from kithguard.core.errors import InvalidRequest, Unavailable
from kithguard.core.settings import ModelSettings
from kithguard.engines.base import ModelInfo
from kithguard.engines.vllm.connection import Connection, open_client
from kithguard.engines.vllm.replica import Replica, Timing

Resolver = Callable[[str], Awaitable[Sequence[str]]]

# Where `kithguard vllm` listens.
_DEFAULT_URL = "http://127.0.0.1:8000"
_FIRST_CHECK_SECONDS = 30.0


async def resolve_host(host: str) -> list[str]:
    records = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(record[4][0]) for record in records]


def preference(digest: str, replica: str) -> bytes:
    """Rendezvous hashing: every process agrees, and a replica's leaving moves only its own frames."""
    return hashlib.sha256(f"{replica} {digest}".encode()).digest()


class Pool:
    def __init__(self, settings: ModelSettings, timing: Timing, resolve: Resolver) -> None:
        self._urls = list(dict.fromkeys(map(_parse_url, settings.engine_url or [_DEFAULT_URL])))
        self._settings = settings
        self._timing = timing
        self._resolve = resolve
        self._client = open_client(settings.engine_key)
        self._replicas: dict[httpx.URL, dict[str, Replica]] = {}
        self._watchers: dict[Replica, asyncio.Task[None]] = {}
        self._finders: list[asyncio.Task[None]] = []
        self._settled = asyncio.Event()
        self._model: str | None = None

    async def started(self) -> None:
        """Waits, on the first calls only, until a replica is ready or all have been tried."""
        if self._settled.is_set():
            return
        if not self._finders:
            self._finders = [asyncio.create_task(self._find(url)) for url in self._urls]
            asyncio.get_running_loop().call_later(_FIRST_CHECK_SECONDS, self._settled.set)
        await self._settled.wait()

    def info(self) -> ModelInfo:
        infos = self._ready().values()
        # While a rollout mixes revisions, an answer could come from any of them.
        revision = "+".join(sorted({info.revision for info in infos}))
        return replace(next(iter(infos)), revision=revision, embedder=self._settings.embedder)

    def ranked(self, digest: str) -> list[Replica]:
        return sorted(self._ready(), key=lambda replica: preference(digest, replica.name), reverse=True)

    async def close(self) -> None:
        tasks = [*self._finders, *self._watchers.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        replicas, self._watchers = self._watchers, {}
        self._settled.set()
        await asyncio.gather(*(replica.unload_adapters(unused_for=0) for replica in replicas))
        await self._client.aclose()

    def _ready(self) -> dict[Replica, ModelInfo]:
        ready = {replica: info for replica in self._watchers if (info := replica.info)}
        if not ready:
            problems = [replica.problem for replica in self._watchers if replica.problem]
            problems += [f"{url.host} has no address." for url, found in self._replicas.items() if not found]
            raise Unavailable(" ".join(["No vLLM server is ready.", *problems[:3]]))
        # Models differ in tile and thresholds, so the pool keeps to one for as long as it is served.
        names = {info.name for info in ready.values()}
        if self._model not in names:
            self._model = min(names)
        return {replica: info for replica, info in ready.items() if info.name == self._model}

    async def _find(self, url: httpx.URL) -> None:
        replicas: dict[str, Replica] = {}
        while True:
            addresses = set(replicas)
            # When DNS fails, the last addresses stand: their health checks tell whether they still answer.
            with contextlib.suppress(OSError, UnicodeError):
                addresses = set(await self._resolve(url.host))
            for address in replicas.keys() - addresses:
                self._watchers.pop(replicas.pop(address)).cancel()
            for address in addresses - replicas.keys():
                replica = Replica(Connection(self._client, url, address), self._settings, self._timing)
                replicas[address] = replica
                self._watchers[replica] = asyncio.create_task(self._watch(replica))
            self._replicas[url] = replicas
            self._settle()
            await asyncio.sleep(self._timing.check_every)

    async def _watch(self, replica: Replica) -> None:
        while True:
            await replica.check()
            self._settle()
            await asyncio.sleep(self._timing.check_every)

    def _settle(self) -> None:
        all_tried = len(self._replicas) == len(self._urls) and all(r.checked for r in self._watchers)
        if all_tried or any(replica.info for replica in self._watchers):
            self._settled.set()


def _parse_url(text: str) -> httpx.URL:
    with contextlib.suppress(httpx.InvalidURL):
        url = httpx.URL(text)
        if url.userinfo or url.query or url.fragment:
            raise InvalidRequest("--engine-url takes no password or query. The key goes in --engine-key.")
        if url.scheme in ("http", "https") and url.host and 0 < (url.port or 1) < 65536:
            # OpenAI clients are given the URL with /v1, so people often write it here too.
            return url.copy_with(path=url.path.rstrip("/").removesuffix("/v1"))
    raise InvalidRequest(f"--engine-url must look like {_DEFAULT_URL}.")
