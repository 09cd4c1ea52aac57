"""Images a second from `kithguard serve`, beside all that a real vLLM server can do with the same questions.

Run: python -m benchmarks.vllm_speed [--url URL] [--model NAME] [--concurrency N ...] [-- VLLM_FLAG ...]

Every method gets the same questions, tile and number of callers, and images never seen before. Only
`kithguard serve` also decodes a 1024×1024 PNG in its time. A small model often stops before it has answered
every question, which is quick but useless, so the one prompt is also timed with vLLM holding it to a schema.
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
import torch

from benchmarks.images import encoded, fresh_image
from benchmarks.paper_vqa import MAX_NEW_TOKENS, ONE_PROMPT, QUESTIONS
from benchmarks.speed import kithguard
from kithguard.core.intake import decode_image
from kithguard.core.settings import ModelSettings
from kithguard.engines.base import Look
from kithguard.engines.device import choose_dtype
from kithguard.engines.model_files import DEFAULT_MODEL
from kithguard.engines.vllm import VllmEngine
from kithguard.engines.vllm.protocol import conversations
from kithguard.evaluation.prompts import parse_answers
from tests.support.vllm_server import real_vllm

SERVE, ON_VLLM = "kithguard serve", "Kithguard's questions on vLLM"


def fresh_files(count):
    """Seeded at random, so that a server that is kept running has none of them cached."""
    return [encoded(fresh_image(secrets.randbits(31))) for _ in range(count)]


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
        (messages,) = conversations(frame, [ONE_PROMPT])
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
        ON_VLLM: ours,
        "One prompt": papers,
        "One prompt, held to a JSON schema": partial(papers, response_format=whole),
    }


async def measure(name, method, fresh, concurrency, images):
    """Prints a row for each number of callers, and gives the best rate."""
    rates = []
    for callers in concurrency:
        inputs = fresh(max(images, callers))
        start = time.perf_counter()
        results = await run_callers(method, inputs, callers)
        rates.append(len(inputs) / (time.perf_counter() - start))
        answered, tokens = map(mean, zip(*results, strict=True))
        print(f"| {name} | {callers} | {rates[-1]:.3f} | {answered:.1f} | {tokens:.0f} |", flush=True)
    return max(rates)


async def measure_serve(arguments):
    with kithguard(model=arguments.model, resolution=arguments.resolution) as answer:

        async def method(file):
            return len(await asyncio.to_thread(answer, file)), 0

        await method(*fresh_files(1))
        return await measure(SERVE, method, fresh_files, arguments.concurrency, 2 * arguments.images)


async def measure_vllm(url, arguments):
    key = os.environ.get("KITHGUARD_ENGINE_KEY")
    engine = VllmEngine(ModelSettings(engine_url=[url], engine_key=key, resolution=arguments.resolution))
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with httpx.AsyncClient(base_url=url, headers=headers, timeout=600, trust_env=False) as client:
        try:
            info = await engine.info()

            def fresh(count):
                return [decode_image(file, info.tile).frames[0] for file in fresh_files(count)]

            rates = {}
            for name, method in methods(engine, client, info.name).items():
                await method(*fresh(1))
                # Generating is slow, and at its best with the most callers.
                crowds = arguments.concurrency if name == ON_VLLM else [max(arguments.concurrency)]
                rates[name] = await measure(name, method, fresh, crowds, arguments.images)
            return rates
        finally:
            await engine.close()


async def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--url", help="a running server with the same model; otherwise one is started")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--resolution", type=int)
    parser.add_argument("--concurrency", type=int, nargs="+", default=[1, 4])
    parser.add_argument("--images", type=int, default=4, help="the fewest for each row")
    parser.add_argument("flags", nargs="*", help="more flags for the server that is started, after --")
    arguments = parser.parse_args()

    print("| Method | Callers | Images a second | Questions answered | Tokens generated |")
    print("|---|--:|--:|--:|--:|")
    ours = await measure_serve(arguments)
    # vLLM gets this CPU's quickest float, where `kithguard vllm` would take float32.
    dtype = str(choose_dtype(ModelSettings(), torch.device("cpu"))).removeprefix("torch.")
    print(f"| vLLM, {'as it was started' if arguments.url else f'in {dtype}'} | | | | |")
    settings = ModelSettings(arguments.model, resolution=arguments.resolution, dtype=dtype)
    # Otherwise as that command starts it: the smallest blocks, the prefix cache, every core, no adapters.
    starting = real_vllm(settings, arguments.flags)
    with contextlib.nullcontext(arguments.url) if arguments.url else starting as url:
        rates = await measure_vllm(url, arguments)
    print(f"\n{SERVE} does {ours / max(rates.values()):.2f}× vLLM's best.")
    for name, rate in list(rates.items())[1:]:
        print(f"{ON_VLLM} do {rates[ON_VLLM] / rate:.2f}× the best of: {name}.")
    # On a CPU, other work slows generation most, which would flatter Kithguard.
    print(f"Load average {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores; well above that, run it again.")


if __name__ == "__main__":
    asyncio.run(main())
