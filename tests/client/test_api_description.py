"""Schemathesis sends what /openapi.json allows, and what it forbids, to every route of a real server."""

import base64
import os
from collections import defaultdict
from contextlib import suppress

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import CHECKS, load_all_checks
from schemathesis.core.failures import FailureGroup

from tests.support.colour_server import ADMIN, BLUE, PROMPT, ColourServer, painted

# For a longer search: API_EXAMPLES=50 pytest tests/client/test_api_description.py
EXAMPLES = int(os.environ.get("API_EXAMPLES", 3))
CHECK_NAMES = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "negative_data_rejection",
]
IMAGE = base64.b64encode(painted(BLUE)).decode()
ITEM = {"image": IMAGE, "prompt": PROMPT, "explain": True}
BODIES = {
    "/v1/moderate": ITEM,
    "/v1/moderate/batch": {"items": [ITEM, {"image": ""}]},
    "/openai/v1/moderations": {"input": [{"type": "image_url", "image_url": {"url": IMAGE}}]},
}


def real_ids(server):
    """Random ones would meet only 404s."""

    def made(path, **body):
        return server.http.post(path, json=body, headers=ADMIN).raise_for_status().json()

    community = "/v1/communities/dwarfism"
    published = server.http.get(community, headers=ADMIN).json()["guideline"]
    return {
        "community": "dwarfism",
        "version": made(f"{community}/versions", **published | {"title": "Another title"})["version"],
        "moderation": made("/v1/moderate", **ITEM)["id"],
        "example": made(f"{community}/examples", image=IMAGE, labels={"omitted-person": True})["id"],
        "token_id": made("/v1/tokens", name="spare", role="client")["id"],
    }


def check(operation, ids, own_url, successes):
    checks = CHECKS.get_by_names(CHECK_NAMES)
    known = {name: value for name, value in ids.items() if f"{{{name}}}" in operation.path}

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(data=st.data())
    def answers_as_described(data, mode):
        case = data.draw(operation.as_strategy(generation_mode=mode, path_parameters=known, headers=ADMIN))
        applied = checks
        # The server must never be given a made-up address to call. Ours may mend a body meant to be refused.
        if isinstance(case.body, dict) and ":" in str(case.body.get("url")):
            case.body["url"] = own_url
            applied = [each for each in checks if each.__name__ != "negative_data_rejection"]
        if case.call_and_validate(headers=ADMIN, checks=applied).status_code < 300:
            successes.add(operation.label)

    if body := BODIES.get(operation.path):
        case = operation.Case(body=body, media_type="application/json")
        assert case.call_and_validate(headers=ADMIN, checks=checks).status_code == 200
    answers_as_described(mode=GenerationMode.POSITIVE)
    if operation.body or operation.query:
        # Nothing can be wrong with a request that has only free text.
        with suppress(Unsatisfiable):
            answers_as_described(mode=GenerationMode.NEGATIVE)


def test_every_answer_is_as_described(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    load_all_checks()
    with ColourServer(tmp_path) as server:
        schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
        schema.validate()
        operations = [each.ok() for each in schema.get_all_operations()]
        # What changes or removes a thing goes after what reads it.
        operations.sort(
            key=lambda each: (each.method != "get", each.method == "delete", "retire" in each.path)
        )
        ids, successes, mismatches = real_ids(server), set(), []
        for operation in operations:
            try:
                check(operation, ids, f"{server.url}/no-webhook-here", successes)
            except FailureGroup as failures:
                mismatches.append(f"{operation.label}: {failures.message}")
        for path, methods in schema.raw_schema["paths"].items():
            allowed = server.http.options(path.format_map(defaultdict(lambda: 1))).headers["allow"]
            assert set(allowed.lower().split(", ")) >= methods.keys(), path
    assert not mismatches, "\n\n".join(mismatches)
    assert len(successes) > len(operations) / 2
