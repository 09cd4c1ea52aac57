"""A worker whose training never ends, for a test to kill."""

import asyncio
import sys
from pathlib import Path

from kithguard.core.settings import StoreSettings
from kithguard.registry.store import Store
from kithguard.trainer.worker import Worker


async def never_end(lesson, progress):
    lesson.workdir.mkdir(parents=True)
    progress("Stuck", 1, 2)
    await asyncio.Event().wait()


if __name__ == "__main__":
    settings = StoreSettings(Path(sys.argv[1]), sys.argv[2] or None)
    store = Store(settings, lambda guideline: 0.0)
    asyncio.run(Worker(store, {"head": never_end}, settings.data_dir / "training").run())
