"""A stand-in for vLLM that answers any question in the recorded shape, for fault and load tests.

    python -m tests.support.vllm_standin [--port 0] [--delay 0.1] [--log-odds -4]

It prints its URL once it listens. In a test, `with StandIn() as server:` serves on `server.url`.
"""

import argparse
import copy
import hashlib
import math
import threading
import time
from collections import defaultdict, deque
from pathlib import Path

from tests.support.vllm_tape import BATCH, LOAD, MODEL, UNLOAD, JsonServer, frame_in, recorded_error, tape


def standin_answer(digest, question, adapter_name=None):
    """Log-odds between -8 and 8 that depend on the pixels, the question and the adapter."""
    return hashlib.sha256(f"{digest} {question} {adapter_name}".encode()).digest()[0] / 16 - 8


def standin_text(digest, max_tokens=64):
    """What it writes about a frame, at a word a token."""
    return " ".join(f"A picture known as {digest[:8]}.".split()[:max_tokens])


def _recorded(path):
    return [exchange for exchange in tape()["session"] if exchange["path"] == path]


class StandIn(JsonServer):
    def __init__(
        self,
        host="127.0.0.1",
        port=0,
        *,
        delay=0.0,
        log_odds=None,
        slots=64,
        max_queue=2048,
        key=None,
        model=MODEL,
    ):
        """A call holds one of `slots` for `delay` seconds. Past `max_queue` questions, it is turned away."""
        super().__init__(host, port)
        self.delay, self.log_odds, self.max_queue, self.key, self.model = (
            delay,
            log_odds,
            max_queue,
            key,
            model,
        )
        self.fingerprint = _recorded(BATCH)[0]["body"]["system_fingerprint"]
        self.prompt_tokens = _recorded("/tokenize")[0]["body"]["tokens"]
        self.adapters = set()
        # For each path, (status, body) replies to give before answering normally again.
        self.faults = defaultdict(deque)
        # The latest (path, request) pairs, health checks aside.
        self.requests = deque(maxlen=100)
        # Clear it, and nothing is answered until it is set again.
        self.running = threading.Event()
        self.running.set()
        self._slots = threading.Semaphore(slots)
        self._lock = threading.Lock()
        self._queued = 0

    def sent_to(self, path):
        return [request for seen, request in list(self.requests) if seen == path]

    def reply(self, path, request, headers):
        if request is not None:
            self.requests.append((path, request))
        self.running.wait()
        if self.key and path.startswith("/v1") and headers["Authorization"] != f"Bearer {self.key}":
            return 401, {"error": "Unauthorized"}
        if self.faults[path]:
            return self.faults[path].popleft()
        routes = {
            "/health": lambda _: (200, ""),
            "/v1/models": self._models,
            "/tokenize": self._tokenize,
            BATCH: self._batch,
            LOAD: self._load,
            UNLOAD: self._unload,
        }
        return routes[path](request) if path in routes else recorded_error("no_such_route")

    def _models(self, _):
        listing = _recorded("/v1/models")[0]["body"]
        card = listing["data"][0] | {"id": self.model, "root": self.model}
        adapters = [card | {"id": name, "parent": self.model} for name in list(self.adapters)]
        return 200, listing | {"data": [card, *adapters]}

    def _tokenize(self, request):
        bodies = {exchange["request"].get("prompt"): exchange["body"] for exchange in _recorded("/tokenize")}
        bodies[None] = bodies[None] | {"tokens": self.prompt_tokens}
        return 200, bodies[request.get("prompt")]

    def _load(self, request):
        if request["lora_name"] in self.adapters:
            return recorded_error("already_loaded")
        if not Path(request["lora_path"]).is_dir():
            return recorded_error("folder_missing")
        self.adapters.add(request["lora_name"])
        return 200, _recorded(LOAD)[0]["body"]

    def _unload(self, request):
        if request["lora_name"] not in self.adapters:
            return recorded_error("not_loaded")
        self.adapters.remove(request["lora_name"])
        return 200, _recorded(UNLOAD)[0]["body"]

    def _batch(self, request):
        adapter = None if request["model"] == self.model else request["model"]
        if adapter and adapter not in self.adapters:
            return recorded_error("unknown_model")
        images, answers = {}, []
        for (turn,) in request["messages"]:
            image, text = turn["content"]
            if image["image_url"]:
                images[image["uuid"]] = frame_in(image["image_url"]["url"]).digest
            if image["uuid"] not in images:
                return recorded_error("image_not_cached")
            answer = standin_answer(images[image["uuid"]], text["text"], adapter)
            answers.append(answer if self.log_odds is None else self.log_odds)
        if not self._wait_in_queue(len(answers)):
            return recorded_error("queue_full")
        choices = [_choice(index, answer) for index, answer in enumerate(answers)]
        if not request.get("logprobs"):
            content = " " + standin_text(images[image["uuid"]], request["max_tokens"])
            choices = [choices[0] | {"message": {"role": "assistant", "content": content}, "logprobs": None}]
        changed = {"choices": choices, "model": request["model"], "system_fingerprint": self.fingerprint}
        return 200, _recorded(BATCH)[0]["body"] | changed

    def _wait_in_queue(self, questions):
        with self._lock:
            if self._queued + questions > self.max_queue:
                return False
            self._queued += questions
        with self._slots:
            time.sleep(self.delay)
        with self._lock:
            self._queued -= questions
        return True


def _choice(index, log_odds):
    exchange = _recorded(BATCH)[0]
    choice = copy.deepcopy(exchange["body"]["choices"][0]) | {"index": index}
    # Two spellings of yes and then two of no, each with half of its word's probability.
    signs = dict(zip(exchange["request"]["logprob_token_ids"], (-1, -1, 1, 1), strict=True))
    choice["logprobs"]["content"][0]["top_logprobs"] = [
        {"token": f"token_id:{token}", "logprob": -math.log(2 + 2 * math.exp(sign * log_odds)), "bytes": None}
        for token, sign in signs.items()
    ]
    return choice


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A stand-in for vLLM.", argument_default=argparse.SUPPRESS)
    parser.add_argument("--host")
    parser.add_argument("--port", type=int)
    parser.add_argument("--delay", type=float, help="seconds that a call takes")
    parser.add_argument("--log-odds", type=float, help="the answer to every question")
    parser.add_argument("--slots", type=int, help="calls served at once")
    parser.add_argument("--max-queue", type=int, help="questions held before calls get 503")
    parser.add_argument("--key", help="the API key to require")
    server = StandIn(**vars(parser.parse_args()))
    print(server.url, flush=True)
    server.serve_forever()
