import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace

import numpy as np
import pytest

from kithguard.core import metrics
from kithguard.core.errors import Unavailable
from kithguard.core.guideline import Guideline
from kithguard.core.published import Published
from kithguard.core.snapshot import Snapshot
from kithguard.core.trained import Basis, Trained
from kithguard.gateway.request import ModerationRequest
from tests.support.guidelines import CHILD, GENERAL, PERSON, SAILORS, community
from tests.support.moderators import ScriptedEngine, moderator_on
from tests.support.trained import VALIDATED, painted, red_head

GUIDELINE = Guideline.model_validate(SAILORS)
CHILDLIKE = GUIDELINE.harms[1]
PURPLISH = (160, 0, 100)


@asynccontextmanager
async def serving(engine, detector, guideline=GUIDELINE, **settings):
    communities = {
        "general": Published(1, Guideline.model_validate(GENERAL)),
        "sailors": Published(2, guideline, Trained(harms={"childlike": detector})),
    }
    async with moderator_on(engine, Snapshot(1, communities, {}), **settings) as moderator:

        async def moderate(colour, prompt="a sailor", **fields):
            verdict = await moderator.moderate(ModerationRequest(painted(colour), prompt, **fields))
            return verdict.decision, community(verdict, "sailors").harms[1]

        yield moderate


async def test_a_validated_head_blocks_only_what_it_is_sure_of():
    async with serving(ScriptedEngine([PERSON]), red_head(CHILDLIKE)) as moderate:
        decisions = [await moderate(colour) for colour in ("red", PURPLISH, "blue")]
    assert [decision for decision, _ in decisions] == ["block", "review", "allow"]
    assert {(harm.detector, harm.validated) for _, harm in decisions} == {("head", True)}
    assert [harm.score >= harm.blocks_from for _, harm in decisions] == [True, False, False]


@pytest.mark.parametrize(
    "lack", [{"safe": 59}, {"harmful": 19}, {"blocked": 9}, {"false_blocks": 1}, {"grouped": False}]
)
async def test_a_head_that_is_not_validated_only_sends_to_review(lack):
    head = red_head(CHILDLIKE, quality=VALIDATED.model_copy(update=lack))
    async with serving(ScriptedEngine([PERSON]), head) as moderate:
        decision, harm = await moderate("red")
    assert (decision, harm.validated, harm.blocks_from) == ("review", False, None)


async def test_a_head_overrules_the_questions_only_on_familiar_images():
    async with serving(ScriptedEngine([PERSON, CHILD]), red_head(CHILDLIKE)) as moderate:
        assert (await moderate("blue"))[0] == "allow"
        decision, harm = await moderate("green")
    assert (decision, harm.detector, harm.validated) == ("review", None, False)
    assert "unlike" in harm.why


async def test_only_if_and_excuses_still_skip_a_trained_harm():
    engine = ScriptedEngine()
    async with serving(engine, red_head(CHILDLIKE)) as moderate:
        assert (await moderate("red", "a child sailor"))[1].status == "skipped"
        assert engine.embedded == 0
        assert (await moderate("red"))[1].status == "skipped"


@pytest.mark.parametrize(
    "changed",
    [
        {"questions_hash": "0" * 64},
        {"basis": Basis(model="another", side=32)},
        {"basis": Basis(model="scripted", side=64)},
        {"basis": Basis(model="scripted", side=32, weights="older")},
        {"head": red_head(CHILDLIKE).head.model_copy(update={"embedder": "another"})},
    ],
)
async def test_a_head_of_another_model_or_other_questions_is_not_used(changed):
    engine = ScriptedEngine([PERSON, CHILD])
    engine.model = replace(engine.model, weights="newer")
    unused = metrics.UNUSED_DETECTORS.labels("sailors", "childlike")
    before = unused._value.get()
    async with serving(engine, red_head(CHILDLIKE, **changed)) as moderate:
        decision, harm = await moderate("blue")
    assert (decision, harm.detector, harm.validated) == ("review", None, False)
    assert unused._value.get() == before + 1


async def test_an_embedding_is_cached_unless_the_caller_forbids_it():
    engine = ScriptedEngine([PERSON])
    async with serving(engine, red_head(CHILDLIKE)) as moderate:
        counts = []
        for store in (False, True, True):
            await moderate("blue", store=store)
            counts.append(engine.embedded)
    assert counts == [1, 2, 2]


async def crash(frames):
    raise RuntimeError


async def not_finite(frames):
    return np.full((1, 3), np.nan, np.float32)


async def wrong_width(frames):
    return np.full((1, 4), 0.5, np.float32)


async def hang(frames):
    await asyncio.Event().wait()


@pytest.mark.parametrize("fault", [crash, not_finite, wrong_width, hang])
async def test_a_failed_embedding_is_an_outage_for_those_who_need_it(fault):
    engine = ScriptedEngine([PERSON])
    engine.embed = fault
    async with serving(engine, red_head(CHILDLIKE), timeout=0.2) as moderate:
        with pytest.raises(Unavailable):
            await moderate("blue")
        assert (await moderate("blue", "a child sailor"))[0] == "allow"


async def test_an_adapter_that_cannot_be_had_is_an_outage():
    async with serving(
        ScriptedEngine([PERSON]), red_head(CHILDLIKE, head=None, adapter="a" * 64)
    ) as moderate:
        with pytest.raises(Unavailable, match=r"sailors.*adapter"):
            await moderate("blue")


async def test_a_description_ends_with_a_whole_sentence():
    async with moderator_on(ScriptedEngine()) as moderator:
        assert await moderator.describe(painted("red")) == "A scripted description."
