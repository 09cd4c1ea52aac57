"""The client against a bare httpx call with the same upload: python -m benchmarks.client

The server is real, with the model taken out and the answer cached, so that nothing hides the client's share.
Each figure is a median, with the two ways timed in turn. The target is a ratio of at most 1.10.
"""

import asyncio
import inspect
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import httpx

from benchmarks.images import encoded, fresh_image
from kithguard_client import AsyncClient, Client
from tests.support.colour_server import PROMPT, ColourServer

CASES = [(64, "JPEG", 600), (1024, "JPEG", 400), (1024, "PNG", 150), (3072, "PNG", 25)]


async def compare(title, bare, ours, rounds):
    wall, processor = defaultdict(list), defaultdict(list)
    for turn in range(rounds):
        for way in (bare, ours) if turn % 2 else (ours, bare):
            started, used = time.perf_counter(), time.process_time()
            answer = way()
            assert (await answer if inspect.isawaitable(answer) else answer) == "allow"
            wall[way].append(time.perf_counter() - started)
            processor[way].append(time.process_time() - used)
    (bare_ms, our_ms), (bare_cpu, our_cpu) = (
        [1000 * statistics.median(times[way]) for way in (bare, ours)] for times in (wall, processor)
    )
    print(f"| {title} | {bare_ms:.2f} | {our_ms:.2f} | {our_ms / bare_ms:.2f} | {our_cpu / bare_cpu:.2f} |")


async def measure(server, token, title, file, rounds):
    url = f"{server.url}/v1/moderate"
    request = {
        "files": {"image": file},
        "data": {"prompt": PROMPT},
        "headers": {"authorization": f"Bearer {token}"},
    }
    with httpx.Client(timeout=60) as http, Client(server.url, token) as client:
        await compare(
            f"{title} | sync",
            lambda: http.post(url, **request).json()["decision"],
            lambda: client.moderate(file, PROMPT).decision,
            rounds,
        )
    async with httpx.AsyncClient(timeout=60) as async_http, AsyncClient(server.url, token) as async_client:

        async def bare():
            return (await async_http.post(url, **request)).json()["decision"]

        async def ours():
            return (await async_client.moderate(file, PROMPT)).decision

        await compare(f"{title} | async", bare, ours, rounds)


async def main():
    print("| Image | Client | httpx, ms | Ours, ms | Ratio | Ratio of the caller's CPU time |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, ColourServer(Path(folder)) as server:
        token = server.new_token("benchmark")
        for side, format, rounds in CASES:
            file = encoded(fresh_image(0, side), format)
            await measure(server, token, f"{side}² {format}, {len(file) // 1000:,} kB", file, rounds)


if __name__ == "__main__":
    asyncio.run(main())
