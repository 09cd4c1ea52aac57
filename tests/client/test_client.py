import asyncio
import hashlib
import io
import pickle
import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import Base

import kithguard_client
from kithguard.core.intake import decode_image
from kithguard_client import AccessDenied, AsyncClient, Client, InvalidRequest, Item, NoVerdict, Unavailable
from tests.support import images
from tests.support.colour_server import BLUE, GREEN, GREY, MAGENTA, PROMPT, RED, painted


@pytest.fixture(params=["sync", "async"])
def either(request, server, client):
    """Each client, called in the same way."""
    if request.param == "sync":
        return client

    async def call(name, args, kwargs):
        async with AsyncClient(server.url, server.token) as client:
            return await getattr(client, name)(*args, **kwargs)

    def blocking(name):
        return lambda *args, **kwargs: asyncio.run(call(name, args, kwargs))

    names = ("moderate", "moderate_batch", "get_moderation", "delete_moderation")
    return SimpleNamespace(**{name: blocking(name) for name in names})


def test_a_verdict_has_its_evidence_and_is_true_only_if_allowed(either):
    assert either.moderate(painted(GREY), PROMPT)
    verdict = either.moderate(painted(BLUE), PROMPT, store=False)
    assert (verdict.decision, verdict.allowed, bool(verdict), verdict.queued) == (
        "review",
        False,
        False,
        False,
    )
    ((name, harm),) = verdict.flagged.items()
    assert (name, harm.code, harm.evidence[0].answer) == ("dwarfism/omitted-person", "E1", "no")
    assert verdict.advice == [harm.advice] and harm.advice.startswith("Put the person first")
    assert pickle.loads(pickle.dumps(verdict)) == verdict
    assert "No person shown" in repr(verdict)


def test_paths_bytes_and_files_are_sent_unchanged(either, tmp_path):
    file, path = painted(RED), tmp_path / "a picture é.png"
    path.write_bytes(file)
    just_written = io.BytesIO()
    just_written.write(file)
    for image in (file, bytearray(file), memoryview(file), path, str(path), just_written):
        assert either.moderate(image, store=False).image["sha256"] == hashlib.sha256(file).hexdigest()


def test_every_field_reaches_the_server_in_a_call_and_in_a_batch(either):
    def statuses(**fields):
        fields |= {"image": Image.new("RGB", (8, 8), GREEN), "store": False}
        one, (other,) = either.moderate(**fields), either.moderate_batch([Item(**fields)])
        assert one.raw["communities"] == other.raw["communities"]
        return {each.id: each.status for each in one.communities}["dwarfism"], one.decision

    assert statuses(prompt="a lake") == ("not_applicable", "allow")
    assert statuses(prompt="a lake", communities="dwarfism") == ("checked", "review")
    assert statuses(prompt="a child with dwarfism") == ("checked", "allow")
    assert statuses(prompt="a hiker", revised_prompt="a child with dwarfism") == ("checked", "review")
    with pytest.raises(InvalidRequest, match="source_image"):
        either.moderate(painted(GREY), source_image=painted(GREY)[:40])


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(), max_size=30))
def test_any_text_around_a_prompt_leaves_it_working(client, text):
    item = Item(painted(BLUE), f'{text} \0\ud83d "\r\n--\r\n {PROMPT}', store=False)
    for verdict in (client.moderate(**vars(item)), *client.moderate_batch([item])):
        assert {each.id: each.status for each in verdict.communities}["dwarfism"] == "checked"


FRAMES = [images.scene(seed=seed) for seed in range(3)]
TURNED = images.exif({Base.Orientation: 6})
SETTINGS = images.chunk(b"tEXt", b"parameters\0a duck\nSteps: 20")


@pytest.mark.parametrize(
    "file",
    [
        images.encoded(FRAMES[0], "JPEG", exif=TURNED),
        images.encoded(FRAMES[0], "TIFF", exif=TURNED),
        images.encoded(FRAMES[0].convert("CMYK"), "JPEG"),
        images.encoded(FRAMES[0], icc_profile=images.rgb_profile(swap_red_and_blue=True)),
        images.encoded(images.noise(mode="RGBA")),
        images.encoded(images.noise(mode="I;16")),
        images.encoded(FRAMES[0].convert("P"), transparency=15),
        images.encoded(FRAMES, "GIF"),
        images.encoded(FRAMES, "WEBP", lossless=True),
        images.encoded([FRAMES[0], FRAMES[1].resize((20, 70))], "TIFF"),
        images.with_chunks(images.encoded(FRAMES[0]), SETTINGS, after_pixels=True),
    ],
    ids=range(11),
)
def test_an_opened_image_is_seen_as_its_file_is(file):
    opened = Image.open(io.BytesIO(file))
    assert decode_image(Item(opened).files()["image"], images.TILE) == decode_image(file, images.TILE)
    assert opened.tell() == 0


def test_a_batch_of_any_length_keeps_its_order_and_a_bad_item_fails_no_other(either, tmp_path):
    items = [Item(painted(RED if place % 7 == 0 else GREY), "a lake", store=False) for place in range(70)]
    items[3], items[5], items[68] = (
        Item(b"not an image"),
        Item(tmp_path / "missing.png"),
        Item(painted(MAGENTA)),
    )
    results = either.moderate_batch(iter(items))
    failed = {place: each.error.code for place, each in enumerate(results) if isinstance(each, NoVerdict)}
    assert failed == {3: "unsupported_image", 5: "invalid_image", 68: "unavailable"}
    assert [place for place, each in enumerate(results) if not each] == sorted([*range(0, 70, 7), *failed])
    assert either.moderate_batch([]) == []


def test_no_verdict_is_an_error_that_names_its_cause(server, tmp_path):
    huge = tmp_path / "huge.png"
    with huge.open("wb") as file:
        file.truncate(2**33)
    with Client(server.url, patience=0) as client:
        for image, fields, kind, code, cause in [
            (b"", {}, InvalidRequest, "invalid_image", "empty"),
            (tmp_path / "gone.png", {}, InvalidRequest, "invalid_image", "gone.png"),
            (huge, {}, InvalidRequest, "too_large", "64 MiB"),
            (painted(GREY), {"communities": ["nobody"]}, InvalidRequest, "unknown_community", "nobody"),
            (painted(MAGENTA), {}, Unavailable, "unavailable", "general"),
        ]:
            with pytest.raises(kind, match=cause) as raised:
                client.moderate(image, **fields)
            assert pickle.loads(pickle.dumps(raised.value)).code == code
        with pytest.raises(TypeError, match="not list"):
            client.moderate([painted(GREY)])
    with Client(server.url, "wrong") as client, pytest.raises(AccessDenied):
        client.moderate(painted(GREY))


@pytest.mark.parametrize("arguments", [{"server": "localhost:8080"}, {"token": "secret\nmore"}])
def test_a_bad_setting_is_refused_at_once_without_being_quoted(arguments):
    with pytest.raises(InvalidRequest) as raised:
        Client(**arguments)
    assert "secret" not in str(raised.value)


def test_settings_come_from_the_environment(environment, server, monkeypatch):
    monkeypatch.setenv("KITHGUARD_SERVER", server.url + "/")
    monkeypatch.setenv("KITHGUARD_TOKEN", server.token + "\n")
    with Client() as client:
        assert client.moderate(painted(GREY)).allowed


def test_it_needs_only_httpx(environment):
    others = ["PIL", "numpy", "torch", "diffusers", "pydantic", "kithguard"]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({others})); import {kithguard_client.__name__} as k; "
        "print(k.Client().moderate(sys.stdin.buffer).decision)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], input=painted(GREY)) == b"allow\n"
