"""The gateway's copy of the registry, kept current and trusted for a while when the registry is down."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass

from kithguard.core import metrics
from kithguard.core.errors import KithguardError, Unavailable
from kithguard.core.published import Published
from kithguard.core.snapshot import Snapshot
from kithguard.core.verdict import CommunityResult
from kithguard.gateway.routing import Router

log = logging.getLogger(__name__)

STALE_SECONDS = 15 * 60
_RETRY_SECONDS = 0.25


@dataclass(frozen=True)
class Rules:
    """The published guidelines, indexed so that a request does no work for those that do not apply."""

    communities: Mapping[str, Published]
    router: Router
    always: tuple[str, ...]
    recognisable: tuple[str, ...]
    not_asked_for: Mapping[str, CommunityResult]
    not_shown: Mapping[str, CommunityResult]


def index(communities: Mapping[str, Published]) -> Rules:
    guidelines = [published.guideline for published in communities.values()]

    def passed_over(why: Callable[[Published], str]) -> dict[str, CommunityResult]:
        return {
            id_: CommunityResult(
                id=id_, version=each.version, status="not_applicable", why=why(each), decision=None, harms=[]
            )
            for id_, each in sorted(communities.items())
        }

    return Rules(
        communities=communities,
        router=Router(guidelines),
        always=tuple(guideline.id for guideline in guidelines if guideline.applies.always),
        recognisable=tuple(guideline.id for guideline in guidelines if guideline.applies.image_shows),
        not_asked_for=passed_over(lambda _: "the prompt does not ask for this community"),
        not_shown=passed_over(
            lambda each: (
                "there is no prompt, and the image does not show this community"
                if each.guideline.applies.image_shows
                else "there is no prompt"
            )
        ),
    )


class Catalog:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._held: tuple[Snapshot, Rules] | None = None
        self._confirmed_at = clock()
        self._updating = asyncio.Lock()

    def rules(self) -> Rules:
        return self._current()[1]

    def snapshot(self) -> Snapshot:
        return self._current()[0]

    async def update(self, snapshot: Snapshot, *, rewind: bool = False) -> None:
        """A snapshot that arrives after a newer one is dropped, unless `rewind`."""
        async with self._updating:
            held, rules = self._held or (None, None)
            if held is None or rewind or snapshot.revision > held.revision:
                if rules is None or rules.communities != snapshot.communities:
                    rules = await asyncio.to_thread(index, snapshot.communities)
                    _report_versions(held.communities if held else {}, snapshot.communities)
                self._held = snapshot, rules
            self._confirmed_at = self._clock()

    async def follow(self, watch: Callable[[], AsyncIterator[Snapshot]]) -> None:
        metrics.SNAPSHOT_AGE.set_function(self._age)
        up = metrics.DEPENDENCY_UP.labels("registry")
        lost = False
        # Each is logged once an outage: a registry that was down may come back and refuse us.
        reasons: set[str] = set()
        while True:
            try:
                async for snapshot in watch():
                    # A registry restored from a backup starts its new stream at an earlier revision.
                    await self.update(snapshot, rewind=lost)
                    if lost:
                        log.info("Following the registry.")
                    lost = False
                    reasons.clear()
                    up.set(1)
            except KithguardError as error:
                if error.detail not in reasons:
                    log.warning("Lost the registry: %s", error.detail)
                reasons.add(error.detail)
            except Exception:  # were this loop to end, the gateway would never see another version
                if not lost:
                    log.exception("Could not follow the registry.")
            lost = True
            up.set(0)
            await asyncio.sleep(_RETRY_SECONDS)

    def _current(self) -> tuple[Snapshot, Rules]:
        if self._held is None:
            raise Unavailable("The gateway has not yet had the guidelines from the registry.")
        if self._age() > STALE_SECONDS:
            raise Unavailable("The registry has been out of reach for over 15 minutes.")
        return self._held

    def _age(self) -> float:
        return self._clock() - self._confirmed_at


def _report_versions(before: Mapping[str, Published], now: Mapping[str, Published]) -> None:
    for id_ in before.keys() - now.keys():
        metrics.GUIDELINE_VERSION.remove(id_)
    for id_, published in now.items():
        metrics.GUIDELINE_VERSION.labels(id_).set(published.version)
        # A counter that first appears at 1 hides that increase from alerts.
        metrics.UNCHECKED.labels(id_)
        for decision in ("allow", "review", "block"):
            metrics.DECISIONS.labels(id_, decision)
