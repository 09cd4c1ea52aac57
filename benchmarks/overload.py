"""Ten times the model's capacity, offered whatever the replies: latency, and each process's memory.

The model is a stand-in vLLM that answers a fixed number of images a second.

Run: python -m benchmarks.overload [--capacity 4] [--seconds 40] [--side 1024]
"""

import argparse
import asyncio
import os
import random
import tempfile
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator

import httpx
import numpy as np

from benchmarks.images import encoded, fresh_image
from tests.support.cluster import ADMIN_TOKEN, Cluster, bearer
from tests.support.images import chunk

TIMES_CAPACITY = 10
SLOTS = 2
SAMPLE_SECONDS = 5


def fresh_pngs(side: int) -> Iterator[bytes]:
    """One photo, with new noise in its last rows: encoding a whole file costs more than serving it."""
    png = encoded(fresh_image(0, side))
    header, compressed, position = png[:33], b"", 33
    while position < len(png):
        end = position + 8 + int.from_bytes(png[position : position + 4])
        if png[position + 4 : position + 8] == b"IDAT":
            compressed += png[position + 8 : end]
        position = end + 4
    row = 1 + 3 * side
    packer = zlib.compressobj()
    start = header + chunk(b"IDAT", packer.compress(zlib.decompress(compressed)[: -2 * row]))
    noise = random.Random(0)
    while True:
        rest, rows = packer.copy(), b"".join(b"\0" + noise.randbytes(row - 1) for _ in range(2))
        yield start + chunk(b"IDAT", rest.compress(rows) + rest.flush()) + chunk(b"IEND")


async def offer(cluster: Cluster, rate: float, seconds: float, side: int) -> dict[str, list[float]]:
    """Latencies by outcome, each from the moment that its request was due."""
    latencies = defaultdict(list)
    images = fresh_pngs(side)
    client = httpx.AsyncClient(
        base_url=cluster.gateways[0].url,
        headers=bearer(ADMIN_TOKEN),
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
        timeout=180,
        trust_env=False,
    )

    async def send(due: float) -> None:
        try:
            reply = await client.post(
                "/v1/moderate", files={"image": next(images)}, data={"prompt": "a lake"}
            )
            outcome = "200" if reply.is_success else f"{reply.status_code} {reply.json()['detail']}"
        except httpx.TransportError as error:
            outcome = type(error).__name__
        latencies[outcome].append(time.perf_counter() - due)

    async with client:
        for _ in range(10):
            await send(time.perf_counter())
        latencies["200, one at a time, before the load"] = latencies.pop("200")
        async with asyncio.TaskGroup() as group:
            group.create_task(print_memory(cluster, seconds))
            started = time.perf_counter()
            for number in range(int(rate * seconds)):
                due = started + number / rate
                await asyncio.sleep(due - time.perf_counter())
                group.create_task(send(due))
    return latencies


async def print_memory(cluster: Cluster, seconds: float) -> None:
    print("| Second |", " | ".join(f"{service.kind}, MiB" for service in cluster.services), "|")
    print("|---" * (1 + len(cluster.services)) + "|")
    for second in range(0, int(seconds) + 1, SAMPLE_SECONDS):
        await asyncio.sleep(SAMPLE_SECONDS if second else 0)
        print(f"| {second} |", " | ".join(f"{each.resident_mib():.0f}" for each in cluster.services), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--capacity", type=float, default=4, help="images a second that the model answers")
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--side", type=int, default=1024, help="of each image, in pixels")
    options = parser.parse_args()
    rate = TIMES_CAPACITY * options.capacity
    print(f"{rate:g} fresh {options.side}×{options.side} PNGs a second, {os.cpu_count()} cores\n")
    model = {"slots": SLOTS, "delay": SLOTS / options.capacity}
    with tempfile.TemporaryDirectory() as folder, Cluster(folder, vllm=model) as cluster:
        latencies = asyncio.run(offer(cluster, rate, options.seconds, options.side))
        gateway = cluster.gateways[0]
        decodes = gateway.metric("kithguard_stage_seconds_count", stage="decode")
        decoding = gateway.metric("kithguard_stage_seconds_sum", stage="decode")
        hits = gateway.metric("kithguard_cache_lookups_total", result="hit")
    print("\n| Outcome | Requests | Median, ms | 95%, ms | Slowest, ms |\n|---|---|---|---|---|")
    for outcome, times in sorted(latencies.items()):
        figures = " | ".join(f"{1000 * each:.0f}" for each in np.percentile(times, [50, 95, 100]))
        print(f"| {outcome} | {len(times)} | {figures} |")
    print(f"\nDecoded {decodes:.0f} images, in {1000 * decoding / decodes:.0f} ms each with waiting.")
    print(f"Cache hits: {hits:.0f}.")


if __name__ == "__main__":
    main()
