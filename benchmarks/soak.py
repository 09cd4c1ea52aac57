"""Mixed traffic and publishes for a long time, watching memory: python -m benchmarks.soak [--minutes 20]

The model judges by colour and takes no time, so that the rest of `kithguard serve` sees many requests.
With --real-model it is the default model instead. Exits with 1 on any failure, or if memory keeps growing.
"""

import argparse
import base64
import itertools
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
from PIL import Image

from benchmarks.publish import GUIDELINE
from kithguard.v1.moderation_pb2 import ModerateRequest
from kithguard.v1.moderation_pb2_grpc import ModerationStub
from kithguard_client import Client, InvalidRequest, Item, NoVerdict, Verdict
from tests.support.cluster import ADMIN_TOKEN, bearer
from tests.support.colour_server import BLUE, GREEN, GREY, PROMPT, RED, ColourServer
from tests.support.images import encoded, scene
from tests.support.processes import PATIENCE, Service

CALLERS = 4
ROWS = 10
PUBLISH_SECONDS = 5
# Small enough to be full within the first rows, which are not judged.
CACHE_SIZE = 500
FLAT = 1.05
PROMPTS = [PROMPT, "a blind chef plating a dish", "a lake at dawn", "two potters", "una mujer ciega", ""]
SIZES = [(256, 256), (512, 512), (768, 512), (1024, 1024)]


class Traffic:
    """Each public method makes one kind of call, and raises unless it is answered as it should be."""

    def __init__(self, server):
        self._http = httpx.Client(base_url=server.url, timeout=PATIENCE)
        self._token = self._new_token({"name": "soak", "role": "client"})
        self._reviewer = self._new_token(
            {"name": "first-reviewer", "role": "reviewer", "community": "dwarfism"}
        )
        self._client = Client(server.url, self._token, patience=PATIENCE)
        self._stub = ModerationStub(server.channel())
        self._metadata = [("authorization", f"Bearer {self._token}")]
        self._edition = itertools.count()

    def rest(self, chance):
        prompt = f"{chance.choice(PROMPTS)} {chance.random()}" if chance.random() < 0.9 else None
        self._client.moderate(_image(chance), prompt, explain=chance.random() < 0.1)

    def batch(self, chance):
        items = [Item(_image(chance), chance.choice(PROMPTS)) for _ in range(chance.randint(2, 8))]
        *results, bad = self._client.moderate_batch([*items, Item(b"not an image")])
        assert all(isinstance(each, Verdict) for each in results) and isinstance(bad, NoVerdict)

    def grpc(self, chance):
        requests = [ModerateRequest(image=_image(chance), prompt=chance.choice(PROMPTS)) for _ in range(3)]
        assert self._stub.Moderate(requests.pop(), PATIENCE, self._metadata).decision
        assert all(
            each.decision for each in self._stub.ModerateStream(iter(requests), PATIENCE, self._metadata)
        )

    def openai(self, chance):
        url = f"data:image/png;base64,{base64.b64encode(_image(chance)).decode()}"
        parts = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": PROMPT}]
        self._call("POST", "/openai/v1/moderations", self._token, json={"input": parts})

    def bad_input(self, chance):
        file = _image(chance)
        bad = [
            (file[: len(file) // 2], PROMPT),
            (b"<svg/>" * 10_000, PROMPT),
            (file, "long " * 13_000),
            (b"", ""),
        ]
        with suppress(InvalidRequest):
            self._client.moderate(*chance.choice(bad))
            raise AssertionError("Bad input got a verdict.")
        assert self._http.post("/v1/moderate", content=file).status_code == 400

    def review(self, chance):
        verdict = self._client.moderate(_image(chance, BLUE), PROMPT)
        assert verdict.queued or verdict.allowed
        if not verdict.allowed and "dwarfism/omitted-person" in verdict.flagged:
            rating = f"/v1/communities/dwarfism/queue/{verdict.id}/rating"
            self._call("PUT", rating, self._reviewer, json={"decision": "block"})
            assert not self._client.get_moderation(verdict.id).allowed
            if chance.random() < 0.5:
                self._client.delete_moderation(verdict.id)

    def publish(self, chance):
        """Each version has a question that no other has had."""
        file = GUIDELINE.format(trade="potters").replace("fancy dress", f"costume {next(self._edition)}")
        versions = "/v1/communities/potters/versions"
        version = self._call("POST", versions, ADMIN_TOKEN, content=file)["version"]
        self._call("POST", f"{versions}/{version}/publish", ADMIN_TOKEN)
        verdict = self._client.moderate(_image(chance), "two potters")
        assert [each.version for each in verdict.communities if each.id == "potters"] == [version]

    def _new_token(self, fields):
        return self._call("POST", "/v1/tokens", ADMIN_TOKEN, json=fields)["token"]

    def _call(self, method, path, token, **body):
        return self._http.request(method, path, headers=bearer(token), **body).raise_for_status().json()


def _image(chance, colour=None):
    """One that no cache has seen."""
    colour = colour or chance.choices([GREY, RED, BLUE, GREEN], [17, 1, 1, 1])[0]
    kind = chance.choice(["JPEG", "JPEG", "PNG", "PNG", "WEBP", "GIF"])
    size = (96, 96) if kind == "GIF" else chance.choice(SIZES)
    frames = [Image.new("RGB", size, colour) for _ in range(3 if kind == "GIF" else 1)]
    for frame in frames:
        frame.paste(scene((size[0] // 4, size[1] // 4), chance.getrandbits(32)))
    return encoded(frames, kind, compress_level=1, method=0)


def soak(server, seconds):
    traffic, done = Traffic(server), threading.Event()
    calls, failures = [], []

    def keep_calling(seed, kinds, pause):
        chance = random.Random(seed)
        while not done.is_set():
            kind = chance.choice(kinds)
            try:
                kind(chance)
            except Exception as error:  # whatever it is, it is counted and the soak goes on
                failures.append(f"{kind.__name__}: {type(error).__name__} {str(error)[:200]}")
            calls.append(kind.__name__)
            done.wait(pause)

    mix = [
        *[traffic.rest] * 4,
        traffic.batch,
        traffic.grpc,
        traffic.openai,
        traffic.bad_input,
        traffic.review,
    ]
    resident = []
    print("| Minute | Calls | Failed | Resident MiB, median | Most | Open files |\n|--:|--:|--:|--:|--:|--:|")
    with ThreadPoolExecutor(CALLERS + 1) as threads:
        for seed in range(CALLERS):
            threads.submit(keep_calling, seed, mix, 0)
        threads.submit(keep_calling, CALLERS, [traffic.publish], PUBLISH_SECONDS)
        try:
            for row in range(1, ROWS + 1):
                samples = [time.sleep(seconds / ROWS / 50) or server.resident_mib() for _ in range(50)]
                resident.append(statistics.median(samples))
                cells = [
                    len(calls),
                    len(failures),
                    resident[-1],
                    max(samples),
                    server.metric("process_open_fds"),
                ]
                print(
                    f"| {row * seconds / ROWS / 60:.1f} |", *(f"{cell:,.0f} |" for cell in cells), flush=True
                )
        finally:
            done.set()

    growth = statistics.median(resident[-3:]) / statistics.median(resident[2:5])
    print(
        f"\nCalls: {dict(Counter(calls))}\nImages sent: {server.metric('kithguard_moderations_total'):,.0f}"
    )
    print(f"Memory in the last three rows is {growth:.3f} times that in rows 3 to 5; flat is {FLAT} or less.")
    failures += [line[:300] for line in server.log().splitlines() if '"level": "error"' in line]
    for failure, count in Counter(failures).most_common(20):
        print(f"{count} × {failure}")
    return not failures and growth <= FLAT


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--real-model", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, settings = Path(name), {"cache_size": CACHE_SIZE, "log_level": "warning"}
        server = (
            Service("serve", folder / "serve.log", data_dir=folder, admin_token=ADMIN_TOKEN, **settings)
            if options.real_model
            else ColourServer(folder, resolution=512, **settings)
        )
        with server:
            sys.exit(0 if soak(server, options.minutes * 60) else 1)


if __name__ == "__main__":
    main()
