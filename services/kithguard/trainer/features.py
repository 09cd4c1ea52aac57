"""The model's outputs for examples. They are kept beside the images, so that a refit needs no model."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from kithguard.core.errors import KithguardError, Overloaded, Unavailable
from kithguard.core.intake import decode_image
from kithguard.core.settings import ModelSettings
from kithguard.core.tasks import each
from kithguard.datasets.cases import Case
from kithguard.detector.base import Detector, Vector
from kithguard.detector.heads import packed
from kithguard.engines.base import ModelInfo
from kithguard.registry.blobs import Blobs, features_key
from kithguard.trainer.base import Progress

# One with the model and one being decoded: live requests share the queue, and wait behind few.
_AT_ONCE = 2
_TRIES_WHEN_BUSY = 600
_STAGE = "Looking at the examples"
_MODEL_INFO = TypeAdapter(ModelInfo)

# A case, and what is to be asked of it.
Wanted = tuple[Case, Collection[str]]


@dataclass(frozen=True)
class Look:
    """One frame. An animation is its first, followed by the others that a request would have checked."""

    digest: str
    answers: dict[str, float]
    embedding: Vector
    later: tuple["Look", ...] = ()

    @property
    def pixels(self) -> str:
        return " ".join(each.digest for each in (self, *self.later))


class _StoredFrame(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    digest: str
    answers: dict[str, float]
    embedding: bytes


class _Stored(BaseModel):
    model: ModelInfo
    frames: list[_StoredFrame]

    def lacks(self, asks: Collection[str]) -> set[str]:
        return set(asks) - self.frames[0].answers.keys()

    def look(self) -> Look:
        first, *later = (Look(f.digest, f.answers, np.frombuffer(f.embedding, "<f4")) for f in self.frames)
        return replace(first, later=tuple(later))


class Features:
    def __init__(
        self,
        blobs: Blobs,
        open_detector: Callable[[], Awaitable[Detector]],
        settings: ModelSettings | None = None,
    ) -> None:
        """Given the settings of a model in this process, it opens the detector only for what is not kept."""
        self._blobs = blobs
        self._open_detector = open_detector
        self._detector: Detector | None = None
        self._settings = settings if settings and settings.engine == "local" else None

    async def gather(self, wanted: Sequence[Wanted], progress: Progress) -> tuple[ModelInfo, list[Look]]:
        if self._detector is None and (known := await asyncio.to_thread(self._all_kept, wanted)):
            return known
        progress(_STAGE, 0, len(wanted))
        detector = self._detector = self._detector or await self._open_detector()
        model = await detector.info()
        done = 0

        async def look(item: Wanted) -> Look:
            nonlocal done
            stored = await self._look_patiently(detector, model, *item)
            done += 1
            progress(_STAGE, done, len(wanted))
            return stored.look()

        looks = await each(look, wanted, _AT_ONCE)
        if self._settings:
            key = await asyncio.to_thread(_model_key, self._settings)
            await asyncio.to_thread(self._blobs.put, key, _MODEL_INFO.dump_json(model))
        return model, looks

    def _all_kept(self, wanted: Sequence[Wanted]) -> tuple[ModelInfo, list[Look]] | None:
        if not self._settings or not (described := self._blobs.find(_model_key(self._settings))):
            return None
        model, looks = _MODEL_INFO.validate_json(described), []
        for case, asks in wanted:
            stored = self._kept(case, model)
            if stored is None or stored.lacks(asks):
                return None
            looks.append(stored.look())
        return model, looks

    def _kept(self, case: Case, model: ModelInfo) -> _Stored | None:
        try:
            stored = _Stored.model_validate_json(self._blobs.find(features_key(case.sha256)) or b"")
        except ValidationError:
            return None
        return stored if stored.model == model else None

    async def _look_patiently(
        self, detector: Detector, model: ModelInfo, case: Case, asks: Collection[str]
    ) -> _Stored:
        for _ in range(_TRIES_WHEN_BUSY):
            try:
                return await self._look(detector, model, case, asks)
            except Overloaded as busy:
                await asyncio.sleep(busy.retry_after or 1)
        raise Unavailable("The model is too busy to train on. What it has seen so far is kept.")

    async def _look(self, detector: Detector, model: ModelInfo, case: Case, asks: Collection[str]) -> _Stored:
        kept = await asyncio.to_thread(self._kept, case, model)
        missing = tuple(sorted(kept.lacks(asks) if kept else asks))
        if kept and not missing:
            return kept
        try:
            frames = await asyncio.to_thread(lambda: decode_image(case.read(), model.tile).frames)
        except KithguardError as error:
            raise error.about(case.name) from None
        stored = _Stored(model=model, frames=[])
        for index, frame in enumerate(frames):
            answers = await detector.ask(frame, missing)
            if answers.model != model:
                raise Unavailable("The detector's model changed during training. Train again.")
            known = kept.frames[index] if kept else None
            stored.frames.append(
                _StoredFrame(
                    digest=frame.digest,
                    answers=(known.answers if known else {})
                    | dict(zip(missing, answers.log_odds, strict=True)),
                    embedding=known.embedding if known else packed((await detector.embed(frame)).vector),
                )
            )
        await asyncio.to_thread(self._blobs.put, features_key(case.sha256), stored.model_dump_json().encode())
        return stored


def _model_key(settings: ModelSettings) -> str:
    """Where to find what the model with these settings and files last said of itself."""
    from kithguard.engines.model_files import DEFAULT_MODEL, fingerprint, model_folder

    name = settings.model or DEFAULT_MODEL
    same = (
        name,
        fingerprint(model_folder(name)),
        settings.embedder,
        settings.device,
        settings.dtype,
        settings.resolution,
    )
    return f"models/{hashlib.sha256(repr(same).encode()).hexdigest()}"
