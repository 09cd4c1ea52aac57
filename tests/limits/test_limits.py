import base64
import io

import grpc
import orjson
import pytest
from PIL import Image

from kithguard.core.limits import MIB
from kithguard.v1.moderation_pb2 import ModerateRequest
from kithguard.v1.moderation_pb2_grpc import ModerationStub
from kithguard_client import Client, InvalidRequest
from tests.support.colour_server import ADMIN, BLUE, GREY, PROMPT, painted
from tests.support.images import encoded, raw_gif, raw_png, scene
from tests.support.processes import PATIENCE

# The numbers are written out, so that changing one in the product fails here.
IMAGE_BYTES = 64 * MIB


def padded(size, colour=GREY):
    return painted(colour).ljust(size, b"\0")


def text_of(file):
    return base64.b64encode(file).decode()


def post(server, path, body):
    # As a file, which httpx sends in pieces. It takes quadratic time over one large piece.
    content = io.BytesIO(orjson.dumps(body))
    return server.http.post(path, content=content, headers={"content-type": "application/json"})


def outcome_of(answer):
    """The decision, or the error's code and cause."""
    error = answer.get("error", answer)
    return answer.get("decision") or f"{error['code']}: {error.get('detail') or error['message']}"


def by_upload(server, image, prompt):
    return outcome_of(
        server.http.post("/v1/moderate", files={"image": io.BytesIO(image)}, data={"prompt": prompt}).json()
    )


def by_json(server, image, prompt):
    return outcome_of(post(server, "/v1/moderate", {"image": text_of(image), "prompt": prompt}).json())


def by_batch(server, image, prompt):
    items = [{"image": text_of(image), "prompt": prompt}]
    return outcome_of(post(server, "/v1/moderate/batch", {"items": items}).json()["results"][0])


def by_openai(server, image, prompt):
    parts = [{"type": "image_url", "image_url": {"url": text_of(image)}}, {"type": "text", "text": prompt}]
    answer = post(server, "/openai/v1/moderations", {"input": parts}).json()
    return outcome_of(answer["results"][0]["verdicts"][0] if "results" in answer else answer)


def by_grpc(server, image, prompt):
    with server.channel() as channel:
        try:
            return (
                ModerationStub(channel)
                .Moderate(ModerateRequest(image=image, prompt=prompt), PATIENCE)
                .decision
            )
        except grpc.RpcError as error:
            return f"{dict(error.trailing_metadata()).get('kithguard-code')}: {error.details()}"


def refused(outcome, cause):
    return outcome.startswith("too_large: ") and cause in outcome


@pytest.mark.parametrize("send", [by_upload, by_json, by_openai, by_grpc])
def test_an_image_may_have_64_mib(server, send):
    assert send(server, padded(IMAGE_BYTES, BLUE), PROMPT) == "review"
    assert refused(send(server, padded(IMAGE_BYTES + 1), PROMPT), "64 MiB")


def test_an_image_and_its_original_may_each_have_64_mib(server):
    file = padded(IMAGE_BYTES)
    with Client(server.url, "") as client:
        assert client.moderate(file, source_image=file)
        with pytest.raises(InvalidRequest, match="64 MiB"):
            client.moderate(file, source_image=file + b"\0")
    reply = server.http.post(
        "/v1/moderate", files={"image": painted(GREY), "source_image": io.BytesIO(file + b"\0")}
    )
    assert refused(outcome_of(reply.json()), "source_image")


@pytest.mark.parametrize("send", [by_upload, by_json, by_batch, by_openai, by_grpc])
def test_a_prompt_may_have_64_000_characters_and_is_read_to_its_end(server, send):
    prompt = ("a lake 🏞 湖 " * 6000)[: 64_000 - len(PROMPT) - 1] + " " + PROMPT
    assert len(prompt) == 64_000 and send(server, painted(BLUE), prompt) == "review"
    assert refused(send(server, painted(BLUE), prompt + "!"), "64,000")


def test_a_frame_may_have_100_megapixels_even_when_several_come_together(server):
    file = raw_png((10_000, 10_000), [b"\x78" * 30_000] * 10_000)
    items = [{"image": text_of(file + bytes(extra)), "prompt": "a wall"} for extra in range(3)]
    results = post(server, "/v1/moderate/batch", {"items": items}).json()["results"]
    assert [outcome_of(result) for result in results] == ["allow"] * 3
    assert refused(by_upload(server, raw_png((10_000, 10_001), []), "a wall"), "100 megapixels")


def test_an_animation_may_have_400_megapixels(server):
    def animation(frames):
        return raw_gif((2000, 2000), [(left, 0, 1, 0) for left in range(frames)])

    assert by_upload(server, animation(100), "a line") in ("allow", "review")
    assert refused(by_upload(server, animation(101), "a line"), "400 megapixels")


def test_an_animation_may_have_1_000_frames(server):
    frames = [Image.new("L", (8, 8), 100 + number % 2) for number in range(1001)]
    assert by_upload(server, encoded(frames[:1000], "GIF"), "a wall") == "allow"
    assert refused(by_upload(server, encoded(frames, "GIF"), "a wall"), "1,000 frames")


def test_16_distinct_frames_are_checked_and_more_go_to_review(server):
    frames = [scene(seed=seed) for seed in range(17)]
    assert by_upload(server, encoded(frames[:16], "GIF"), "a blur") == "allow"
    assert by_upload(server, encoded(frames, "GIF"), "a blur") == "review"


def test_a_batch_may_have_64_items(server):
    item = {"image": text_of(painted(GREY))}
    assert len(post(server, "/v1/moderate/batch", {"items": [item] * 64}).json()["results"]) == 64
    assert refused(outcome_of(post(server, "/v1/moderate/batch", {"items": [item] * 65}).json()), "64")


def test_a_batch_may_have_256_mib(server):
    items = [{"image": text_of(padded(IMAGE_BYTES))}] * 4
    results = post(server, "/v1/moderate/batch", {"items": items}).json()["results"]
    assert [outcome_of(result) for result in results] == ["allow"] * 4
    # The limit is judged from the length of the base64, with room for a data URL's heading.
    over = post(server, "/v1/moderate/batch", {"items": [*items, {"image": text_of(padded(1000))}]})
    assert over.status_code == 413 and refused(outcome_of(over.json()), "256 MiB")


def guideline(id_, questions):
    harms = [
        {"id": f"harm-{n}", "title": "A harm", "questions": [{"ask": f"Are there {n} hats?", "safe": "no"}]}
        for n in range(questions - 1)
    ]
    harms[0]["questions"].append({"ask": "Is there a cap?", "safe": "no"})
    return orjson.dumps({"id": id_, "title": id_, "applies": {"prompt_mentions": [id_]}, "harms": harms})


@pytest.mark.parametrize(
    ("id_", "under", "over", "cause"),
    [
        ("potters", lambda file: file(2).ljust(MIB), lambda file: file(2).ljust(MIB + 1), "1 MiB"),
        ("weavers", lambda file: file(128), lambda file: file(129), "128"),
    ],
    ids=["bytes", "questions"],
)
def test_a_guideline_may_have_1_mib_and_128_questions(server, id_, under, over, cause):
    def draft(made):
        return server.http.post(versions, content=made(lambda count: guideline(id_, count)), headers=ADMIN)

    versions = f"/v1/communities/{id_}/versions"
    assert refused(outcome_of(draft(over).json()), cause)
    version = draft(under).raise_for_status().json()["version"]
    server.http.post(f"{versions}/{version}/publish", headers=ADMIN).raise_for_status()
    with Client(server.url, "") as client:
        verdict = client.moderate(painted(GREY), f"two {id_}")
    assert verdict.allowed and [each.status for each in verdict.communities if each.id == id_] == ["checked"]
