import asyncio
from types import SimpleNamespace

import pytest

from kithguard.core.errors import Unavailable
from kithguard.core.settings import GatewaySettings
from kithguard.core.tasks import in_background
from kithguard.detector.batching import BatchingDetector
from kithguard.gateway.catalog import Catalog
from kithguard.gateway.moderator import Moderator
from kithguard.gateway.request import ModerationRequest
from tests.support.moderators import ScriptedEngine, noise, snapshot_of

GUIDELINE = {
    "id": "general",
    "title": "General",
    "applies": {"always": True},
    "harms": [{"id": "fire", "title": "Fire", "questions": [{"ask": "Is anything on fire?", "safe": "no"}]}],
}


def at(revision):
    return snapshot_of(GUIDELINE, revision=revision, version=revision)


def watching(events):
    """A watch that yields the snapshots, and raises the errors, that a test queues."""

    async def watch():
        while True:
            event = await events.get()
            try:
                if isinstance(event, Exception):
                    raise event
                yield event
            finally:
                events.task_done()

    return watch


async def follow(catalog, *events):
    queue = asyncio.Queue()
    for event in events:
        queue.put_nowait(event)
    async with in_background(catalog.follow(watching(queue))):
        await queue.join()


async def test_verdicts_stop_15_minutes_after_the_last_word_from_the_registry_and_resume_with_the_next():
    time = SimpleNamespace(now=0)
    catalog = Catalog(lambda: time.now)
    moderator = Moderator(catalog, GatewaySettings(), BatchingDetector(ScriptedEngine(), 4))
    request = ModerationRequest(noise())
    with pytest.raises(Unavailable, match="not yet"):
        await moderator.moderate(request)

    await catalog.update(at(1))
    time.now = 600
    await catalog.update(at(1))
    time.now += 15 * 60
    assert (await moderator.moderate(request)).decision == "allow"

    time.now += 1
    for refused in (moderator.moderate(request), moderator.check_ready()):
        with pytest.raises(Unavailable, match="15 minutes"):
            await refused
    with pytest.raises(Unavailable):
        catalog.snapshot()

    await catalog.update(at(1))
    assert (await moderator.moderate(request)).decision == "allow"
    await moderator.aclose()


async def test_a_late_snapshot_does_not_replace_a_newer_one():
    catalog = Catalog()
    await follow(catalog, at(2), at(1))
    assert catalog.rules().communities["general"].version == 2


@pytest.mark.parametrize("error", [Unavailable("Down."), RuntimeError()])
async def test_a_registry_restored_from_a_backup_is_followed(error):
    catalog = Catalog()
    await follow(catalog, at(5), error, at(3))
    assert catalog.rules().communities["general"].version == 3


async def test_each_new_reason_for_an_outage_is_logged_once(caplog):
    down, refused = Unavailable("Down."), Unavailable("Wrong token.")
    await follow(Catalog(), down, refused, down, at(1), down, at(1))
    warnings = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    assert [warning.rpartition(": ")[2] for warning in warnings] == ["Down.", "Wrong token.", "Down."]
