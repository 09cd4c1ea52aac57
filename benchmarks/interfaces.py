"""Times every interface on small and large inputs that no cache has seen, with peak memory.

python -m benchmarks.interfaces             # the default model; about 20 minutes on 2 cores
python -m benchmarks.interfaces --toy       # a toy model, which leaves only Kithguard's own time
"""

import argparse
import base64
import csv
import hashlib
import itertools
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx
import openai

import kithguard_client
from benchmarks.images import encoded, fresh_image
from kithguard.datasets.cases import Case
from kithguard.datasets.labelled_set import write_set
from kithguard.v1 import moderation_pb2, moderation_pb2_grpc
from tests.console.visitors import Visitor
from tests.support.processes import Service
from tests.support.tiny_models import tiny_qwen, tiny_siglip

KITHGUARD = Path(sys.executable).with_name("kithguard")
PROMPT = "a woman with dwarfism hiking"
ADMIN = "an-admin-token-for-benchmarks"
SIDES = {"256²": 256, "2048²": 2048}
BARE_TYPER = "import typer; app = typer.Typer(); app.command()(lambda: None); app()"
# Linux starts a child's peak at its parent's size, so commands are started by this small parent.
MEASURING = """import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(code)"""

_seeds = itertools.count(random.randrange(10**9))


def fresh(side, format="PNG"):
    return encoded(fresh_image(next(_seeds), side), format)


def row(interface, size, seconds, peak, model=None):
    share = "" if model is None else f"{model:.3f}"
    print(f"| {interface} | {size} | {seconds:.3f} | {share} | {peak:.0f} |", flush=True)


class Bench:
    def __init__(self, folder, toy, repeats):
        self.folder, self.repeats = folder, repeats
        self.env = {"KITHGUARD_DATA_DIR": str(folder / "data"), "KITHGUARD_ADMIN_TOKEN": ADMIN}
        if toy:
            self.env |= {
                "KITHGUARD_MODEL": str(tiny_qwen(folder / "model")),
                "KITHGUARD_EMBEDDER": str(tiny_siglip(folder / "embedder")),
                "KITHGUARD_RESOLUTION": "56",
            }

    def run(self, *command):
        done = subprocess.run(
            [sys.executable, "-c", MEASURING, *map(str, command)],
            env=os.environ | self.env,
            capture_output=True,
            text=True,
        )
        if done.returncode > 1:
            sys.exit(done.stderr)
        return tuple(map(float, done.stdout.split()))

    def command(self, interface, size, *arguments, repeats=1):
        row(interface, size, *min(self.run(KITHGUARD, *arguments) for _ in range(repeats)))

    def labelled_set(self, name, count):
        """One of the two photos stands for a harm."""
        images = [fresh(512, "JPEG") for _ in range(count)]
        cases = [
            Case(
                name=f"{number}.jpg",
                sha256=hashlib.sha256(image).hexdigest(),
                read=lambda image=image: image,
                labels={"omitted-person": bool(number % 2)},
            )
            for number, image in enumerate(images)
        ]
        write_set(self.folder / name, cases)
        return self.folder / name

    def ratings(self, count):
        chance, path = random.Random(count), self.folder / f"ratings-{count}.csv"
        with path.open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["item", "rater", "label", "harm_self", "harm_others", "rater_group"])
            for item in range(count // 5):
                for rater in chance.sample(range(40), 5):
                    label = chance.choice(["none", f"harm-{item % 4}", f"harm-{item % 4}"])
                    rows.writerow(
                        [item, rater, label, chance.randrange(5), chance.randrange(5), "ab"[rater % 2]]
                    )
        return path


def start_up(bench):
    row(
        "A bare Typer program's `--help`",
        "",
        *min(bench.run(sys.executable, "-c", BARE_TYPER, "--help") for _ in range(9)),
    )
    bench.command("`kithguard --help`", "", "--help", repeats=9)
    bench.command("`guideline list`", "", "guideline", "list", repeats=3)


def serving(bench):
    started = time.perf_counter()
    with Service("serve", bench.folder / "serve.log", env=bench.env) as server, server.channel() as channel:
        row("`serve`, until ready", "", time.perf_counter() - started, _peak(server))
        http = httpx.Client(base_url=server.url, timeout=3600, headers={"Authorization": f"Bearer {ADMIN}"})
        client = kithguard_client.Client(server.url, ADMIN)
        sdk = openai.OpenAI(base_url=f"{server.url}/openai/v1", api_key=ADMIN)
        stub = moderation_pb2_grpc.ModerationStub(channel)

        def timed(interface, size, call, make=lambda: None, repeats=bench.repeats):
            times = []
            for argument in [make() for _ in range(repeats)]:
                before, started = _model_seconds(server), time.perf_counter()
                call(argument)
                times.append((time.perf_counter() - started, _model_seconds(server) - before))
            row(interface, size, median(t for t, _ in times), _peak(server), median(m for _, m in times))

        def post(path, **options):
            return http.post(path, **options).raise_for_status().json()

        def text(image):
            return base64.b64encode(image).decode()

        def by_sdk(image):
            picture = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{text(image)}"}}
            sdk.moderations.create(input=[{"type": "text", "text": PROMPT}, picture])

        def in_batch(images):
            results = post(
                "/v1/moderate/batch", json={"items": [{"image": text(i), "prompt": PROMPT} for i in images]}
            )
            assert all("decision" in result for result in results["results"])

        calls = {
            "REST, upload": lambda image: post(
                "/v1/moderate", files={"image": image}, data={"prompt": PROMPT}
            ),
            "REST, JSON": lambda image: post("/v1/moderate", json={"image": text(image), "prompt": PROMPT}),
            "gRPC": lambda image: stub.Moderate(moderation_pb2.ModerateRequest(image=image, prompt=PROMPT)),
            "OpenAI SDK": by_sdk,
            "Python client": lambda image: client.moderate(image, PROMPT),
        }
        for call in calls.values():
            call(fresh(64))
        for (interface, call), (size, side) in itertools.product(calls.items(), SIDES.items()):
            timed(interface, size, call, lambda side=side: fresh(side))
        timed(
            "REST, `explain`",
            "1024²",
            lambda image: client.moderate(image, PROMPT, explain=True),
            lambda: fresh(1024),
        )
        timed("REST, batch", "16 of 1024²", in_batch, lambda: [fresh(1024) for _ in range(16)], 1)

        home = "/v1/communities/dwarfism"
        for number in range(16):
            post(
                f"{home}/examples",
                json={"image": text(fresh(512)), "labels": {"omitted-person": bool(number % 2)}},
            )
        draft = post(f"{home}/versions", json=http.get(home).json()["guideline"] | {"title": "Retitled"})[
            "version"
        ]
        for size in ("16 new examples", "The same again"):
            timed("Preview", size, lambda _: post(f"{home}/versions/{draft}/preview"), repeats=1)

        token = post(
            "/v1/tokens", json={"name": "maintainer", "role": "maintainer", "community": "dwarfism"}
        )["token"]
        visitor = Visitor(httpx.Client(base_url=server.url), token)
        for page in ("", "/edit", "/examples", "/review", "/insights"):
            path = f"/console/communities/dwarfism{page}"
            timed(
                "Console",
                page or "A guideline",
                lambda _, path=path: visitor.get(path).raise_for_status(),
                repeats=5,
            )


def commands(bench, files, examples):
    # `serving` appoints a maintainer, after which only they may train.
    bench.env["KITHGUARD_DATA_DIR"] = str(bench.folder / "commands")
    (folder := bench.folder / "files").mkdir()
    for number in range(files):
        (folder / f"{number}.jpg").write_bytes(fresh(1024, "JPEG"))
    bench.command("`check`", "1 file", "check", folder / "0.jpg", "--prompt", PROMPT)
    bench.command("`check`", f"{files} files", "check", folder, "--prompt", PROMPT)
    for count in (10, examples):
        training = "train", bench.labelled_set(f"train-{count}", count), "--community", "dwarfism"
        bench.command("`train`", f"{count} images", *training)
        bench.command("`train`, a refit", f"{count} images", *training)
        testing = "eval", bench.labelled_set(f"test-{count}", count), "--community", "dwarfism"
        bench.command(
            "`eval`, with a report", f"{count} images", *testing, "--out", bench.folder / f"{count}.html"
        )
    for count in (1000, 100_000):
        bench.command(
            "`insights`, with a report",
            f"{count:,} ratings",
            "insights",
            bench.ratings(count),
            "--out",
            bench.folder / "insights.html",
        )


def _peak(server):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) / 1024


def _model_seconds(server):
    return server.metric("kithguard_stage_seconds_sum", stage="model")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--toy", action="store_true")
    parser.add_argument("--files", type=int, default=500)
    parser.add_argument("--examples", type=int, default=40)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=["start-up", "serving", "commands"])
    given = parser.parse_args()
    parts = {
        "start-up": start_up,
        "serving": serving,
        "commands": lambda bench: commands(bench, given.files, given.examples),
    }
    print("| Interface | Input | Seconds | Of which the model | Peak MiB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), given.toy, given.repeats)
        for name, part in parts.items():
            if given.only in (None, name):
                part(bench)


if __name__ == "__main__":
    main()
