import shutil

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kithguard.core.errors import InvalidRequest
from kithguard.engines.adapters import MAX_RANK, open_adapter
from tests.support.vllm_inputs import lora_weights, write_adapter

QWEN = "Qwen/Qwen2.5-VL-7B-Instruct"
VISION = lora_weights(layers="model.vision_model.encoder.layers")


def renamed(old, new):
    return {name.replace(old, new): value for name, value in lora_weights().items()}


def test_the_hash_follows_the_content_and_not_the_place(tmp_path):
    original = write_adapter(tmp_path / "original")
    copy = shutil.copytree(original, tmp_path / "copy")
    (copy / "README.md").write_text("A model card.")
    others = write_adapter(tmp_path / "a", lora_weights(1)), write_adapter(tmp_path / "b", lora_alpha=9)
    hashes = [open_adapter(folder).content_hash for folder in (original, copy, *others)]
    assert hashes[0] == hashes[1]
    assert len(set(hashes)) == 3


@pytest.mark.parametrize(
    ("weights", "config", "cause"),
    [
        (renamed("text_model", "language_model"), {}, "not a LoRA weight in the language layers of SmolVLM"),
        (renamed("model.model.", "model."), {}, "not a LoRA weight"),
        (renamed("lora_A.", "lora_A.default."), {}, "not a LoRA weight"),
        (lora_weights(), {"base_model_name_or_path": QWEN}, "language layers of Qwen2.5-VL"),
        (VISION, {}, "vision weights"),
        (lora_weights() | VISION, {}, "vision weights"),
        (lora_weights(scale=0), {}, "multiply to zero"),
        (lora_weights(rank=MAX_RANK + 1), {}, "rank is 33"),
        (lora_weights(), {"r": 64}, "rank is 64"),
        (
            lora_weights(),
            {"base_model_name_or_path": "llava-hf/llava-onevision-qwen2-7b-ov-hf"},
            "cannot apply",
        ),
        (lora_weights(), {"peft_type": "IA3"}, "does not describe a LoRA"),
        (dict(list(lora_weights().items())[1:]), {}, "no matching lora_A and lora_B"),
        ({name: np.ones(3, np.float32) for name in lora_weights()}, {}, "no matching"),
        ({}, {}, "no weights"),
        (lora_weights(), {"r": 8}, "have rank 4"),
        (lora_weights(), {"lora_alpha": 0}, "lora_alpha above zero"),
        (lora_weights(), {"lora_alpha": "8"}, "lora_alpha above zero"),
        (lora_weights(), {"target_modules": None}, "needs target_modules"),
        (lora_weights(), {"use_dora": True}, "sets use_dora"),
        (lora_weights(), {"alpha_pattern": {"q_proj": 1}}, "sets alpha_pattern"),
        (lora_weights(), {"init_lora_weights": "olora"}, "sets init_lora_weights"),
        (lora_weights(), {"bias": "all"}, "sets bias"),
        (lora_weights(scale=np.inf), {}, "not finite"),
        ({name: value.astype(np.int8) for name, value in lora_weights().items()}, {}, "I8 weights"),
    ],
)
def test_what_vllm_would_not_apply_in_full_is_refused(tmp_path, weights, config, cause):
    with pytest.raises(InvalidRequest, match=cause):
        open_adapter(write_adapter(tmp_path, weights, **config))


@pytest.mark.parametrize("layers", ["model.layers", "model.language_model.layers"])
def test_both_of_qwens_namings_are_accepted(tmp_path, layers):
    write_adapter(tmp_path, lora_weights(layers=layers), base_model_name_or_path=QWEN)
    assert open_adapter(tmp_path, f"{QWEN}-AWQ").folder == tmp_path.resolve()


def test_an_adapter_that_names_no_model_is_checked_against_the_given_one(tmp_path):
    open_adapter(write_adapter(tmp_path, base_model_name_or_path=None))
    with pytest.raises(InvalidRequest, match=r"Qwen2\.5-VL"):
        open_adapter(tmp_path, QWEN)


def test_pickled_weights_are_refused_unread(tmp_path):
    (write_adapter(tmp_path) / "adapter_model.safetensors").rename(tmp_path / "adapter_model.bin")
    with pytest.raises(InvalidRequest, match="pickled"):
        open_adapter(tmp_path)


def test_a_missing_folder_is_a_clear_error(tmp_path):
    with pytest.raises(InvalidRequest, match=r"adapter_config\.json cannot be read"):
        open_adapter(tmp_path / "absent")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.sampled_from(["adapter_config.json", "adapter_model.safetensors"]), st.floats(0, 0.999))
def test_a_truncated_file_is_a_clear_error(tmp_path, name, kept):
    data = (write_adapter(tmp_path) / name).read_bytes()
    (tmp_path / name).write_bytes(data[: int(len(data) * kept)])
    with pytest.raises(InvalidRequest, match=name):
        open_adapter(tmp_path)


def test_what_peft_saves_is_accepted_once_it_has_learned_something(tmp_path):
    import peft
    import torch
    import transformers

    small = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.Idefics3Config(
        text_config={"model_type": "llama", "vocab_size": 32, **small}, vision_config=small, pad_token_id=0
    )
    network = transformers.Idefics3ForConditionalGeneration(config)
    model = peft.get_peft_model(network, peft.LoraConfig(target_modules=r".*text_model.*_proj"))
    model.to(torch.bfloat16).save_pretrained(tmp_path)
    with pytest.raises(InvalidRequest, match="before any training"):
        open_adapter(tmp_path)

    for weight in model.parameters():
        torch.nn.init.normal_(weight)
    model.save_pretrained(tmp_path)
    assert len(open_adapter(tmp_path, "SmolVLM").content_hash) == 64
