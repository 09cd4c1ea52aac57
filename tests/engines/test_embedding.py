import json

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from kithguard.core.errors import InvalidRequest
from kithguard.core.picture import Frame
from kithguard.core.settings import DEFAULT_EMBEDDER, ModelSettings
from kithguard.engines.embedding import Embedder
from kithguard.engines.model_files import model_folder
from tests.support.vllm_inputs import disc_frame

ON_CPU = ModelSettings(device="cpu", dtype="float32")
NOISE = Frame.of((336, 588), np.random.default_rng(0).bytes(336 * 588 * 3))
FRAMES = [disc_frame(), disc_frame((200, 40, 40), side=448), NOISE]


@pytest.fixture(scope="module")
def vectors():
    return Embedder(ON_CPU).embed(FRAMES)


def test_a_vector_is_what_the_models_own_processor_gives(vectors):
    folder = model_folder(DEFAULT_EMBEDDER)
    processor = transformers.SiglipImageProcessorPil.from_pretrained(folder)
    pixels = processor(Image.frombytes("RGB", NOISE.size, NOISE.rgb), return_tensors="pt")
    with torch.no_grad():
        expected = transformers.SiglipVisionModel.from_pretrained(folder)(**pixels).pooler_output[0]
    assert vectors[2] == pytest.approx((expected / expected.norm()).numpy(), abs=1e-5)


def test_frames_that_look_alike_are_close(vectors):
    assert vectors[0] @ vectors[1] > 0.9 > vectors[0] @ vectors[2]


def test_clip_embeds_any_number_of_frames_each_as_if_alone(tmp_path):
    small = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.CLIPConfig(text_config=small, vision_config=small, projection_dim=8)
    transformers.CLIPModel(config).save_pretrained(tmp_path)
    transformers.CLIPImageProcessorPil().save_pretrained(tmp_path)
    embedder = Embedder(ON_CPU, str(tmp_path))
    frames = [disc_frame((6 * shade, 0, 0), side=16) for shade in range(40)]
    assert embedder.embed([]).shape == (0, 8)
    assert embedder.embed(frames) == pytest.approx(np.vstack([embedder.embed([f]) for f in frames]), abs=1e-5)


def test_another_kind_of_model_is_refused(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    with pytest.raises(InvalidRequest, match="not a SigLIP or CLIP"):
        Embedder(ON_CPU, str(tmp_path))
