import json
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL.ExifTags import IFD, Base

from kithguard.core.intake import decode_image
from tests.support.images import TILE, chunk, encoded, exif, scene, with_chunks

PNG = encoded(scene((4, 4)))
SETTINGS = "Steps: 20, Sampler: Euler a, CFG scale: 7, Seed: 1"
PARAMETERS = f"a café,\n盲人\nNegative prompt: dwarf,\nblurry\n{SETTINGS}"


def prompt_of(**texts):
    chunks = [chunk(b"iTXt", f"{key}\0\0\0\0\0{text}".encode()) for key, text in texts.items()]
    return decode_image(with_chunks(PNG, *chunks), TILE).prompt


def node(kind, **inputs):
    return {"class_type": kind, "inputs": inputs}


def graph(positive="good", **nodes):
    return json.dumps(
        {
            "bad": node("CLIPTextEncode", text="blurry", clip=["model", 1]),
            "unused": node("CLIPTextEncode", text="a draft"),
            "good": node("CLIPTextEncode", text="a duck", clip=["model", 1]),
            "model": node("CheckpointLoaderSimple", ckpt_name="model.safetensors"),
            "sampler": node("KSampler", positive=[positive, 0], negative=["bad", 0], sampler_name="euler"),
        }
        | nodes
    )


@pytest.mark.parametrize(
    ("parameters", "prompt"),
    [
        (PARAMETERS, "a café,\n盲人"),
        (f"a duck\r\nNegative prompt: dwarf\r\n{SETTINGS}", "a duck"),
        (f"a duck\n{SETTINGS}\nNegative Template: dwarf", "a duck"),
        (f"Steps: 3 of them,\nand a blind man\n{SETTINGS}", "Steps: 3 of them,\nand a blind man"),
        (f'{{"subject": "a duck"}}\n{SETTINGS}', '{"subject": "a duck"}'),
        ("{red|blue} duck", "{red|blue} duck"),
        (f"Negative prompt: dwarf\n{SETTINGS}", None),
        (SETTINGS, None),
        ("", None),
    ],
)
def test_automatic1111_gives_the_lines_before_its_settings(parameters, prompt):
    assert prompt_of(parameters=parameters) == prompt


@pytest.mark.parametrize("after_pixels", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        chunk(b"tEXt", "parameters\0a café".encode("latin-1")),
        chunk(b"zTXt", b"parameters\0\0" + zlib.compress("a café".encode("latin-1"))),
        chunk(b"iTXt", b"parameters\0\1\0fr\0\0" + zlib.compress("a café".encode())),
    ],
)
def test_any_text_chunk_in_any_place_is_read(text, after_pixels):
    assert decode_image(with_chunks(PNG, text, after_pixels=after_pixels), TILE).prompt == "a café"


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "AVIF", "HEIC", "PNG"])
@pytest.mark.parametrize(
    ("prefix", "codec"),
    [
        (b"UNICODE\0", "utf-16-be"),
        (b"UNICODE\0", "utf-16-le"),
        (b"UNICODE\0", "utf-16"),
        (b"ASCII\0\0\0", "utf-8"),
        (bytes(8), "utf-8"),
        (b"", "utf-8"),
    ],
)
def test_a_user_comment_is_read_in_each_encoding(kind, prefix, codec):
    block = exif({IFD.Exif: {Base.UserComment: prefix + PARAMETERS.encode(codec)}})
    assert decode_image(encoded(scene(), kind, exif=block), TILE).prompt == "a café,\n盲人"


def test_a_cameras_comment_is_not_a_prompt():
    block = exif({Base.Model: "Camera 5", IFD.Exif: {Base.UserComment: b"ASCII\0\0\0Holiday"}})
    assert decode_image(encoded(scene(), "JPEG", exif=block), TILE).prompt is None


def test_a_long_prompt_comes_back_whole():
    prompt = "a duck, " * 20_000 + "a blind man"
    assert prompt_of(parameters=f"{prompt}\n{SETTINGS}") == prompt


def test_fooocus_invokeai_and_novelai_give_their_positive_prompts():
    fooocus = json.dumps({"negative_prompt": "blurry", "prompt": "a duck"})
    assert prompt_of(parameters=fooocus) == "a duck"
    assert (
        decode_image(encoded(scene(), "JPEG", exif=exif({Base.UserComment: fooocus})), TILE).prompt
        == "a duck"
    )
    assert (
        prompt_of(invokeai_metadata='{"negative_prompt": "blurry", "positive_prompt": "a duck"}') == "a duck"
    )
    comment = json.dumps(
        {"uc": "blurry", "v4_prompt": {"caption": {"char_captions": [{"char_caption": "a boy"}]}}}
    )
    assert prompt_of(Software="NovelAI", Description="a duck", Comment=comment) == "a duck\na boy"
    assert prompt_of(Software="An editor", Description="Holiday") is None


def test_comfyui_is_read_from_a_webp():
    block = exif({Base.Make: "workflow:{}", Base.Model: f"prompt:{graph()}"})
    assert decode_image(encoded(scene(), "WEBP", exif=block), TILE).prompt == "a duck"


CONTROL = node("ControlNetApplyAdvanced", positive=["good", 0], negative=["bad", 0], image=["unused", 0])
POND = node("CLIPTextEncode", text="a pond")
GRAPHS = {
    "plain": (graph(), "a duck"),
    "controlnet": (graph("a", a=CONTROL), "a duck"),
    "two controlnets": (
        graph("b", a=CONTROL, b=node("ControlNetApplyAdvanced", positive=["a", 0], negative=["a", 1])),
        "a duck",
    ),
    "zeroed negative": (graph(bad=node("ConditioningZeroOut", conditioning=["good", 0])), "a duck"),
    "zeroed positive": (graph("a", a=node("ConditioningZeroOut", conditioning=["good", 0])), None),
    "combine": (
        graph(
            "a", a=node("ConditioningCombine", conditioning_1=["good", 0], conditioning_2=["b", 0]), b=POND
        ),
        "a duck\na pond",
    ),
    "concat": (
        graph(
            "a", a=node("ConditioningConcat", conditioning_to=["good", 0], conditioning_from=["b", 0]), b=POND
        ),
        "a duck\na pond",
    ),
    "sdxl": (
        graph(good=node("CLIPTextEncodeSDXL", text_g="a duck", text_l="a pond", width=1024)),
        "a duck\na pond",
    ),
    "flux": (
        graph(
            sampler=node("BasicGuider", conditioning=["a", 0]),
            a=node("FluxGuidance", conditioning=["good", 0], guidance=3.5),
            good=node("CLIPTextEncodeFlux", clip_l="a duck", t5xxl="a duck"),
        ),
        "a duck",
    ),
    "dual guider": (
        graph(sampler=node("DualCFGGuider", cond1=["a", 0], cond2=["a", 1], negative=["bad", 0]), a=CONTROL),
        "a duck",
    ),
    "detailer": (graph(sampler=node("FaceDetailer", model=["model", 0], positive=["good", 0])), "a duck"),
    "linked strings": (
        graph(
            good=node("CLIPTextEncode", text=["a", 0]),
            a=node("StringConcatenate", string_a="a duck", string_b=[7, 0], delimiter=", "),
            **{"7": node("PrimitiveStringMultiline", value="a pond")},
        ),
        "a duck\na pond",
    ),
    "styler": (
        graph(
            good=node("CLIPTextEncode", text=["a", 0]),
            a=node("SDXLPromptStyler", text_positive="a duck", text_negative="blurry", log_prompt="No"),
        ),
        "a duck",
    ),
    "loader": (
        graph(
            sampler=node("KSampler (Efficient)", positive=["a", 1], negative=["a", 2]),
            a=node("Efficient Loader", ckpt_name="model", positive=["good", 0], negative=["bad", 0]),
        ),
        "a duck",
    ),
    "not a number": (graph(model={"inputs": {}, "is_changed": [float("nan")]}), "a duck"),
    "cycle": (graph("a", a=node("Loop", conditioning_1=["a", 0], conditioning_2=["good", 0])), "a duck"),
    "dangling link": (graph("missing"), None),
    "half a surrogate pair": (graph(good=node("CLIPTextEncode", text="a duck\ud83e")), "a duck?"),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_comfyui_gives_what_reaches_a_sampler_as_positive(name):
    text, prompt = GRAPHS[name]
    assert prompt_of(prompt=text) == prompt


def test_a_deep_graph_with_exponentially_many_paths_is_read():
    links = [[f"n{number}", 0] for number in range(1, 20_000)] + [["good", 0]]
    chain = {f"n{number}": node("Combine", cond_1=link, cond_2=link) for number, link in enumerate(links)}
    assert prompt_of(prompt=graph("n0", **chain)) == "a duck"


@pytest.mark.parametrize(
    "text", ['{"1": {"inputs"', "[" * 100_000, '{"a":' * 100_000, "9" * 10_000, "null"], ids=len
)
def test_malformed_json_gives_no_prompt(text):
    assert prompt_of(prompt=text, invokeai_metadata=text, Software="NovelAI", Comment=text) is None


def test_damaged_compressed_text_gives_no_prompt():
    text = chunk(b"zTXt", b"parameters\0\0" + zlib.compress(PARAMETERS.encode())[:-9])
    assert decode_image(with_chunks(PNG, text), TILE).prompt is None


names = st.sampled_from(["inputs", "class_type", "positive", "conditioning", "text", "a", "good", "prompt"])
values = st.recursive(
    st.none() | st.integers(0, 2) | names,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=8,
)


@given(values, st.dictionaries(names, values))
def test_no_shape_of_node_raises_or_reaches_the_negative(odd, inputs):
    text = graph("a", a=node("Custom", negative=["bad", 0], **inputs), good=odd)
    assert "blurry" not in (prompt_of(prompt=text) or "")
