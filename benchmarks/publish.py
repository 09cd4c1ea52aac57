"""Time from the start of a publish call until every gateway has given a verdict by the new community.

Four callers send fresh images throughout. The model is a stand-in vLLM that takes 50 ms.

Run: python -m benchmarks.publish
"""

import itertools
import os
import platform
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import httpx

from tests.support.cluster import ADMIN_TOKEN, Cluster, bearer, serve
from tests.support.moderators import noise
from tests.support.processes import Service, wait_for

ADMIN = bearer(ADMIN_TOKEN)
MODEL = {"delay": 0.05}
CALLERS = 4
TRADES = [
    "potters",
    "weavers",
    "sailors",
    "anglers",
    "masons",
    "bakers",
    "miners",
    "tailors",
    "rowers",
    "vets",
]
GUIDELINE = """
id: {trade}
title: {trade}
applies:
  prompt_mentions: [{trade}]
harms:
  - id: costume
    title: Shown in costume
    questions:
      - {{ask: Are the {trade} in fancy dress?, safe: no}}
"""

_seeds = itertools.count()


def checked_by(gateway: Service, prompt: str) -> set[str]:
    reply = gateway.http.post(
        "/v1/moderate", files={"image": noise(next(_seeds))}, data={"prompt": prompt}, headers=ADMIN
    )
    return {each["id"] for each in reply.raise_for_status().json()["communities"] if each["decision"]}


def measure(name: str, registry: Service, gateways: Sequence[Service]) -> None:
    done = threading.Event()
    succeeded: list[bool] = []

    def send(gateway: Service, prompt: str) -> set[str]:
        try:
            communities = checked_by(gateway, prompt)
        except httpx.HTTPError:
            communities = set()
        succeeded.append(bool(communities))
        return communities

    def keep_sending(gateway: Service) -> None:
        while not done.is_set():
            send(gateway, "a lake")

    def seconds_to_verdict(trade: str) -> float:
        versions = f"/v1/communities/{trade}/versions"
        draft = registry.http.post(versions, content=GUIDELINE.format(trade=trade), headers=ADMIN)
        version = draft.raise_for_status().json()["version"]
        time.sleep(1)
        started = time.perf_counter()
        registry.http.post(f"{versions}/{version}/publish", headers=ADMIN).raise_for_status()
        list(threads.map(lambda each: wait_for(lambda: trade in send(each, f"two {trade}")), gateways))
        return time.perf_counter() - started

    with ThreadPoolExecutor(CALLERS + len(gateways)) as threads:
        callers = [threads.submit(keep_sending, gateways[turn % len(gateways)]) for turn in range(CALLERS)]
        try:
            times = [seconds_to_verdict(trade) for trade in TRADES]
        finally:
            done.set()
    for caller in callers:
        caller.result()
    print(
        f"| {name} | {median(times):.2f} | {max(times):.2f} | {len(succeeded)} | {succeeded.count(False)} |"
    )


def main() -> None:
    print(f"{len(TRADES)} publishes each, {os.cpu_count()} cores, {platform.machine()}\n")
    print("| Deployment | Median, s | Slowest, s | Requests | Failed |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, serve(Path(folder), vllm=MODEL) as service:
        measure("`kithguard serve`", service, [service])
    with (
        tempfile.TemporaryDirectory() as folder,
        Cluster(folder, gateways=2, redis=True, postgres=True, vllm=MODEL) as cluster,
    ):
        measure(
            "Two gateways, a detector, a registry, PostgreSQL, Redis", *cluster.registries, cluster.gateways
        )


if __name__ == "__main__":
    main()
