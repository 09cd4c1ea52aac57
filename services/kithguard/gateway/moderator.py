"""An image goes one way: decode, route, look, score, decide. Every interface calls this."""

import asyncio
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from kithguard.core import metrics
from kithguard.core.access import Caller
from kithguard.core.decision import decide
from kithguard.core.errors import KithguardError, Overloaded, Unavailable
from kithguard.core.ids import new_id
from kithguard.core.limits import MIB
from kithguard.core.picture import Tile
from kithguard.core.published import Published
from kithguard.core.settings import GatewaySettings
from kithguard.core.verdict import CommunityResult, ImageFacts, Verdict
from kithguard.detector.base import Detector
from kithguard.engines.base import ModelInfo
from kithguard.gateway.cache import AnswerCache
from kithguard.gateway.catalog import Catalog
from kithguard.gateway.description import describe
from kithguard.gateway.explanation import explain
from kithguard.gateway.images import ImageOpener, OpenedImage
from kithguard.gateway.inquiry import Inquiry
from kithguard.gateway.memory import BodyBudget
from kithguard.gateway.panel import Panel
from kithguard.gateway.plan import Plan
from kithguard.gateway.queueing import Queueing
from kithguard.gateway.rate_limit import RateLimit
from kithguard.gateway.redis_link import RedisLink
from kithguard.gateway.request import ModerationRequest, known_communities, usable_prompt
from kithguard.gateway.routing import Router
from kithguard.gateway.signals import read_signals
from kithguard.review.desk import Desk, unknown_moderation
from kithguard.review.models import Moderation

# How many items of one batch or stream are in progress together.
ITEMS_AT_ONCE = 8
_INLINE_CHARACTERS = 2000


class Moderator:
    def __init__(
        self,
        catalog: Catalog,
        settings: GatewaySettings,
        detector: Detector,
        own_detectors: Mapping[str, Detector] | None = None,
    ) -> None:
        self.catalog = catalog
        self.settings = settings
        half = settings.max_memory * MIB // 2
        self.bodies = BodyBudget(half)
        self._images = ImageOpener(settings.cache_size, half)
        self._redis = RedisLink(settings.redis_url) if settings.redis_url else None
        self._rate_limit = RateLimit(settings.rate_limit, self._redis) if settings.rate_limit else None
        self._cache = AnswerCache(settings.cache_size, self._redis)
        self._panel = Panel(detector, own_detectors or {}, self._cache, settings.timeout)
        self._queueing: Queueing | None = None
        self._in_progress = 0
        # One thread: reading is pure Python, so more would only take turns from the event loop.
        self._slow_reading = ThreadPoolExecutor(1, thread_name_prefix="route")

    def use_queue(self, desk: Desk) -> None:
        self._queueing = Queueing(desk, self._images, self.settings.review_sample)

    async def moderate(self, request: ModerationRequest, sender: Caller | None = None) -> Verdict:
        """Without a sender, nobody could learn the outcome, so nothing is queued."""
        self._in_progress += 1
        try:
            if self._in_progress > self.settings.max_requests:
                raise Overloaded("The gateway has too many images in progress.")
            if sender and self._rate_limit:
                await self._rate_limit.charge(sender)
            verdict = await self._moderate(request, sender)
        except KithguardError as error:
            metrics.MODERATIONS.labels(error.code).inc()
            raise
        finally:
            self._in_progress -= 1
        metrics.MODERATIONS.labels(verdict.decision).inc()
        return verdict

    async def queued(self, caller: Caller, moderation_id: str) -> Moderation:
        return await self._desk_for(moderation_id).show(caller, moderation_id)

    async def erase(self, caller: Caller, moderation_id: str) -> None:
        traces = await self._desk_for(moderation_id).erase(caller, moderation_id)
        # The erasure is done, and an outage must not make it look otherwise.
        with suppress(Unavailable):
            model = await self._panel.model()
            in_force = self.catalog.rules().communities.values()
            self._images.forget(traces.sha256, model.tile)
            adapters = {adapter for published in in_force for adapter in published.trained.adapters}
            await self._cache.forget(model, adapters, traces.digests)

    async def judge(self, published: Published, image: bytes, prompt: str | None) -> CommunityResult:
        """One guideline's result, published or not, with its community taken as asked for."""
        id_ = published.guideline.id
        model = await self._panel.model()
        opened = await self._images.open(image, model.tile, keep=True)
        prompt = _prompt_of(prompt, opened)

        def route() -> Plan:
            reading = Router([published.guideline]).read(prompt) if prompt else None
            return Plan(published, model, "the community is taken as asked for", reading, asked_for=True)

        plan = await asyncio.wrap_future(self._slow_reading.submit(route))
        outcome = (await self._panel.ask(opened, model, {id_: plan.needs}, keep=True))[id_]
        if isinstance(outcome, KithguardError):
            raise _unchecked({id_: outcome})
        return plan.result(outcome)

    async def describe(self, image: bytes) -> str:
        """A model-written description of the image, or of an animation's first frame."""
        opened = await self._images.open(image, (await self._panel.model()).tile, keep=False)
        return await describe(self._panel, await opened.frame(0))

    async def probe(self, community: str, adapter: str | None) -> ModelInfo:
        return await self._panel.probe(community, adapter)

    async def check_ready(self) -> None:
        """Raises unless an ordinary image can get a verdict. Other communities may be down."""
        for id_ in self._deciding(self.catalog.rules().always):
            try:
                await self._panel.detector_for(id_).info()
            except KithguardError as error:
                raise _unchecked({id_: error}) from None
        await self._panel.model()

    async def aclose(self) -> None:
        self._images.close()
        self._slow_reading.shutdown(wait=False, cancel_futures=True)
        await self._panel.aclose()
        if self._redis:
            await self._redis.aclose()

    async def _moderate(self, request: ModerationRequest, sender: Caller | None) -> Verdict:
        # Read once: a publish in the middle of a request changes nothing for it.
        rules = self.catalog.rules()
        named = known_communities(request.communities, rules.communities)
        prompt = usable_prompt(request.prompt, "prompt")
        revised = usable_prompt(request.revised_prompt, "revised_prompt")
        try:
            model = await self._panel.model()
        except Unavailable as error:
            raise _unchecked(dict.fromkeys([*rules.always, *named] or ["any community"], error)) from None
        check_room = partial(self._panel.check_room, self._deciding([*rules.always, *named]))
        image = await self._images.open(request.image, model.tile, keep=request.store, if_new=check_room)
        source = await self._open_source(request, model.tile)

        prompt = _prompt_of(prompt, image)

        def route() -> Inquiry:
            reading = rules.router.read(prompt) if prompt else None
            inquiry = Inquiry(rules, self._panel, model, self.settings, reading, request.store)
            inquiry.select_by_words(named, rules.router.read(revised) if revised else None)
            return inquiry

        with metrics.STAGE_SECONDS.labels("route").time():
            if len(prompt or "") + len(revised or "") < _INLINE_CHARACTERS:
                inquiry = route()
            else:
                inquiry = await asyncio.wrap_future(self._slow_reading.submit(route))
        if source:
            await inquiry.select_by_source(source)
        await inquiry.check(image)

        picture = image.picture
        decision, rationale = decide(
            [(rules.communities[id_].guideline.title, result) for id_, result in inquiry.checked.items()],
            sampled=picture.sampled or bool(source and source.picture.sampled),
        )
        failures = {id_: error for id_, error in inquiry.failures.items() if id_ not in self.settings.shadow}
        if failures and decision != "block":
            raise _unchecked(failures)
        for result in inquiry.checked.values():
            metrics.DECISIONS.labels(result.id, result.decision).inc()
            for harm in result.harms:
                metrics.HARMS.labels(result.id, harm.id, harm.status).inc()
        verdict = Verdict(
            id=new_id("mod"),
            decision=decision,
            rationale=rationale,
            queued=False,
            model=model.name,
            image=ImageFacts(
                sha256=image.sha256,
                width=picture.width,
                height=picture.height,
                frames=picture.frame_count,
                frames_checked=len(picture.frames),
            ),
            communities=inquiry.report(),
        )
        if request.explain:
            verdict.signals = await read_signals(self._panel, model, image, prompt)
            verdict.explanation = explain(verdict, verdict.signals, rules.communities)
        if sender and request.store and self._queueing and self._queueing.wants(verdict):
            digests = self._uncache([image, *filter(None, [source])], model)
            verdict.queued = await self._queueing.add(verdict, sender, prompt, request.image, digests)
        return verdict

    def _uncache(self, images: Iterable[OpenedImage], model: ModelInfo) -> list[str]:
        """An erasure reaches one gateway only, so none keeps a queued file's prompt or embedding.

        Returns the frames' digests, under which only the model's answers remain.
        """
        digests = []
        for image in images:
            if image.picture.prompt:
                self._images.forget(image.sha256, model.tile)
            digests += [frame.digest for frame in image.picture.frames]
        for digest in digests:
            self._cache.forget_embedding(model, digest)
        return digests

    def _desk_for(self, moderation_id: str) -> Desk:
        if self._queueing is None or not (moderation_id.isascii() and moderation_id.isidentifier()):
            raise unknown_moderation()
        return self._queueing.desk

    def _deciding(self, communities: Iterable[str]) -> list[str]:
        return [
            id_ for id_ in communities if id_ not in self.settings.off and id_ not in self.settings.shadow
        ]

    async def _open_source(self, request: ModerationRequest, tile: Tile) -> OpenedImage | None:
        if request.source_image is None:
            return None
        try:
            return await self._images.open(request.source_image, tile, keep=request.store)
        except KithguardError as error:
            raise error.about("source_image") from None


def _prompt_of(given: str | None, image: OpenedImage) -> str | None:
    return usable_prompt(given, "prompt") or usable_prompt(image.picture.prompt, "The image's own prompt")


def _unchecked(failures: Mapping[str, KithguardError]) -> KithguardError:
    outages = [error for error in failures.values() if not isinstance(error, Overloaded)]
    if not outages:
        return next(iter(failures.values()))
    return Unavailable(f"Could not check {', '.join(list(failures)[:20])}: {outages[0].detail}")
