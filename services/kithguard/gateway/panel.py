"""Puts each community's questions to its detector. Communities that share a detector share one look."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence

from kithguard.core import metrics
from kithguard.core.errors import KithguardError, Unavailable
from kithguard.core.tasks import each
from kithguard.detector.base import Detector
from kithguard.detector.scoring import FrameAnswers
from kithguard.engines.base import ModelInfo
from kithguard.gateway.cache import AnswerCache
from kithguard.gateway.images import OpenedImage
from kithguard.gateway.shedding import Occupancy

# An animation takes few places in a detector's queue, so it neither overflows it nor shuts others out.
_FRAMES_AT_ONCE = 2

# A community's answers for each frame, or why there are none.
Outcome = Sequence[FrameAnswers] | KithguardError


class Panel:
    def __init__(
        self, default: Detector, own: Mapping[str, Detector], cache: AnswerCache, timeout: float
    ) -> None:
        self._default = default
        self._own = own
        self._detectors = list(dict.fromkeys([default, *own.values()]))
        self._occupancy = {detector: Occupancy() for detector in self._detectors}
        self._cache = cache
        self._timeout = timeout
        self._last_model: ModelInfo | None = None

    def detector_for(self, community: str) -> Detector:
        return self._own.get(community, self._default)

    def check_room(self, communities: Iterable[str], on_their_way: int) -> None:
        for community in communities:
            self._occupancy[self.detector_for(community)].check_room(on_their_way)

    async def model(self) -> ModelInfo:
        """The model that images are prepared for. In an outage, the last one that was seen."""
        reasons = []
        for detector in self._detectors:
            try:
                self._last_model = await detector.info()
                break
            except KithguardError as error:
                reasons.append(error.detail)
        if self._last_model is None:
            raise Unavailable(reasons[0])
        return self._last_model

    async def ask(
        self, image: OpenedImage, model: ModelInfo, questions: Mapping[str, Iterable[str]], *, keep: bool
    ) -> dict[str, Outcome]:
        """`questions` and the result are by community."""
        merged: dict[Detector, set[str]] = {}
        for community, asks in questions.items():
            merged.setdefault(self.detector_for(community), set()).update(asks)

        async def ask_detector(detector: Detector) -> Outcome:
            asks = sorted(merged[detector])
            frames = range(len(image.picture.frames))
            try:
                return await each(
                    lambda index: self._ask_frame(detector, model, image, index, asks, keep),
                    frames,
                    _FRAMES_AT_ONCE,
                )
            except KithguardError as error:
                return error

        outcomes = dict(zip(merged, await each(ask_detector, list(merged), len(merged)), strict=True))
        return {community: outcomes[self.detector_for(community)] for community in questions}

    async def aclose(self) -> None:
        await asyncio.gather(*(detector.aclose() for detector in self._detectors))

    async def _ask_frame(
        self,
        detector: Detector,
        model: ModelInfo,
        image: OpenedImage,
        index: int,
        asks: list[str],
        keep: bool,
    ) -> FrameAnswers:
        if not asks:
            return {}
        digest = image.picture.frames[index].digest
        known = await self._cache.get(_same(model, await detector.info()), digest, asks)
        missing = tuple(ask for ask in asks if ask not in known)
        if not missing:
            return known
        frame = await image.frame(index)
        try:
            with metrics.STAGE_SECONDS.labels("detect").time(), self._occupancy[detector].asking():
                async with asyncio.timeout(self._timeout):
                    answers = await detector.ask(frame, missing)
        except TimeoutError:
            raise Unavailable(f"The detector did not answer within {self._timeout:g} seconds.") from None
        _same(model, answers.model)
        fresh = dict(zip(missing, answers.log_odds, strict=True))
        if keep:
            await self._cache.put(answers.model, digest, fresh)
        return known | fresh


def _same(expected: ModelInfo, found: ModelInfo) -> ModelInfo:
    """Thresholds belong to one model, and the frame was cut for one tile."""
    if (found.name, found.tile) != (expected.name, expected.tile):
        raise Unavailable(
            f"Its detector runs {found.name} at {found.tile.side} pixels, "
            f"and the others run {expected.name} at {expected.tile.side}."
        )
    return found
