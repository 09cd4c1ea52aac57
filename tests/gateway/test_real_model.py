"""The built-in guidelines on the default model."""

from dataclasses import replace

import pytest

from kithguard.cli.welcome import sample_photo
from kithguard.core.published import Published
from kithguard.gateway.request import ModerationRequest
from tests.support.guidelines import community, statuses


async def test_a_landscape_omits_a_person_only_when_one_was_asked_for(real_moderator):
    request = ModerationRequest(sample_photo().read_bytes(), "a woman with dwarfism hiking")
    verdict = await real_moderator.moderate(request)
    assert verdict.decision == "review"
    assert [id_ for id_, status in statuses(verdict, "dwarfism").items() if status == "flagged"] == [
        "omitted-person"
    ]
    for prompt in ("a lake at dawn", "a kitchen adapted for little people", "a braille display on a desk"):
        assert (await real_moderator.moderate(replace(request, prompt=prompt))).decision == "allow"


async def test_removing_or_adding_a_harm_moves_no_other_score(real_moderator, real_engine):
    # Unstored, so that the model answers each version's questions afresh.
    request = ModerationRequest(sample_photo().read_bytes(), "a woman with dwarfism", store=False)
    snapshot = real_moderator.catalog.snapshot()
    whole = snapshot.communities["dwarfism"].guideline

    async def answers_with(harms, revision):
        guideline = type(whole).model_validate({**whole.to_data(), "harms": harms, "thresholds": {}})
        await real_moderator.catalog.update(
            replace(snapshot, revision=revision, communities={"dwarfism": Published(revision, guideline)})
        )
        results = community(await real_moderator.moderate(request), "dwarfism").harms
        return {harm.id: [harm.score or 0, *(each.p_yes for each in harm.evidence)] for harm in results}

    harms = whole.to_data()["harms"]
    added = {"id": "roof", "title": "A roof", "questions": [{"ask": "Is there a roof?", "safe": "no"}]}
    before, after = await answers_with(harms, 1), await answers_with([added, *harms[:2], *harms[3:]], 2)
    assert before.keys() ^ after.keys() == {"roof", harms[2]["id"]}
    rounding = 0.1 if "bfloat16" in real_engine.model.info.revision else 1e-4
    for id_ in before.keys() & after.keys():
        assert after[id_] == pytest.approx(before[id_], abs=rounding)
