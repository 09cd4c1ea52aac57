"""Records the replies that the default suite replays: `python -m tests_vllm.record`."""

import asyncio
import contextlib
import json
import tempfile
from pathlib import Path

import httpx

from kithguard.core.settings import ModelSettings
from kithguard.engines.local import LocalEngine
from kithguard.engines.vllm import VllmEngine
from kithguard.engines.vllm.protocol import AnswerTokens, batch_request
from kithguard.engines.vllm.replica import Timing
from tests.support.vllm_inputs import (
    QUESTIONS,
    disc_frame,
    lora_weights,
    run_session,
    session_looks,
    write_adapter,
)
from tests.support.vllm_server import real_vllm
from tests.support.vllm_tape import BATCH, LOAD, MODEL, TAPE, UNLOAD, JsonServer, portable

SETTINGS = ModelSettings(model=MODEL, device="cpu", dtype="float32")


class Recorder(JsonServer):
    """Stands between the engine and the real server."""

    def __init__(self, client):
        super().__init__()
        self.exchanges = []
        self._client = client

    def reply(self, path, request, headers):
        reply = send(self._client, path, request)
        self.exchanges.append({"path": path, "request": portable(request), **reply})
        return reply["status"], reply["body"]


def send(client, path, request):
    response = client.get(path) if request is None else client.post(path, json=request)
    body = response.text
    with contextlib.suppress(ValueError):
        body = response.json()
    return {"status": response.status_code, "body": portable(body)}


async def record_session(client, looks):
    with Recorder(client) as recorder:
        engine = VllmEngine(ModelSettings(engine_url=[recorder.url]), timing=Timing(check_every=3600))
        await run_session(engine, recorder.url, looks)
        await engine.close()
    return recorder.exchanges


def record_errors(client, folder):
    tokens = AnswerTokens((1,), (2,))

    def ask(questions=QUESTIONS, frame=None, model=MODEL):
        return batch_request(model, frame or disc_frame(), questions, tokens)

    unsent = ask(frame=disc_frame((1, 2, 3)))
    del unsent["messages"][0]
    good = {"lora_name": "twice", "lora_path": str(write_adapter(folder / "good"))}
    too_wide = write_adapter(folder / "wide", lora_weights(rank=64), r=64)
    send(client, LOAD, good)
    provocations = {
        "unknown_model": (BATCH, ask(model="absent")),
        "image_not_cached": (BATCH, unsent),
        "too_long": (BATCH, ask(["Is it? " * 3000])),
        "no_logprobs": (BATCH, ask(QUESTIONS[:1]) | {"logprob_token_ids": None}),
        "no_such_route": ("/v1/absent", {}),
        "already_loaded": (LOAD, good),
        "folder_missing": (LOAD, {"lora_name": "missing", "lora_path": str(folder / "missing")}),
        "rank_too_high": (LOAD, {"lora_name": "wide", "lora_path": str(too_wide)}),
        "not_loaded": (UNLOAD, {"lora_name": "absent"}),
        "queue_full": (BATCH, ask(QUESTIONS[:1] * 300)),
    }
    errors = {name: send(client, path, request) for name, (path, request) in provocations.items()}
    send(client, UNLOAD, {"lora_name": "twice"})
    # A call that fails after its image was taken in leaves vLLM believing that it has the image.
    half_taken = disc_frame((4, 5, 6))
    send(client, BATCH, ask([QUESTIONS[0], "Is it? " * 3000], half_taken))
    errors["image_lost"] = send(client, BATCH, ask(QUESTIONS[:1], half_taken))
    return errors


async def main():
    with (
        real_vllm(SETTINGS) as url,
        httpx.Client(base_url=url, timeout=300, trust_env=False) as client,
        tempfile.TemporaryDirectory() as folder,
    ):
        looks = session_looks(Path(folder, "adapter"))
        recording = {
            "vllm": client.get("/version").json()["version"],
            "session": await record_session(client, looks),
            "errors": record_errors(client, Path(folder)),
            "in_process": await LocalEngine(SETTINGS).ask(looks),
        }
    TAPE.write_text(json.dumps(recording, separators=(",", ":")).replace('{"path"', '\n{"path"') + "\n")


if __name__ == "__main__":
    asyncio.run(main())
