import peft
import pytest
import torch

from kithguard.core.settings import ModelSettings
from kithguard.engines.adapters import open_adapter
from kithguard.engines.base import Look
from kithguard.engines.model import YesNoModel
from tests.support.tiny_models import tiny_qwen
from tests.support.vllm_inputs import QUESTIONS, disc_frame


@pytest.mark.parametrize("use_rslora", [False, True])
def test_every_projection_is_adapted_as_peft_adapts_it(tmp_path, use_rslora):
    model = YesNoModel(ModelSettings(model=tiny_qwen(tmp_path / "model"), device="cpu", dtype="float32"))
    look = Look(disc_frame(side=56), QUESTIONS)
    bare = model.ask([look])
    targets = r".*language_model.*_proj"
    config = peft.LoraConfig(
        r=4, lora_alpha=3, target_modules=targets, init_lora_weights=False, use_rslora=use_rslora
    )
    adapted = peft.get_peft_model(model.network, config)
    with torch.no_grad():
        (expected,) = model.read([look], model.encode([look.frame]))
    adapted.save_pretrained(tmp_path / "adapter")
    adapted.unload()

    (answers,) = model.ask([Look(look.frame, QUESTIONS, open_adapter(tmp_path / "adapter"))])
    assert answers == pytest.approx(expected.tolist(), abs=1e-3)
    assert answers != pytest.approx(bare[0], abs=0.05)
    assert model.ask([look]) == bare
