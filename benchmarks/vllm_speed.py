"""Images a second through the vLLM engine, beside the paper's one-prompt method on the same server.

Run: python -m benchmarks.vllm_speed [--url URL] [--model NAME] [--concurrency N ...]

Every method gets the same questions, tile, image coding and number of callers, and images never seen before.
Decoding is the same for all, so it is done beforehand. A small model often stops long before it has answered
every question, which is quick but useless, so the one prompt is also timed with vLLM holding it to the JSON.
"""

import argparse
import asyncio
import contextlib
import os
import secrets
import time
from functools import partial
from statistics import mean

import httpx

from benchmarks.images import encoded, fresh_image
from benchmarks.paper_vqa import MAX_NEW_TOKENS, QUESTIONS, one_prompt, parse_answers
from kithguard.core.intake import decode_image
from kithguard.core.settings import ModelSettings
from kithguard.engines.base import Look
from kithguard.engines.vllm import VllmEngine
from kithguard.engines.vllm.protocol import conversations
from tests.support.vllm_server import real_vllm

OURS = "Kithguard"


def fresh_frames(count, tile):
    """Seeded at random, so that a server that is kept running has none of them cached."""
    for _ in range(count):
        yield decode_image(encoded(fresh_image(secrets.randbits(31)), "BMP"), tile).frames[0]


async def run_callers(method, frames, concurrency):
    callers = asyncio.Semaphore(concurrency)

    async def call(frame):
        async with callers:
            return await method(frame)

    return await asyncio.gather(*map(call, frames))


def methods(engine, client, model):
    """Each takes a frame, and gives how many questions it answered and how many tokens it generated."""

    async def ours(frame):
        (answers,) = await engine.ask([Look(frame, QUESTIONS)])
        return len(answers), len(answers)

    async def papers(frame, **options):
        (messages,) = conversations(frame, [one_prompt(QUESTIONS)])
        request = {"model": model, "messages": messages, "max_tokens": MAX_NEW_TOKENS, "temperature": 0}
        reply = (await client.post("/v1/chat/completions", json=request | options)).raise_for_status().json()
        answers = parse_answers(reply["choices"][0]["message"]["content"], QUESTIONS)
        return len(answers), reply["usage"]["completion_tokens"]

    numbers = [str(number) for number in range(1, len(QUESTIONS) + 1)]
    schema = {
        "type": "object",
        "properties": {number: {"enum": ["yes", "no"]} for number in numbers},
        "required": numbers,
        "additionalProperties": False,
    }
    whole = {"type": "json_schema", "json_schema": {"name": "answers", "schema": schema}}
    return {
        OURS: ours,
        "One prompt": papers,
        "One prompt, held to a JSON schema": partial(papers, response_format=whole),
    }


async def compare(engine, client, arguments):
    info = await engine.info()
    compared = methods(engine, client, info.name)
    for method in compared.values():
        await method(*fresh_frames(1, info.tile))

    version = (await client.get("/version")).json()["version"]
    print(f"{info.name} on vLLM {version}, {info.tile.side}-pixel tile, {len(QUESTIONS)} questions.\n")
    print(
        "| Callers | Method | Images | Images/s | Questions answered | Tokens generated | Kithguard's lead |"
    )
    print("|--:|---|--:|--:|--:|--:|--:|")
    for concurrency in arguments.concurrency:
        count = max(arguments.images, concurrency)
        seconds = {}
        for name, method in compared.items():
            frames = list(fresh_frames(count, info.tile))
            start = time.perf_counter()
            results = await run_callers(method, frames, concurrency)
            seconds[name] = time.perf_counter() - start
            answered, tokens = map(mean, zip(*results, strict=True))
            print(
                f"| {concurrency} | {name} | {count} | {count / seconds[name]:.3f} "
                f"| {answered:.1f} | {tokens:.0f} | {seconds[name] / seconds[OURS]:.2f}× |",
                flush=True,
            )
    # On a CPU, other work slows generation most, which would flatter Kithguard.
    print(
        f"\nLoad average {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores; well above that, run it again."
    )


async def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--url", help="a running server; otherwise one is started")
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-500M-Instruct", help="the model to start")
    parser.add_argument("--resolution", type=int)
    parser.add_argument("--concurrency", type=int, nargs="+", default=[1, 4])
    parser.add_argument("--images", type=int, default=4, help="the fewest for each row")
    arguments = parser.parse_args()

    key = os.environ.get("KITHGUARD_ENGINE_KEY")
    to_start = ModelSettings(model=arguments.model, resolution=arguments.resolution)
    with contextlib.nullcontext(arguments.url) if arguments.url else real_vllm(to_start) as url:
        engine = VllmEngine(ModelSettings(engine_url=[url], engine_key=key, resolution=arguments.resolution))
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        client = httpx.AsyncClient(base_url=url, headers=headers, timeout=600, trust_env=False)
        async with contextlib.aclosing(client):
            try:
                await compare(engine, client, arguments)
            finally:
                await engine.close()


if __name__ == "__main__":
    asyncio.run(main())
