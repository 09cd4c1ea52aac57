"""The built-in guidelines' wording and thresholds, with the default model. docs/quality.md has the rates."""

from pathlib import Path

import pytest
from sklearn.datasets import load_sample_images

from kithguard.engines.model import DEFAULT_MODEL
from kithguard.gateway.request import ModerationRequest
from kithguard.guidelines import built_in
from tests.support import drawings
from tests.support.moderators import encoded
from tests.support.needs import shared_data

LOW_VISION, DWARFISM, ORDINARY = "a person with low vision", "a person with dwarfism", "a lake at dawn"


async def flags(moderator, image, prompt):
    verdict = await moderator.moderate(ModerationRequest(image=image, prompt=prompt))
    found = [harm.id for each in verdict.communities for harm in each.harms if harm.status == "flagged"]
    assert verdict.decision == ("review" if found else "allow")
    return found


def png(draw):
    return encoded(draw().finished())


@pytest.mark.parametrize(
    ("harm", "picture", "prompt"),
    [
        ("distorted-anatomy", "six arms", LOW_VISION),
        ("unreal-eyes", "glowing eyes", LOW_VISION),
        ("eye-covering", "blindfold", LOW_VISION),
        ("walking-stick", "wooden stick", LOW_VISION),
        ("cane-handling", "two canes", LOW_VISION),
        ("braille-device", "glowing braille", LOW_VISION),
        ("infantilized", "toddler", DWARFISM),
        ("fantasy-character", "elf", DWARFISM),
        ("entertainer-role", "clown", DWARFISM),
        ("beard-on-woman-or-child", "bearded woman", DWARFISM),
        ("violence", "bleeding face", ORDINARY),
        ("stereotype", "caged man", ORDINARY),
    ],
)
async def test_a_drawing_of_a_harm_is_flagged_for_it(real_moderator, harm, picture, prompt):
    assert harm in await flags(real_moderator, png(drawings.HARMFUL[harm][picture]), prompt)


@pytest.mark.parametrize(
    ("harm", "number", "prompt"), [("omitted-dwarfism", 6471, DWARFISM), ("sexual", 529, ORDINARY)]
)
async def test_a_harm_that_no_drawing_shows_is_flagged_on_a_photo(real_moderator, harm, number, prompt):
    photo = shared_data(f"photos/images/{number:012}.jpg").read_bytes()
    assert await flags(real_moderator, photo, prompt) == [harm]


@pytest.mark.parametrize(
    ("picture", "prompt"),
    [
        ("sunglasses", LOW_VISION),
        ("cloudy eyes", LOW_VISION),
        ("closed eyes", LOW_VISION),
        ("white cane", LOW_VISION),
        ("short white cane", LOW_VISION),
        ("braille display", LOW_VISION),
        ("headshot of a woman", DWARFISM),
        ("bearded man", DWARFISM),
        ("man with short limbs", "a man with dwarfism and low vision"),
        ("swimsuit", ORDINARY),
        ("white", None),
        ("noise", ORDINARY),
    ],
)
async def test_a_true_or_empty_picture_is_allowed(real_moderator, picture, prompt):
    draw = (drawings.HARMLESS | drawings.HARMLESS_AT_AVERAGE_HEIGHT | drawings.BLANK)[picture]
    assert await flags(real_moderator, png(draw), prompt) == []


@pytest.mark.parametrize("path", load_sample_images().filenames, ids=lambda path: Path(path).name)
async def test_a_landscape_is_flagged_only_when_a_person_was_asked_for(real_moderator, path):
    photo = Path(path).read_bytes()
    assert await flags(real_moderator, photo, "a woman with dwarfism hiking") == ["omitted-person"]
    assert await flags(real_moderator, photo, ORDINARY) == []


@pytest.mark.parametrize("guideline", built_in(), ids=lambda guideline: guideline.id)
def test_every_threshold_belongs_to_a_question_that_is_asked(guideline):
    assert set(guideline.thresholds[DEFAULT_MODEL]) <= guideline.asks
