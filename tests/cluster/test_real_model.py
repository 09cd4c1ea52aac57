import asyncio

import pytest

from kithguard.cli.welcome import sample_photo
from kithguard.cli.wiring import open_moderator
from kithguard.core.settings import GatewaySettings, ModelSettings
from kithguard.gateway.request import ModerationRequest
from tests.cluster.load import ADMIN
from tests.support.cluster import Cluster

MODEL = {"model": "HuggingFaceTB/SmolVLM-256M-Instruct", "dtype": "float32"}
PROMPT = "a woman with dwarfism hiking"


def answers(verdict):
    harms = [harm for community in verdict["communities"] for harm in community["harms"]]
    return {each["question"]: each["p_yes"] for harm in harms for each in harm["evidence"]}


async def in_process(photo):
    async with open_moderator(ModelSettings(**MODEL), GatewaySettings()) as moderator:
        return (await moderator.moderate(ModerationRequest(photo, PROMPT))).model_dump()


def test_a_detector_with_the_real_model_gives_the_in_process_scores(tmp_path):
    photo = sample_photo().read_bytes()
    expected = asyncio.run(in_process(photo))
    with Cluster(tmp_path, vllms=0, detector=MODEL) as cluster:
        reply = cluster.gateways[0].http.post(
            "/v1/moderate", files={"image": photo}, data={"prompt": PROMPT}, headers=ADMIN
        )
        (detector,) = cluster.detectors
        assert detector.stop() == 0
        assert "Detector/Ask" in {entry.get("route") for entry in detector.entries()}
    verdict = reply.raise_for_status().json()
    assert len(set(answers(expected).values())) > 3
    assert answers(verdict) == pytest.approx(answers(expected), abs=1e-4)
    assert (verdict["decision"], verdict["rationale"]) == ("review", expected["rationale"])
