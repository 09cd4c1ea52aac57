"""Moderators for tests, and an engine whose answers and faults a test chooses."""

import asyncio
import io
import random
from contextlib import aclosing, asynccontextmanager

import numpy as np
from PIL import Image

from kithguard.cli.wiring import built_in_snapshot
from kithguard.core.errors import Unavailable
from kithguard.core.guideline import Guideline
from kithguard.core.picture import Tile
from kithguard.core.published import Published
from kithguard.core.settings import GatewaySettings
from kithguard.core.snapshot import Snapshot
from kithguard.detector.batching import BatchingDetector
from kithguard.engines.base import ModelInfo
from kithguard.gateway.catalog import Catalog
from kithguard.gateway.moderator import Moderator


class ScriptedEngine:
    """Says yes to the questions in `yes`, and no to the rest, unless `answer` is replaced."""

    batch_size = 4
    concurrency = 1

    def __init__(self, yes=(), model="scripted"):
        self.yes = set(yes)
        self.model = ModelInfo(model, "1", Tile(32))
        self.batches = []
        self.embedded = 0
        self.down = False
        self.running = asyncio.Event()
        self.running.set()

    @property
    def looks(self):
        return [look for batch in self.batches for look in batch]

    def answer(self, frame, question):
        return 4.0 if question in self.yes else -4.0

    async def info(self):
        if self.down:
            raise Unavailable("The engine is down.")
        return self.model

    async def ask(self, looks):
        self.batches.append(list(looks))
        await self.running.wait()
        return [[self.answer(look.frame, question) for question in look.questions] for look in looks]

    async def embed(self, frames):
        """The image's average colour, so that a test can paint what a head will see."""
        colours = np.array(
            [np.frombuffer(f.rgb, np.uint8).reshape(-1, 3).mean(0) + 1 for f in frames], np.float32
        )
        self.embedded += len(frames)
        return colours / np.linalg.norm(colours, axis=1, keepdims=True)

    async def generate(self, frame, instruction, max_tokens):
        return "A scripted description. It was cut sh"

    async def close(self):
        pass


def snapshot_of(*guidelines, revision=1, version=1, callers=None):
    parsed = [Guideline.model_validate(guideline) for guideline in guidelines]
    return Snapshot(revision, {each.id: Published(version, each) for each in parsed}, callers or {})


@asynccontextmanager
async def moderator_on(engine, snapshot=None, *, own=None, max_queue=32, **settings):
    catalog = Catalog()
    await catalog.update(snapshot or built_in_snapshot())
    detectors = {id_: BatchingDetector(each, max_queue) for id_, each in (own or {}).items()}
    moderator = Moderator(
        catalog, GatewaySettings(**settings), BatchingDetector(engine, max_queue), detectors
    )
    async with aclosing(moderator):
        yield moderator


def noise(seed=0, size=(48, 32), **save):
    return encoded(Image.frombytes("RGB", size, random.Random(seed).randbytes(3 * size[0] * size[1])), **save)


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


async def eventually(check, seconds=20):
    """Polls a function, plain or async, until it gives something true."""
    async with asyncio.timeout(seconds):
        while not (result := await outcome if asyncio.iscoroutine(outcome := check()) else outcome):
            await asyncio.sleep(0.02)
    return result
