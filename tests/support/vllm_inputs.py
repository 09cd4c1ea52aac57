"""Frames and adapters that are the same on every machine, and the session that the tape records."""

import json

import httpx
import numpy as np
import safetensors.numpy

from kithguard.core.picture import Frame
from kithguard.engines.adapters import open_adapter
from kithguard.engines.base import Look
from tests.support.vllm_tape import MODEL, UNLOAD

QUESTIONS = (
    "Is there a red circle in this image?",
    "Is there a person in this image?",
    "Is the background blue?",
    "Is this a drawing?",
)
LANGUAGE_LAYERS = "model.text_model.layers"


def disc_frame(colour=(220, 30, 30), background=(40, 70, 200), side=512):
    y, x = np.mgrid[:side, :side]
    inside = (x - side // 2) ** 2 + (y - side // 3) ** 2 < (side // 4) ** 2
    return Frame.of((side, side), np.where(inside[..., None], colour, background).astype(np.uint8).tobytes())


def lora_weights(seed=0, *, rank=4, scale=0.05, layers=LANGUAGE_LAYERS):
    """Random weights for SmolVLM-256M's query and value projections."""
    random = np.random.RandomState(seed)
    weights = {}
    for layer in range(30):
        for projection, width in (("q_proj", 576), ("v_proj", 192)):
            module = f"base_model.model.{layers}.{layer}.self_attn.{projection}"
            weights[f"{module}.lora_A.weight"] = random.normal(0, 0.05, (rank, 576)).astype(np.float32)
            weights[f"{module}.lora_B.weight"] = random.normal(0, scale, (width, rank)).astype(np.float32)
    return weights


def write_adapter(folder, weights=None, **config):
    folder.mkdir(exist_ok=True)
    defaults = {
        "peft_type": "LORA",
        "base_model_name_or_path": MODEL,
        "r": 4,
        "lora_alpha": 8,
        "target_modules": r".*text_model.*\.[qv]_proj",
    }
    (folder / "adapter_config.json").write_text(json.dumps(defaults | config))
    weights = lora_weights() if weights is None else weights
    safetensors.numpy.save_file(weights, folder / "adapter_model.safetensors")
    return folder


def session_looks(folder):
    """One frame, without an adapter and with one."""
    adapter = open_adapter(write_adapter(folder))
    return [Look(disc_frame(), QUESTIONS), Look(disc_frame(), QUESTIONS, adapter)]


async def run_session(engine, url, looks):
    """Answers to both looks, then to the second after its adapter is unloaded behind the engine's back."""
    bare, adapted = looks
    answers = [*await engine.ask([bare]), *await engine.ask([adapted])]
    async with httpx.AsyncClient(trust_env=False) as client:
        unloaded = await client.post(
            url + UNLOAD, json={"lora_name": f"kithguard-{adapted.adapter.content_hash}"}
        )
    assert unloaded.status_code == 200
    return [*answers, *await engine.ask([adapted])]


def probabilities(log_odds):
    return 1 / (1 + np.exp(-np.array(log_odds)))
