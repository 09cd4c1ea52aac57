import base64
from unittest.mock import AsyncMock

import httpx
import openai
import pytest
from openai.types.moderation import Categories

from kithguard.core.errors import RateLimited
from kithguard.core.verdict import Verdict
from kithguard.gateway.gate import Gate
from kithguard.gateway.openai_api import routes
from kithguard.gateway.openai_shapes import response_for
from kithguard.transport.http import create_app
from tests.support.colour_server import BLUE, GREEN, GREY, MAGENTA, PROMPT, RED, painted
from tests.support.images import encoded, scene
from tests.support.moderators import ScriptedEngine, moderator_on

STANDARD = {field.alias or name for name, field in Categories.model_fields.items()}
TABLES = ("categories", "category_scores", "category_applied_input_types")


def image(file):
    url = file if isinstance(file, str) else f"data:image/png;base64,{base64.b64encode(file).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def text(words):
    return {"type": "text", "text": words}


@pytest.fixture
def sdk(server):
    options = {"api_key": server.token, "max_retries": 0, "_strict_response_validation": True}
    with openai.OpenAI(base_url=f"{server.url}/openai/v1", **options) as sdk:
        yield sdk


@pytest.fixture
def moderate(sdk):
    def moderate(*parts, **extra):
        model, extra = "omni-moderation-latest", {"store": False, **extra}
        (result,) = sdk.moderations.create(model=model, input=parts, extra_body=extra).results
        return result.model_dump(by_alias=True)

    return moderate


def row(result, category):
    return tuple(result[table][category] for table in TABLES)


def test_the_sdk_finds_all_its_categories_and_only_checked_ones_have_an_input_type(moderate):
    result = moderate(image(painted(RED)), text("a lake"))
    assert len(STANDARD) == 13 and all(result[table].keys() > STANDARD for table in TABLES)
    checked = {name for name in STANDARD if result["category_applied_input_types"][name]}
    assert checked == {"sexual", "violence", "violence/graphic"}
    assert result["flagged"] and row(result, "violence") == (True, pytest.approx(0.982, abs=1e-3), ["image"])
    assert row(result, "sexual")[0] is False and row(result, "self-harm") == (False, 0, [])
    assert not any(name.startswith("dwarfism/") for name in result["categories"])


def test_text_parts_are_the_prompt_and_a_skipped_harm_does_not_read_as_clear(moderate):
    result = moderate(text("a woman"), image(painted(BLUE)), text("who has dwarfism"))
    assert result["flagged"] and row(result, "dwarfism/omitted-person")[::2] == (True, ["image"])
    assert row(result, "dwarfism/infantilized") == (None, 0, [])
    assert not moderate(image(painted(BLUE)), text("a lake"))["flagged"]
    assert moderate(image(painted(BLUE)), text("a lake"), communities=["dwarfism"])["flagged"]


def test_every_image_counts_in_the_first_result(moderate):
    result = moderate(text(PROMPT), *(image(painted(colour)) for colour in (GREY, BLUE, GREEN)))
    assert [verdict["decision"] for verdict in result["verdicts"]] == ["allow", "review", "review"]
    assert result["flagged"] and result["categories"]["dwarfism/infantilized"]
    # It was skipped on the image with no person.
    assert row(result, "dwarfism/entertainer-role") == (None, 0, [])


def test_a_review_with_no_flagged_harm_is_still_flagged(moderate):
    result = moderate(image(encoded([scene((8, 8), seed) for seed in range(17)], "GIF")))
    assert result["flagged"] and not any(result["categories"].values())


def test_a_shadow_decides_nothing_and_a_community_cannot_take_a_standard_name(client):
    verdict = Verdict(**client.moderate(painted(RED), PROMPT, store=False).raw)
    dwarfism, general = (each for each in verdict.communities if each.harms)
    general.shadow, dwarfism.id, dwarfism.harms[0].id = True, "hate", "threatening"
    applied = response_for([verdict]).results[0].category_applied_input_types
    assert applied["violence"] == applied["hate/threatening"] == [] and "general/violence" not in applied
    assert applied["kithguard/hate/threatening"] == ["image"]


@pytest.mark.parametrize(
    ("parts", "status", "code", "cause"),
    [
        ("a secret", 400, "invalid_request", "judges images"),
        (["a secret", "another"], 400, "invalid_request", "judges images"),
        ([text("a secret")], 400, "invalid_request", "judges images"),
        ([], 400, "invalid_request", "judges images"),
        ([{"type": "a secret"}], 400, "invalid_request", 'input.0: The type should be "text"'),
        ([{"type": "image_url", "image_url": "a secret"}], 400, "invalid_request", "input.0.image_url"),
        ([image("https://images.invalid/a secret.png")], 400, "invalid_request", "--image-host"),
        ([image(painted(GREY)), image(painted(GREY)[:50])], 400, "invalid_image", "input.1: "),
        ([image(painted(GREY))] * 65, 413, "too_large", "64"),
        ([image(painted(GREY)), text("a secret" * 8001)], 413, "too_large", "64,000"),
        ([image(b"a secret, and no image")], 415, "unsupported_image", "PNG"),
        ([image(painted(GREY)), image(painted(MAGENTA))], 503, "unavailable", "general"),
    ],
    ids=range(12),
)
def test_errors_take_their_shape_and_quote_nothing(sdk, parts, status, code, cause):
    with pytest.raises(openai.APIStatusError, match=cause) as raised:
        sdk.moderations.create(input=parts)
    assert (raised.value.status_code, raised.value.code) == (status, code)
    assert raised.value.body.keys() == {"message", "type", "param", "code"}
    assert "secret" not in raised.value.message


def test_a_wrong_key_path_method_or_body_takes_their_shape_too(sdk, server):
    with pytest.raises(openai.AuthenticationError) as raised:
        sdk.with_options(api_key="sk-for-another-service").moderations.create(input="a lake")
    assert raised.value.type == "authentication_error" and raised.value.response.headers["www-authenticate"]
    with pytest.raises(openai.NotFoundError, match="End base_url with /openai/v1"):
        sdk.with_options(base_url=f"{server.url}/openai").moderations.create(input="a lake")
    replies = [
        server.http.request(method, "/openai/v1/moderations", content="{") for method in ("GET", "POST")
    ]
    assert [(each.status_code, each.json()["error"]["code"]) for each in replies] == [
        (405, "invalid_request"),
        (400, "invalid_request"),
    ]


@pytest.mark.parametrize(
    ("fault", "status", "kind", "retry_after"),
    [
        (RateLimited("Wait.", retry_after=7), 429, "rate_limit_error", "7"),
        (KeyError("secret"), 500, "server_error", None),
    ],
)
async def test_a_rate_limit_and_a_crash_take_their_shape(fault, status, kind, retry_after):
    async with moderator_on(ScriptedEngine()) as moderator:
        moderator.moderate = AsyncMock(side_effect=fault)
        app = create_app()
        app.include_router(routes(moderator, Gate(moderator.catalog, open_to_loopback=True)))
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as http:
            reply = await http.post("/openai/v1/moderations", json={"input": [image(painted(GREY))]})
    assert (reply.status_code, reply.json()["error"]["type"]) == (status, kind)
    assert reply.headers.get("retry-after") == retry_after and "secret" not in reply.text
