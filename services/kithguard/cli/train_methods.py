"""Joins the ways of training to their models. Each loads its libraries when it is first used."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

from kithguard.core.settings import ModelSettings, StoreSettings
from kithguard.detector.base import Detector
from kithguard.registry.database import data_folder
from kithguard.registry.store import Store
from kithguard.trainer import examples
from kithguard.trainer.base import Outcome, Progress
from kithguard.trainer.features import Features
from kithguard.trainer.worker import Lesson, Train
from kithguard.trainer.worker_lora import train_in_child

# Given a community's id.
DetectorFor = Callable[[str], Awaitable[Detector]]


def scratch_folder(settings: StoreSettings) -> Path:
    return data_folder(settings) / "training"


def heads_on(store: Store, detector_for: DetectorFor, unopened: ModelSettings | None = None) -> Train:
    """Given the settings of a model that is not open yet, a refit leaves it so."""

    async def train(lesson: Lesson, progress: Progress) -> Outcome:
        # On a thread, or live requests would wait for the import.
        await asyncio.to_thread(import_module, "kithguard.trainer.heads")
        from kithguard.trainer.heads import train_heads

        features = Features(store.blobs, partial(detector_for, lesson.guideline.id), unopened)
        return await train_heads(lesson.guideline, lesson.cases, features, progress, lesson.request.seed)

    return train


def lora_on(model: ModelSettings, like: DetectorFor | None = None, *, yields: bool) -> Train:
    """An adapter is for the model that serves it, so a detector, if given, says which that is."""

    async def train(lesson: Lesson, progress: Progress) -> Outcome:
        examples.trainable(lesson.guideline, lesson.cases)
        chosen = model
        if like:
            served = await (await like(lesson.guideline.id)).info()
            chosen = replace(model, model=model.model or served.name, resolution=served.tile.side)
        options = lesson.request.lora_options()
        return await train_in_child(
            lesson.guideline, lesson.cases, chosen, options, progress, lesson.workdir, yields=yields
        )

    return train
