"""The in-process engine, against stock transformers asking one question at a time."""

import random

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from kithguard.core.errors import InvalidRequest, Unavailable
from kithguard.core.settings import ModelSettings
from kithguard.engines import device, packing
from kithguard.engines.base import NO_WORDS, YES_WORDS, Look
from kithguard.engines.local import LocalEngine
from kithguard.engines.model import YesNoModel
from kithguard.engines.model_files import DEFAULT_MODEL, fingerprint, model_folder
from tests.support.looks import QUESTIONS, photo_frame, random_adapter
from tests.support.tiny_models import tiny_llava, tiny_qwen, tiny_siglip

EXACT = {"device": "cpu", "dtype": "float32"}


def picture(frame):
    return Image.frombytes("RGB", frame.size, frame.rgb)


def stock_prompt(templater, question):
    turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question}]}
    return templater.apply_chat_template([turn], add_generation_prompt=True, tokenize=False)


@torch.no_grad()
def stock_log_odds(network, tokenizer, inputs):
    log_p = network(**inputs).logits[0, -1].log_softmax(0)
    yes, no = (
        log_p[[tokenizer.encode(word, add_special_tokens=False)[0] for word in words]].logsumexp(0)
        for words in (YES_WORDS, NO_WORDS)
    )
    return (yes - no).item()


def stock_network(name):
    return transformers.AutoModelForImageTextToText.from_pretrained(name, dtype=torch.float32)


def stock_qwen_inputs(folder, frame, question):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    pixels = transformers.Qwen2VLImageProcessorPil.from_pretrained(folder)(
        picture(frame), return_tensors="pt"
    )
    pads = "<|image_pad|>" * (pixels.image_grid_thw.prod().item() // 4)
    text = tokenizer(stock_prompt(tokenizer, question).replace("<|image_pad|>", pads), return_tensors="pt")
    kinds = (text.input_ids == tokenizer.convert_tokens_to_ids("<|image_pad|>")).int()
    return tokenizer, {**text, **pixels, "mm_token_type_ids": kinds}


def stock_qwen(folder, frame, question, network=None):
    return stock_log_odds(network or stock_network(folder), *stock_qwen_inputs(folder, frame, question))


@pytest.fixture(scope="module")
def qwen_folder(tmp_path_factory):
    return tiny_qwen(tmp_path_factory.mktemp("qwen"))


@pytest.fixture
def qwen(qwen_folder):
    return YesNoModel(ModelSettings(model=qwen_folder, resolution=168, **EXACT))


def test_smolvlm_answers_together_as_stock_transformers_does_alone():
    frame = photo_frame((512, 512))
    (together,) = YesNoModel(ModelSettings(**EXACT)).ask([Look(frame, QUESTIONS)])
    folder = model_folder(DEFAULT_MODEL)
    network, processor = stock_network(folder), transformers.AutoProcessor.from_pretrained(folder)
    options = {"do_image_splitting": False, "do_resize": False, "return_tensors": "pt"}
    alone = [
        stock_log_odds(
            network,
            processor.tokenizer,
            processor(text=stock_prompt(processor, question), images=[picture(frame)], **options),
        )
        for question in QUESTIONS
    ]
    assert together == pytest.approx(alone, abs=1e-3)
    assert together[0] < 0 < together[1]


def test_qwen_answers_a_batch_of_shapes_as_stock_transformers_does_alone(qwen, qwen_folder):
    shapes = [(1, 1), (16, 9), (2, 3), (1, 1)]
    frames = [photo_frame(qwen.info.tile.size_for(*shape), 90 * turn) for turn, shape in enumerate(shapes)]
    looks = [Look(frame, QUESTIONS[skip:]) for skip, frame in enumerate(frames)]
    assert len({frame.size for frame in frames}) == 3
    for look, together in zip(looks, qwen.ask(looks), strict=True):
        alone = [stock_qwen(qwen_folder, look.frame, question) for question in look.questions]
        assert together == pytest.approx(alone, abs=1e-3)


@pytest.mark.parametrize("count", [1, 3])
def test_llava_answers_together_as_stock_transformers_does_alone(tmp_path, count):
    folder = tiny_llava(tmp_path)
    model = YesNoModel(ModelSettings(model=folder, **EXACT))
    looks = [Look(photo_frame((56, 56), 90 * turn), QUESTIONS) for turn in range(count)]
    network, tokenizer = stock_network(folder), transformers.AutoTokenizer.from_pretrained(folder)
    processor = transformers.LlavaOnevisionImageProcessorPil.from_pretrained(folder)
    for look, together in zip(looks, model.ask(looks), strict=True):
        # The stock processor gives one tile only to an image that comes with others.
        pair = processor([[picture(look.frame)] * 2], return_tensors="pt")
        pixels = {"pixel_values": pair.pixel_values[:1], "image_sizes": pair.image_sizes[:1]}
        pixels["batch_num_images"] = pair.batch_num_images
        texts = [
            stock_prompt(tokenizer, question).replace("<image>", "<image>" * 17) for question in QUESTIONS
        ]
        alone = [
            stock_log_odds(network, tokenizer, {**tokenizer(text, return_tensors="pt"), **pixels})
            for text in texts
        ]
        assert together == pytest.approx(alone, abs=1e-3)
        assert max(alone) - min(alone) > 0.1


def test_qwen_writes_what_stock_transformers_writes(qwen, qwen_folder):
    frame = photo_frame(qwen.info.tile.size_for(16, 9))
    tokenizer, inputs = stock_qwen_inputs(qwen_folder, frame, "Describe it.")
    written = stock_network(qwen_folder).generate(**inputs, do_sample=False, max_new_tokens=12)[0, -12:]
    assert qwen.generate(frame, "Describe it.", 12) == tokenizer.decode(written).strip()


async def test_the_default_model_gives_a_question_the_same_answer_in_any_company(real_engine):
    if real_engine.model.dtype == torch.bfloat16:
        pytest.skip("bfloat16's answers vary a little with their company")
    frame = photo_frame((512, 512))
    (together,) = await real_engine.ask([Look(frame, QUESTIONS)])
    alone = await real_engine.ask([Look(frame, (question,)) for question in QUESTIONS[:2]])
    assert alone == [[pytest.approx(answer, abs=1e-4)] for answer in together[:2]]
    assert together[0] < 0 < together[1]


async def test_the_default_model_describes_a_photo_and_stops_by_itself(real_engine):
    text = await real_engine.generate(photo_frame((512, 512)), "Describe this image in five words.", 40)
    assert text.endswith(".") and "<" not in text
    assert any(word in text.lower() for word in ("lake", "water", "building", "temple", "pagoda", "tree"))


async def test_the_embedder_is_loaded_when_first_needed_and_a_failure_is_not_final(qwen_folder, tmp_path):
    engine = LocalEngine(ModelSettings(model=qwen_folder, embedder=str(tmp_path), **EXACT))
    frames = [photo_frame((168, 168))]
    with pytest.raises(InvalidRequest, match="not a SigLIP"):
        await engine.embed(frames)
    tiny_siglip(tmp_path)
    assert (await engine.embed(frames)).shape == (1, 32)
    await engine.close()


def test_hundreds_of_long_questions_get_the_answers_that_they_get_alone(qwen):
    words = random.Random(0)
    questions = tuple("".join(words.choices("abcdefgh ", k=60)) for _ in range(200))
    frame = photo_frame((168, 168))
    (together,) = qwen.ask([Look(frame, questions)])
    for index in (0, 77, 199):
        assert qwen.ask([Look(frame, (questions[index],))]) == [[pytest.approx(together[index], abs=1e-3)]]


def test_an_adapter_changes_only_the_looks_that_name_it(qwen, qwen_folder, tmp_path):
    frame = photo_frame((168, 168))
    expected, adapters = [stock_qwen(qwen_folder, frame, QUESTIONS[0])], [None]
    for name in ("one", "two"):
        adapter, adapted = random_adapter(qwen_folder, tmp_path / name)
        expected.append(stock_qwen(qwen_folder, frame, QUESTIONS[0], adapted))
        adapters.append(adapter)
    assert len({round(value, 2) for value in expected}) == 3
    for order in ([1, 0, 2], [0, 2, 1]):
        answers = qwen.ask([Look(frame, QUESTIONS[:1], adapters[index]) for index in order])
        assert answers == [[pytest.approx(expected[index], abs=1e-3)] for index in order]


def test_bfloat16_stays_near_float32_and_has_its_own_revision(qwen, qwen_folder):
    narrow = YesNoModel(ModelSettings(model=qwen_folder, resolution=168, device="cpu", dtype="bfloat16"))
    looks = [Look(photo_frame((168, 168)), QUESTIONS)]
    assert narrow.ask(looks)[0] == pytest.approx(qwen.ask(looks)[0], abs=0.5)
    assert narrow.info.revision != qwen.info.revision


@pytest.mark.parametrize(("native", "expected"), [(True, torch.bfloat16), (False, torch.float32)])
def test_bfloat16_is_chosen_only_where_the_processor_has_it(monkeypatch, native, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert device.choose_dtype(ModelSettings(), torch.device("cpu")) == expected


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=8), min_size=1, max_size=12))
def test_a_packed_question_sees_exactly_its_own_tokens_in_order(questions):
    (pack,) = packing.pack(questions)
    for question, end in zip(questions, pack.ends, strict=True):
        assert pack.tokens[pack.sees[end]].tolist() == question
        assert pack.depths[pack.sees[end]].tolist() == list(range(len(question)))


def test_new_weights_in_a_folder_are_a_new_revision(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"one")
    before = fingerprint(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"other")
    assert fingerprint(tmp_path) != before


def test_a_wrong_model_is_refused_by_name(tmp_path):
    with pytest.raises(InvalidRequest, match="is not a SmolVLM"):
        YesNoModel(ModelSettings(model=str(tmp_path)))
    with pytest.raises(Unavailable, match="no/such/folder is not a folder"):
        YesNoModel(ModelSettings(model="no/such/folder"))
