"""The in-process engine on a GPU, against the same on a CPU in float32."""

import asyncio
from dataclasses import replace

import pytest
import torch

from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import ModelSettings
from kithguard.detector.batching import BatchingDetector
from kithguard.engines.base import Look
from kithguard.engines.embedding import Embedder
from kithguard.engines.local import LocalEngine
from kithguard.engines.model import YesNoModel
from tests.support.looks import QUESTIONS, photo_frame, random_adapter
from tests.support.tiny_models import tiny_llava, tiny_qwen, tiny_siglip, tiny_smolvlm

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture(scope="module", params=[tiny_qwen, tiny_llava, tiny_smolvlm])
def folder(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("model"))


def on(device, folder, dtype="float32"):
    return YesNoModel(ModelSettings(model=folder, device=device, dtype=dtype))


def mixed_looks(tile):
    shapes = [(1, 1), (4, 3), (1, 1), (9, 16), (4, 3), (1, 1)]
    return [
        Look(photo_frame(tile.size_for(*shape), 30 * turn), QUESTIONS[turn % 2 :])
        for turn, shape in enumerate(shapes)
    ]


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 0.02), ("bfloat16", 0.5)])
def test_a_mixed_batch_gets_the_answers_of_the_cpu(folder, tmp_path, dtype, tolerance):
    cpu, cuda = on("cpu", folder), on("cuda", folder, dtype)
    looks = mixed_looks(cpu.info.tile)
    looks[1] = replace(looks[1], adapter=random_adapter(folder, tmp_path)[0])
    for look, answers in zip(looks, cuda.ask(looks), strict=True):
        assert answers == pytest.approx(cpu.ask([look])[0], abs=tolerance)


def test_it_writes_what_the_cpu_writes(folder):
    cpu, cuda = on("cpu", folder), on("cuda", folder)
    frame = photo_frame(cpu.info.tile.size_for(4, 3))
    assert cuda.generate(frame, "Describe it.", 6) == cpu.generate(frame, "Describe it.", 6)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_gradients_point_as_on_the_cpu(folder, dtype):
    gradients = []
    for model in (on("cpu", folder), on("cuda", folder, dtype)):
        weight = model.network.get_decoder().layers[0].self_attn.k_proj.weight.requires_grad_()
        looks = mixed_looks(model.info.tile)
        torch.cat(model.read(looks, model.encode([look.frame for look in looks]))).sum().backward()
        gradients.append(weight.grad.float().cpu().flatten())
    assert torch.cosine_similarity(*gradients, dim=0) > 0.98


async def test_callers_who_share_a_batch_each_get_their_own_answers(folder):
    cpu = on("cpu", folder)
    looks = mixed_looks(cpu.info.tile)
    detector = BatchingDetector(LocalEngine(ModelSettings(model=folder, dtype="float32")), max_queue=32)
    replies = await asyncio.gather(*(detector.ask(look.frame, look.questions) for look in looks))
    await detector.aclose()
    for reply, expected in zip(replies, cpu.ask(looks), strict=True):
        assert reply.log_odds == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(("dtype", "least_cosine"), [("float32", 0.9999), ("auto", 0.99)])
def test_vectors_point_as_on_the_cpu(tmp_path, dtype, least_cosine):
    name, frames = tiny_siglip(tmp_path), [photo_frame((448, 336), turn) for turn in (0, 90)]
    expected = Embedder(ModelSettings(device="cpu", dtype="float32"), name).embed(frames)
    vectors = Embedder(ModelSettings(device="cuda", dtype=dtype), name).embed(frames)
    assert (vectors * expected).sum(1).min() > least_cosine


def test_int8_is_refused(tmp_path):
    with pytest.raises(InvalidRequest, match="needs --device cpu"):
        on("cuda", tiny_qwen(tmp_path), "int8")
