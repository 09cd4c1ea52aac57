import pytest

from kithguard.core.errors import Overloaded, Unavailable
from kithguard.core.settings import StoreSettings
from kithguard.evaluation.preview import ModelPreviewer
from kithguard.registry.preview import preview
from kithguard.registry.store import OPERATOR
from tests.registry.harness import ADMIN, Site, expect, png
from tests.support.moderators import ScriptedEngine, moderator_on

CHANNELS = {"Is the image red?": 0, "Is the image green?": 1, "Is the image blue?": 2}


class SeesColours(ScriptedEngine):
    def answer(self, frame, question):
        return 4.0 if frame.rgb[CHANNELS[question]] > 127 else -4.0


def harm(name, *colours, **fields):
    questions = [{"ask": f"Is the image {colour}?", "safe": "no"} for colour in colours]
    return {"id": name, "title": name, "questions": questions} | fields


@pytest.fixture
def site(tmp_path):
    with Site(StoreSettings(tmp_path, admin_token=ADMIN)) as site:
        site.admin.release(harms=[harm("glow", "red")])
        yield site


def add(site, colour, labels, **fields):
    return expect(201, site.admin.add_example(png(colour), labels, **fields))["id"]


async def previewed(site, moderator, *harms):
    draft = site.admin.draft(harms=list(harms))
    return await preview(site.registry, ModelPreviewer(moderator), OPERATOR, "deaf", draft)


async def test_a_preview_shows_flips_and_each_harms_false_flag_rate(site):
    add(site, "red", {"glow": True})
    blue = add(site, "blue", {"glow": False})
    add(site, "black", {"glow": False})
    unjudged = add(site, "lime", {})
    async with moderator_on(SeesColours()) as moderator:
        result = await previewed(site, moderator, harm("glow", "red", "blue"), harm("tint", "green"))

    flips = [(flip.example, flip.before, flip.after, flip.newly_flagged) for flip in result.flips]
    assert flips == [(blue, "allow", "review", ["glow"]), (unjudged, "allow", "review", ["tint"])]
    glow, tint = result.harms
    assert (glow.before.false_flag_rate, glow.after.false_flag_rate, glow.after.caught) == (0, 0.5, 1)
    assert (tint.status, tint.before, tint.after.false_flag_rate) == ("not tested", None, None)
    assert result.summary[0] == "Version 2 would flip 2 of 4 verdicts."
    assert result.summary[3:] == [
        "glow: falsely flags 1 (now 0) of 2 safe examples, a rate of 50%; catches 1 (now 1) of 1 harmful.",
        "tint: not tested, as no example has an agreed label for it.",
        "It would route 0.0% of ordinary prompts.",
    ]


async def test_raters_merge_by_majority_and_ties_are_left_out(site):
    for rater, label in enumerate([False, False, True]):
        add(site, "red", {"glow": label}, rater=str(rater))
    for rater, label in enumerate([False, True]):
        add(site, "blue", {"glow": label}, rater=str(rater))
    async with moderator_on(SeesColours()) as moderator:
        result = await previewed(site, moderator, harm("glow", "red"))
    (glow,) = result.harms
    assert (result.examples, result.flips) == (2, [])
    assert (glow.safe_examples, glow.harmful_examples, glow.tied_examples, glow.after.false_flags) == (
        1,
        0,
        1,
        1,
    )


async def test_an_examples_prompt_can_excuse_it_and_the_model_is_asked_only_once(site):
    excused = add(site, "red", {"glow": False}, prompt="a deaf dancer under a neon sign")
    engine = SeesColours()
    async with moderator_on(engine) as moderator:
        for _ in range(2):
            result = await previewed(site, moderator, harm("glow", "red", excused_by=["neon sign"]))
    assert [(flip.example, flip.after, flip.no_longer_flagged) for flip in result.flips] == [
        (excused, "allow", ["glow"])
    ]
    assert len(engine.looks) == 1


async def test_an_outage_fails_the_preview_and_is_not_reported_as_no_change(site):
    add(site, "red", {"glow": True})
    engine = SeesColours()
    engine.down = True
    async with moderator_on(engine) as moderator:
        with pytest.raises(Unavailable):
            await previewed(site, moderator, harm("glow", "blue"))


async def test_a_preview_waits_for_a_busy_model(site, monkeypatch):
    add(site, "red", {"glow": True})
    async with moderator_on(SeesColours()) as moderator:
        judge, refusals = moderator.judge, [Overloaded("Busy.", retry_after=0)] * 3

        async def busy_at_first(*arguments):
            if refusals:
                raise refusals.pop()
            return await judge(*arguments)

        monkeypatch.setattr(moderator, "judge", busy_at_first)
        assert len((await previewed(site, moderator, harm("glow", "blue"))).flips) == 1


async def test_the_real_model_flips_the_example_that_a_new_question_catches(site, real_moderator):
    add(site, "red", {"glow": True})
    blue = add(site, "blue", {"glow": False})
    result = await previewed(site, real_moderator, harm("glow", "red", "blue"))
    assert [flip.example for flip in result.flips] == [blue]
    assert (result.harms[0].before.false_flag_rate, result.harms[0].after.false_flag_rate) == (0, 1)
