"""Decodes a file at most once, and not at all when it is known and the model has nothing new to answer."""

import asyncio
import hashlib
import os
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TypeVar

from cachetools import LRUCache

from kithguard.core import limits, metrics
from kithguard.core.intake import Cost, cost_of, decode_image
from kithguard.core.intake.clean_copy import clean_copy, copy_memory
from kithguard.core.picture import Frame, Picture, Tile
from kithguard.gateway.memory import DecodeBudget

# Below this, handing work to a thread takes about as long as the work.
INLINE_BYTES = 2 * limits.MIB
# Walking a file's structure can be far slower than hashing it.
_INLINE_WALK_BYTES = limits.MIB // 4
_ORDINARY = Cost(memory=256 * limits.MIB, pixels=10_000_000)

Result = TypeVar("Result")


class OpenedImage:
    def __init__(self, sha256: str, picture: Picture, decode: Callable[[], Awaitable[Picture]]) -> None:
        self.sha256 = sha256
        # From the cache, its frames have digests and no pixels.
        self.picture = picture
        self._decode = decode
        self._decoding = asyncio.Lock()

    async def frame(self, index: int) -> Frame:
        async with self._decoding:
            if not self.picture.frames[index].rgb:
                self.picture = await self._decode()
        return self.picture.frames[index]


class _Lane:
    """Threads and memory for one kind of decoding."""

    def __init__(self, threads: int, memory: int) -> None:
        self.threads = ThreadPoolExecutor(threads, thread_name_prefix="decode")
        self._budget = DecodeBudget(memory)
        self.backlog = 0

    async def run(self, decode: Callable[[], Result], memory: int) -> Result:
        async with self._budget.hold(memory):
            work = self.threads.submit(decode)
            try:
                return await asyncio.wrap_future(work)
            except asyncio.CancelledError:
                # A thread cannot be stopped, so its memory stays reserved until it ends.
                if not work.cancel():
                    await asyncio.gather(asyncio.wrap_future(work), return_exceptions=True)
                raise


class ImageOpener:
    def __init__(self, cache_size: int, memory: int) -> None:
        self._known: LRUCache[tuple[str, Tile], Picture] = LRUCache(cache_size, _weight)
        # Apart, so that an ordinary image never waits behind a huge one or a long animation.
        cores = os.cpu_count() or 1
        self._ordinary = _Lane(cores, memory // 2)
        self._heavy = _Lane(max(1, cores // 2), memory // 2)

    async def open(
        self, data: bytes, tile: Tile, *, keep: bool, if_new: Callable[[int], None] | None = None
    ) -> OpenedImage:
        """`if_new` may refuse an unknown file. It is told how many ordinary ones are being decoded."""
        key = (await _quickly(hashlib.sha256, data, INLINE_BYTES)).hexdigest(), tile
        picture = self._known.get(key)
        if picture is None:
            if if_new:
                if_new(self._ordinary.backlog)
            picture = await self._decode(data, tile)
            if keep and _weight(picture) <= self._known.maxsize:
                self._known[key] = replace(picture, frames=tuple(replace(f, rgb=b"") for f in picture.frames))
        return OpenedImage(key[0], picture, lambda: self._decode(data, tile))

    async def copy(self, data: bytes) -> bytes:
        """The file as the review queue stores it."""
        cost = await _quickly(cost_of, data, _INLINE_WALK_BYTES)
        cost = cost._replace(memory=cost.memory + copy_memory(cost.pixels))
        return await self._in_its_lane(partial(clean_copy, data), cost)

    def forget(self, sha256: str, tile: Tile) -> None:
        self._known.pop((sha256, tile), None)

    def close(self) -> None:
        for lane in (self._ordinary, self._heavy):
            lane.threads.shutdown(wait=False, cancel_futures=True)

    async def _decode(self, data: bytes, tile: Tile) -> Picture:
        with metrics.STAGE_SECONDS.labels("decode").time():
            cost = await _quickly(cost_of, data, _INLINE_WALK_BYTES)
            return await self._in_its_lane(partial(decode_image, data, tile), cost)

    async def _in_its_lane(self, decode: Callable[[], Result], cost: Cost) -> Result:
        heavy = cost.pixels > _ORDINARY.pixels or cost.memory > _ORDINARY.memory
        lane = self._heavy if heavy else self._ordinary
        lane.backlog += 1
        try:
            return await lane.run(decode, cost.memory)
        finally:
            lane.backlog -= 1


async def _quickly(work: Callable[[bytes], Result], data: bytes, inline_below: int) -> Result:
    return work(data) if len(data) < inline_below else await asyncio.to_thread(work, data)


def _weight(picture: Picture) -> int:
    return len(picture.frames) + len(picture.prompt or "") // 1000
