"""Puts each community's questions to its detector. Communities that share a detector share one look."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from kithguard.core import metrics
from kithguard.core.errors import KithguardError, Unavailable
from kithguard.core.picture import Frame
from kithguard.core.tasks import each
from kithguard.detector.base import Detector, Vector
from kithguard.detector.scoring import FrameAnswers, Seen
from kithguard.engines.base import ModelInfo
from kithguard.gateway.cache import AnswerCache
from kithguard.gateway.images import OpenedImage
from kithguard.gateway.shedding import Occupancy

# An animation takes few places in a detector's queue, so it neither overflows it nor shuts others out.
_FRAMES_AT_ONCE = 2

# A community's answers for each frame, or why there are none.
Outcome = Sequence[Seen] | KithguardError


class _Errand(NamedTuple):
    """One call to a detector for each frame."""

    detector: Detector
    adapter: str | None = None
    embed: bool = False


@dataclass
class Needs:
    """What one community needs to know of each frame."""

    questions: list[str] = field(default_factory=list)
    # Questions, by the adapter that answers them.
    adapted: dict[str, list[str]] = field(default_factory=dict)
    embedding: bool = False

    def errands(self, detector: Detector) -> Iterator[tuple[_Errand, list[str]]]:
        yield _Errand(detector), self.questions
        yield from ((_Errand(detector, adapter), asks) for adapter, asks in self.adapted.items())
        if self.embedding:
            yield _Errand(detector, embed=True), []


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
        self, image: OpenedImage, model: ModelInfo, needs: Mapping[str, Needs], *, keep: bool
    ) -> dict[str, Outcome]:
        """`needs` and the result are by community. An errand that fails fails only those that need it."""
        errands: dict[_Errand, set[str]] = {}
        for community, need in needs.items():
            for errand, asks in need.errands(self.detector_for(community)):
                errands.setdefault(errand, set()).update(asks)
        frames = range(len(image.picture.frames))

        async def run(errand: _Errand) -> Any:
            look: Callable[[int], Awaitable[object]]
            if errand.embed:
                look = partial(self._embed_frame, errand.detector, model, image, keep=keep)
            else:
                look = partial(self._ask_frame, errand, model, image, asks=sorted(errands[errand]), keep=keep)
            try:
                return await each(look, frames, _FRAMES_AT_ONCE)
            except KithguardError as error:
                return error

        done = dict(zip(errands, await each(run, list(errands), len(errands)), strict=True))

        def outcome(detector: Detector, need: Needs) -> Outcome:
            for errand, _ in need.errands(detector):
                if isinstance(error := done[errand], KithguardError):
                    return error
            return [
                Seen(
                    done[_Errand(detector)][index],
                    {adapter: done[_Errand(detector, adapter)][index] for adapter in need.adapted},
                    done[_Errand(detector, embed=True)][index] if need.embedding else None,
                )
                for index in frames
            ]

        return {id_: outcome(self.detector_for(id_), need) for id_, need in needs.items()}

    async def probe(self, community: str, adapter: str | None) -> ModelInfo:
        """The community's model. Raises unless it answers with the adapter, if one is named."""
        detector = self.detector_for(community)
        async with self._in_time():
            model = await detector.info()
            if adapter:
                await detector.ask(model.tile.blank(), ("Is it dark?",), adapter)
        return model

    async def ask_aside(self, frame: Frame, questions: tuple[str, ...]) -> Sequence[float]:
        """For no community, and past the cache."""
        async with self._in_time():
            return (await self._default.ask(frame, questions)).log_odds

    async def generate(self, frame: Frame, instruction: str, max_tokens: int) -> str:
        async with self._in_time():
            return await self._default.generate(frame, instruction, max_tokens)

    async def aclose(self) -> None:
        await asyncio.gather(*(detector.aclose() for detector in self._detectors))

    async def _ask_frame(
        self, errand: _Errand, model: ModelInfo, image: OpenedImage, index: int, asks: list[str], keep: bool
    ) -> FrameAnswers:
        if not asks:
            return {}
        detector, adapter = errand.detector, errand.adapter
        digest = image.picture.frames[index].digest
        known = await self._cache.get(_same(model, await detector.info()), adapter, digest, asks)
        missing = tuple(ask for ask in asks if ask not in known)
        if not missing:
            return known
        frame = await image.frame(index)
        with metrics.STAGE_SECONDS.labels("detect").time(), self._occupancy[detector].asking():
            async with self._in_time():
                answers = await detector.ask(frame, missing, adapter)
        _same(model, answers.model)
        fresh = dict(zip(missing, answers.log_odds, strict=True))
        if keep:
            await self._cache.put(answers.model, adapter, digest, fresh)
        return known | fresh

    async def _embed_frame(
        self, detector: Detector, model: ModelInfo, image: OpenedImage, index: int, keep: bool
    ) -> Vector:
        digest = image.picture.frames[index].digest
        known = self._cache.embedding(_same(model, await detector.info()), digest)
        if known is not None:
            return known
        frame = await image.frame(index)
        async with self._in_time():
            embedding = await detector.embed(frame)
        _same(model, embedding.model)
        if embedding.model.embedder != model.embedder:
            raise Unavailable(f"Its detector embeds with {embedding.model.embedder}, not {model.embedder}.")
        if keep:
            self._cache.put_embedding(embedding.model, digest, embedding.vector)
        return embedding.vector

    @asynccontextmanager
    async def _in_time(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._timeout):
                yield
        except TimeoutError:
            raise Unavailable(f"The detector did not answer within {self._timeout:g} seconds.") from None


def _same(expected: ModelInfo, found: ModelInfo) -> ModelInfo:
    """Thresholds belong to one model, and the frame was cut for one tile."""
    if (found.name, found.tile) != (expected.name, expected.tile):
        raise Unavailable(
            f"Its detector runs {found.name} at {found.tile.side} pixels, "
            f"and the others run {expected.name} at {expected.tile.side}."
        )
    if found.weights and expected.weights and found.weights != expected.weights:
        raise Unavailable(f"Its detector's copy of {found.name} has other weights than the others' copies.")
    return found
