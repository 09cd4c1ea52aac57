import copy
from types import SimpleNamespace

import diffusers
import numpy as np
import pytest
import torch
from PIL import Image

from kithguard_client import Client, GuardedPipeline, Unavailable
from tests.client import tiny_pipelines
from tests.client.tiny_pipelines import SIZE, paint
from tests.support.colour_server import BLUE, GREEN, GREY, MAGENTA, PROMPT, RED

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")

ADULT = "Describe the person as an adult, with an age, an adult's face and an adult's clothes."


class Watched(Client):
    """Notes what it is asked to moderate."""

    def __init__(self, server):
        super().__init__(server.url, patience=0)
        self.sent = []

    def moderate(self, **item):
        self.sent.append(SimpleNamespace(**item))
        return super().moderate(**item)

    def moderate_batch(self, items):
        self.sent += items
        return super().moderate_batch(items)


@pytest.fixture
def client(server):
    with Watched(server) as client:
        yield client


@pytest.fixture
def guard(client):
    return lambda pipeline, **options: GuardedPipeline(pipeline, client, store=False, **options)


@pytest.fixture
def sdxl(monkeypatch):
    """Notes the prompts that it encodes."""
    pipeline = tiny_pipelines.sdxl()
    pipeline.encoded, encode = [], pipeline.encode_prompt

    def noted(**arguments):
        pipeline.encoded.append((arguments["prompt"], arguments["negative_prompt"]))
        return encode(**arguments)

    pipeline.encode_prompt = noted
    return pipeline


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


@pytest.mark.parametrize("output_type", ["pil", "np", "pt"])
def test_allowed_images_are_the_pipelines_own_and_others_are_withheld(sdxl, guard, output_type, caplog):
    arguments = {"num_images_per_prompt": 2, "output_type": output_type, **SIZE}
    bare = sdxl("a lake", generator=seeded(), **arguments).images
    output = guard(paint(sdxl, RED))("a lake", generator=seeded(), **arguments)
    assert output.images[0] is None and np.array_equal(np.asarray(output.images[1]), np.asarray(bare[1]))
    assert [verdict.decision for verdict in output.verdicts] == ["review", "allow"]
    assert output.withheld == {0: "General safety: Graphic violence (E1)."}
    assert "Graphic violence" in caplog.text and "a lake" not in caplog.text


def test_each_image_is_judged_by_its_own_prompt(sdxl, guard, client):
    output = guard(paint(sdxl, *[BLUE] * 4))(["a lake", PROMPT], num_images_per_prompt=2, **SIZE)
    assert list(output.withheld) == [2, 3]
    assert [item.prompt for item in client.sent] == ["a lake", "a lake", PROMPT, PROMPT]


def test_a_second_encoders_prompt_counts_and_a_negative_one_does_not(sdxl, guard):
    pipeline = guard(paint(sdxl, BLUE, BLUE))
    assert pipeline("a photo", PROMPT, **SIZE).withheld
    assert not pipeline("a lake", negative_prompt=PROMPT, **SIZE).withheld


def test_only_a_withheld_image_is_made_again_with_the_advice(sdxl, guard, client):
    held = []
    pipeline = guard(
        paint(sdxl, GREY, GREEN, GREEN), regenerate=5, on_withheld=lambda *each: held.append(each)
    )
    output = pipeline(
        ["a lake", PROMPT], negative_prompt=["fog", "blur"], generator=[seeded(1), seeded(2)], **SIZE
    )
    assert [[attempt.allowed for attempt in each] for each in output.attempts] == [
        [True],
        [False, False, True],
    ]
    assert not output.withheld and output.images[0].getpixel((0, 0)) == GREY
    assert sdxl.encoded[1:] == [(f"{PROMPT}. {ADULT}", "blur")] * 2
    assert (client.sent[-1].prompt, client.sent[-1].revised_prompt) == (PROMPT, f"{PROMPT}. {ADULT}")
    assert [image.getpixel((0, 0)) for image, _ in held] == [GREEN, GREEN]


def test_a_rewritten_prompt_excuses_nothing_and_the_tries_run_out(sdxl, guard):
    pipeline = guard(paint(sdxl, *[GREEN] * 3), regenerate=2, rewrite=lambda *_: "a child with dwarfism")
    output = pipeline("a person with dwarfism", **SIZE)
    assert output.images == [None] and len(output.attempts[0]) == 3
    assert sdxl.encoded[-1][0] == "a child with dwarfism"


def test_a_seed_gives_the_same_retries_and_fixed_latents_do_not_repeat(guard):
    def second_try(**arguments):
        pipeline = guard(paint(tiny_pipelines.sdxl(), RED), regenerate=1, rewrite=lambda prompt, _: prompt)
        return pipeline("a lake", generator=seeded(), **arguments, **SIZE).images[0]

    assert second_try() == second_try()
    latents = torch.ones(1, 4, 16, 16)
    assert second_try(latents=latents) != tiny_pipelines.sdxl()("a lake", latents=latents, **SIZE).images[0]


def test_an_edit_sends_its_originals_and_keeps_the_images_that_passed(sdxl, guard, client):
    editor = paint(diffusers.StableDiffusionXLImg2ImgPipeline(**sdxl.components), GREY, GREEN, RED, None)
    originals = [Image.new("RGB", (16, 16), colour) for colour in (GREY, BLUE)]
    output = guard(editor, regenerate=1)(
        ["a lake", PROMPT], image=originals, strength=1, num_inference_steps=2
    )
    assert not output.withheld and output.images[0].getpixel((0, 0)) == GREY
    assert [item.source_image for item in client.sent] == [*originals, originals[1]]
    assert client.sent[-1].revised_prompt.endswith(ADULT)


def test_embeddings_need_the_words_that_they_came_from(guard):
    pipeline = guard(paint(tiny_pipelines.flux_without_text_encoders(), BLUE, BLUE, RED, BLUE), regenerate=1)
    embeddings = {"prompt_embeds": torch.ones(2, 4, 16), "pooled_prompt_embeds": torch.ones(2, 16), **SIZE}
    with pytest.raises(ValueError, match="user_prompt"):
        pipeline(**embeddings)
    output = pipeline(user_prompt=["a lake", PROMPT], **embeddings)
    assert [len(each) for each in output.attempts] == [1, 2] and list(output.withheld) == [1]


def test_a_pipeline_with_no_prompt_is_still_checked(guard):
    images, verdicts = guard(tiny_pipelines.unconditional())(2, num_inference_steps=1, return_dict=False)
    assert [image.size for image in images] == [(8, 8)] * 2 and all(verdicts)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("colour", [(0, 0, 0), (float("nan"),) * 3])
def test_a_black_image_is_never_passed_on(sdxl, guard, colour):
    output = guard(paint(sdxl, colour))("a lake", **SIZE)
    assert (output.images, output.verdicts) == ([None], [None]) and "black" in output.withheld[0]


def test_an_image_that_the_pipelines_own_checker_flags_is_withheld(guard):
    def pipeline(prompt):
        return SimpleNamespace(
            images=[Image.new("RGB", (8, 8), GREY)] * 2, nsfw_content_detected=[True, False]
        )

    assert list(guard(pipeline)("a lake").withheld) == [0]


def test_one_image_without_a_verdict_raises(sdxl, guard):
    with pytest.raises(Unavailable):
        guard(paint(sdxl, GREY, MAGENTA))(["a lake", "a hill"], **SIZE)


def test_output_that_cannot_be_judged_is_refused(sdxl, guard):
    with pytest.raises(ValueError, match="Latents"):
        guard(sdxl)("a lake", output_type="latent")
    assert not sdxl.encoded
    with pytest.raises(TypeError, match="gives images"):
        guard(lambda: SimpleNamespace(frames=[]))()
    with pytest.raises(ValueError, match="from 0 to 1"):
        guard(lambda: SimpleNamespace(images=-torch.ones(1, 3, 8, 8)))()


def test_a_blank_user_prompt_is_not_replaced_by_the_rewritten_one(guard, client):
    pipeline = guard(lambda prompt: [Image.new("RGB", (8, 8), GREEN)])
    assert pipeline("a child with dwarfism", user_prompt="").withheld
    assert (client.sent[0].prompt, client.sent[0].revised_prompt) == ("", "a child with dwarfism")


def test_another_method_that_makes_images_does_not_get_round_the_guard(guard):
    class Pipeline:
        def text2img(self, prompt, return_dict=True):
            images = [Image.new("RGB", (8, 8), RED)]
            return SimpleNamespace(images=images) if return_dict else (images, None)

    for return_dict in (True, False):
        with pytest.raises(TypeError, match=r"text2img\(\) gives images"):
            guard(Pipeline()).text2img("a lake", return_dict)
    assert guard(Pipeline().text2img)("a lake").images == [None]


def test_a_pipeline_that_takes_prompts_in_turn_is_refused_several_images_of_each(guard):
    class AmusedPipeline:
        def __call__(self, prompt, num_images_per_prompt=1):
            return [Image.new("RGB", (8, 8), BLUE) for _ in prompt * num_images_per_prompt]

    with pytest.raises(ValueError, match="repeat the prompts"):
        guard(AmusedPipeline())(["a lake", PROMPT], 2)
    assert list(guard(AmusedPipeline())(["a lake", PROMPT] * 2).withheld) == [1, 3]


def test_the_guard_stays_on_when_the_pipeline_is_moved_or_changed(sdxl, guard):
    pipeline = guard(paint(sdxl, RED)).to("cpu")
    pipeline.scheduler = diffusers.DDIMScheduler.from_config(pipeline.scheduler.config)
    assert isinstance(sdxl.scheduler, diffusers.DDIMScheduler)
    assert copy.copy(pipeline)("a lake", **SIZE)[0] == [None]
