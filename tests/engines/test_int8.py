"""The int8 layers: near float32, exact in their sums, and blind to what is computed beside them."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import ModelSettings
from kithguard.engines import int8
from kithguard.engines.base import Look
from kithguard.engines.device import choose_int8
from kithguard.engines.embedding import Embedder
from kithguard.engines.model import YesNoModel
from tests.support.looks import QUESTIONS, photo_frame, random_adapter
from tests.support.tiny_models import tiny_llava, tiny_qwen, tiny_siglip, tiny_smolvlm

pytestmark = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs AVX2")

CPU = torch.device("cpu")


def both_ways(inputs, outputs, weight=None):
    torch.manual_seed(0)
    exact = torch.nn.Sequential(torch.nn.Linear(inputs, outputs)).requires_grad_(False)
    if weight is not None:
        exact[0].weight.copy_(weight)
    rounded = copy.deepcopy(exact)
    int8.quantize(rounded)
    return exact, rounded


def error(found, expected):
    return ((found - expected).norm(dim=-1) / expected.norm(dim=-1)).max()


def in_format(folder, dtype, **options):
    return YesNoModel(ModelSettings(model=folder, device="cpu", dtype=dtype), **options)


@pytest.mark.parametrize("channels", [6, 48, 960])
def test_a_layer_is_near_float32_for_tokens_of_any_size(channels):
    exact, rounded = both_ways(channels, 64)
    tokens = torch.randn(2, 7, channels) * torch.logspace(-3, 3, 7)[:, None]
    tokens[0, 0] = 0
    assert 0 < error(rounded(tokens), exact(tokens)) < 0.03


def test_a_huge_channel_does_not_drown_the_others():
    weight = torch.randn(64, 256)
    weight[:, 5] = 0
    exact, rounded = both_ways(256, 64, weight)
    tokens = torch.randn(8, 256)
    tokens[:, 5] = 60
    # Rounded as they stand, the others would be 14% out.
    assert error(rounded(tokens), exact(tokens)) < 0.07


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_products_do_not_overflow(sign):
    # Rotated, each of these is as large as it can be in every channel.
    spikes = torch.zeros(16, 256)
    spikes[:, ::32] = 1
    exact, rounded = both_ways(256, 16, sign * spikes)
    assert error(rounded(spikes), exact(spikes)) < 0.01


def test_a_value_that_is_not_finite_is_not_rounded_into_one():
    _, rounded = both_ways(64, 8)
    tokens = torch.randn(3, 64)
    tokens[0, 0], tokens[1, 9] = torch.nan, torch.inf
    assert rounded(tokens).isfinite().any(1).tolist() == [False, False, True]


@pytest.mark.parametrize("build", [tiny_qwen, tiny_llava, tiny_smolvlm])
def test_each_family_stays_near_float32_with_and_without_an_adapter(tmp_path, build):
    folder = build(tmp_path)
    exact, rounded = in_format(folder, "float32"), in_format(folder, "int8")
    bare = Look(photo_frame(exact.info.tile.size_for(4, 3)), QUESTIONS)
    looks = [bare, replace(bare, adapter=random_adapter(folder, tmp_path / "adapter")[0])]
    expected, found = np.array(exact.ask(looks)), np.array(rounded.ask(looks))
    assert 0 < abs(found - expected).max() < abs(expected[0] - expected[1]).max() / 3
    assert rounded.info.revision != exact.info.revision
    assert rounded.info.basis == exact.info.basis


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tiny_smolvlm(tmp_path_factory.mktemp("model"))
    return in_format(folder, "int8"), random_adapter(folder, tmp_path_factory.mktemp("adapter"))[0]


@settings(max_examples=10)
@given(st.lists(st.text("ab ", max_size=50), min_size=1, max_size=30), st.booleans(), st.integers(1, 3))
def test_no_question_or_request_moves_anothers_score(small, questions, adapted, threads):
    model, adapter = small
    look = Look(photo_frame((64, 64)), tuple(questions), adapter if adapted else None)
    other = replace(look, frame=photo_frame((64, 64), len(questions)), questions=QUESTIONS)
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        together = model.ask([other, look, replace(other, questions=look.questions)])[1]
    finally:
        torch.set_num_threads(before)
    alone = [model.ask([replace(look, questions=(question,))])[0][0] for question in questions[:3]]
    assert together[:3] == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize("build", [tiny_qwen, tiny_llava, tiny_smolvlm])
def test_attending_head_by_head_stays_near_float32(tmp_path, monkeypatch, build):
    folder, answers = build(tmp_path), []
    for dtype, by_head in (("float32", True), ("int8", False), ("int8", True)):
        monkeypatch.setattr("kithguard.engines.model.attends_by_head", lambda _, by_head=by_head: by_head)
        model = in_format(folder, dtype)
        answers.append(np.array(model.ask([Look(photo_frame(model.info.tile.size_for(4, 3)), QUESTIONS)])))
    exact, fused, by_head = answers
    assert abs(by_head - exact).max() < 3 * abs(fused - exact).max()
    # Qwen's tower has attention of its own.
    assert (by_head == fused).all() == (build is tiny_qwen)


def test_a_model_for_training_is_never_in_int8(tmp_path):
    model = in_format(tiny_smolvlm(tmp_path), "int8", trainable=True)
    weight = model.network.get_decoder().layers[0].mlp.up_proj.weight.requires_grad_()
    look = Look(photo_frame((64, 64)), QUESTIONS)
    model.read([look], model.encode([look.frame]))[0].sum().backward()
    assert weight.grad.abs().max() > 0


def test_vectors_stay_near_float32_and_ignore_their_neighbours(tmp_path):
    name, frames = tiny_siglip(tmp_path), [photo_frame((64, 64), turn) for turn in (0, 90)]
    exact, rounded = (Embedder(ModelSettings(device="cpu", dtype=kind), name) for kind in ("float32", "int8"))
    vectors = rounded.embed(frames)
    assert (vectors * exact.embed(frames)).sum(1).min() > 0.999
    assert (vectors[1] == rounded.embed(frames[1:])).all()
    assert rounded.revision != exact.revision


@pytest.mark.parametrize(
    ("dtype", "proven", "features", "expected"),
    [
        ("auto", True, ["avx2"], True),
        ("auto", False, ["avx2"], False),
        ("auto", True, ["avx2", "avx512_bf16"], True),
        ("auto", True, ["avx2", "avx512_bf16", "amx_bf16"], False),
        ("auto", True, [], False),
        ("float32", True, ["avx2"], False),
        ("int8", False, ["avx2", "avx512_bf16"], True),
    ],
)
def test_int8_is_used_unasked_only_in_a_proven_model(monkeypatch, dtype, proven, features, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(features, True))
    assert choose_int8(ModelSettings(dtype=dtype), CPU, proven=proven) == expected


def test_int8_is_refused_where_it_cannot_run(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    with pytest.raises(InvalidRequest, match="AVX2"):
        choose_int8(ModelSettings(dtype="int8"), CPU, proven=True)
