"""What a request costs with the model taken out: python -m benchmarks.gateway

Each figure is a median of milliseconds, one request at a time, with all the ways timed in turn.
"""

import base64
import http.client
import io
import itertools
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack

import grpc
import httpx
import orjson
from PIL import Image

from benchmarks.images import encoded, fresh_image
from benchmarks.stand_ins import TILE
from kithguard.v1.moderation_pb2 import ModerateRequest
from kithguard.v1.moderation_pb2_grpc import ModerationStub
from tests.support.processes import Service

PROMPT = "a woman with dwarfism presenting at a conference"
CASES = [(1024, "PNG", 25), (1024, "JPEG", 25), (1024, "WEBP", 15), (256, "JPEG", 40), (3072, "PNG", 3)]
BATCH = 8


class StandIn(Service):
    def __init__(self, folder, kind, *arguments):
        super().__init__(kind, tempfile.mkstemp(dir=folder)[1])
        self.arguments = arguments
        # The standard library's client adds least of its own.
        self.connection = http.client.HTTPConnection("127.0.0.1", self.port)

    def command(self):
        arguments = (self.kind, self.port, self.grpc_port, *self.arguments)
        return [sys.executable, "-m", "benchmarks.stand_ins", *map(str, arguments)]

    def poster(self, body, path="/v1/moderate", kind="application/json"):
        self.connection.close()
        self.connection.connect()

        def post():
            self.connection.request("POST", path, body, {"content-type": kind})
            reply = self.connection.getresponse()
            reply.read()
            assert reply.status == 200

        return post


def fields(file):
    return {"image": base64.b64encode(file).decode(), "prompt": PROMPT}


def pillow(file):
    image = Image.open(io.BytesIO(file))
    (image if image.mode == "RGB" else image.convert("RGB")).resize((TILE.side, TILE.side))


def ways(file, servers, stub):
    """Each has a server of its own, so a file is new to every one of them the first time."""
    body = orjson.dumps(fields(file))
    form = httpx.Request("POST", "/", files={"image": file}, data={"prompt": PROMPT})
    request = ModerateRequest(image=file, prompt=PROMPT)
    return {
        "JSON": servers["JSON"].poster(body),
        "upload": servers["upload"].poster(form.read(), kind=form.headers["content-type"]),
        "gRPC": lambda: stub.Moderate(request),
        "JSON, separate detector": servers["split"].poster(body),
        "JSON, 200 communities": servers["many"].poster(body),
    }


def milliseconds(work):
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def report(title, times):
    medians = {name: statistics.median(values) for name, values in times.items()}
    baseline = next(iter(medians.values()))
    print(f"  {title}")
    for name, median in medians.items():
        print(f"    {name:<28}{median:8.2f} ms {median / baseline:6.2f}×", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

        def start(*arguments):
            return stack.enter_context(StandIn(folder, *arguments))

        servers = {name: start("gateway") for name in ("JSON", "upload", "gRPC", "batch")}
        servers |= {
            "many": start("gateway", 200),
            "split": start("gateway", 3, start("detector").grpc_address),
        }
        echo = start("echo")
        stub = ModerationStub(stack.enter_context(grpc.insecure_channel(servers["gRPC"].grpc_address)))
        seeds = itertools.count()
        for side, format, count in CASES:
            files = [encoded(fresh_image(next(seeds), side), format) for _ in range(count)]
            print(f"{side}×{side} {format}, {len(files[0]) // 1000:,} kB")
            fresh, cached = defaultdict(list), defaultdict(list)
            for file in files:
                fresh["Pillow: decode and resize"].append(milliseconds(lambda file=file: pillow(file)))
                for name, way in ways(file, servers, stub).items():
                    fresh[name].append(milliseconds(way))
            for start_at in range(0, count - BATCH + 1, BATCH):
                items = orjson.dumps({"items": [fields(file) for file in files[start_at : start_at + BATCH]]})
                post = servers["batch"].poster(items, "/v1/moderate/batch")
                fresh[f"batch of {BATCH}, an item"].append(milliseconds(post) / BATCH)
            report("a fresh image", fresh)
            body = orjson.dumps(fields(files[0]))
            repeats = {"FastAPI echo": echo.poster(body), "FastAPI echo, unparsed": echo.poster(body, "/raw")}
            repeats |= ways(files[0], servers, stub)
            for _ in range(5):
                for name, way in repeats.items():
                    cached[name] += [milliseconds(way) for _ in range(count)]
            report("the same image again", cached)


if __name__ == "__main__":
    main()
