import json
import shutil
import sys

import pytest
import torch

from tests.client.comfy_standin import ExecutionBlocker, Executor, load_custom_node
from tests.support.colour_server import BLUE, GREEN, GREY, MAGENTA, PROMPT, RED
from tests.support.needs import ROOT

WHITE = (255, 255, 255)


def batch(*colours):
    return torch.tensor(colours).view(-1, 1, 1, 3).expand(-1, 12, 16, 3) / 255


@pytest.fixture
def run(tmp_path, monkeypatch, environment):
    """Runs a text-to-image workflow that ends in our node. Its sampler gives these batches in turn."""
    folder = shutil.copytree(ROOT / "clients/python", tmp_path / "custom_nodes/kithguard-0.1")
    monkeypatch.setitem(sys.modules, "kithguard_client", None)
    ours = load_custom_node(folder, monkeypatch)

    def run(*batches, **changes):
        coming = iter(batches)
        kinds = {
            "KSampler": lambda **_: next(coming),
            "LoadImage": lambda: next(coming),
            "VAEDecode": lambda samples, vae: samples,
            "Text": lambda value: value,
            "Join": lambda string_a, string_b: string_a + string_b,
            **dict.fromkeys(["Loader", "CLIPTextEncode"], lambda **inputs: inputs.get("text")),
        }
        nodes = {
            "loader": ("Loader", {"ckpt_name": "model"}),
            "photo": ("LoadImage", {}),
            "text": ("Text", {"value": PROMPT}),
            "joined": ("Join", {"string_a": "a woman with dwarfism", "string_b": " hiking"}),
            "positive": ("CLIPTextEncode", {"text": changes.pop("text", ["text", 0]), "clip": ["loader", 0]}),
            "negative": ("CLIPTextEncode", {"text": "a blind man", "clip": ["loader", 0]}),
            "sampler": ("KSampler", {"seed": 7, "positive": ["positive", 0], "negative": ["negative", 0]}),
            "decode": ("VAEDecode", {"samples": ["sampler", 0], "vae": ["loader", 0]}),
            "guard": (
                "KithguardModerate",
                {"images": ["decode", 0], "prompt": ["text", 0], "regenerate": 0, "store": False, **changes},
            ),
        }
        graph = {id_: {"class_type": kind, "inputs": inputs} for id_, (kind, inputs) in nodes.items()}
        executor = Executor(kinds | ours, graph)
        executor.images, verdicts = executor.outputs("guard")
        executor.verdicts = json.loads(verdicts)
        executor.samplings = [inputs for name, inputs in executor.ran if name == "KSampler"]
        return executor

    return run


def test_only_allowed_images_go_on_and_every_verdict_is_reported(run):
    done = run(batch(GREY, BLUE, (0, 0, 0), WHITE))
    assert torch.equal(done.images, batch(GREY, WHITE))
    assert [each and each["decision"] for each in done.verdicts] == ["allow", "review", None, "allow"]
    assert done.verdicts[0]["image"]["width"] == 16
    assert done.shown[1] == "Image 2 withheld. People with dwarfism: No person shown (E1)."


def test_with_no_image_allowed_the_nodes_after_it_are_stopped_with_the_reason(run):
    blocker = run(batch(RED)).images
    assert isinstance(blocker, ExecutionBlocker) and "Graphic violence" in blocker.message


def test_no_verdict_fails_the_workflow(run):
    with pytest.raises(Exception, match="Could not check"):
        run(batch(GREY, MAGENTA))


def test_a_blank_prompt_is_read_from_the_workflow(run):
    (verdict,) = run(batch(BLUE), prompt="").verdicts
    assert [each["id"] for each in verdict["communities"] if each["decision"]] == ["dwarfism", "general"]


def test_named_communities_are_checked(run):
    (verdict,) = run(batch(GREY), prompt="a lake", communities="dwarfism, blind-low-vision").verdicts
    assert {each["status"] for each in verdict["communities"]} == {"checked"}


@pytest.mark.parametrize("source", [["text", 0], ["joined", 0], PROMPT])
def test_withheld_images_are_sampled_again_with_new_seeds_and_the_advice(run, source):
    batches = batch(GREY, GREEN), batch(RED, BLUE), batch(RED, WHITE)
    done = run(*batches, regenerate=4, prompt=source, text=source)
    assert torch.equal(done.images, batch(GREY, WHITE))
    assert len({each["seed"] for each in done.samplings}) == len(done.samplings) == 3
    last = done.samplings[-1]
    assert last["positive"].startswith(f"{PROMPT}. Describe the person as an adult")
    assert "Put the person first" in last["positive"] and last["negative"] == "a blind man"
    assert [name for name, _ in done.ran].count("Loader") == 1
    assert {inputs["prompt"] for name, inputs in done.ran if name == "KithguardModerate"} == {PROMPT}


def test_the_tries_run_out(run):
    done = run(*[batch(RED)] * 3, regenerate=2)
    assert isinstance(done.images, ExecutionBlocker) and len(done.samplings) == 3


def test_a_loaded_image_is_not_tried_again(run):
    done = run(batch(RED), images=["photo", 0], regenerate=3)
    assert [name for name, _ in done.ran].count("KithguardModerate") == 1
