"""Replies recorded from a real vLLM server, and local HTTP servers that give them again.

`python -m tests_vllm.record` makes the tape.
"""

import base64
import contextlib
import functools
import io
import json
import re
import socket
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from PIL import Image

from kithguard.core.picture import Frame

TAPE = Path(__file__).with_name("vllm_tape.json")
MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
BATCH = "/v1/chat/completions/batch"
LOAD = "/v1/load_lora_adapter"
UNLOAD = "/v1/unload_lora_adapter"


@functools.cache
def tape():
    return json.loads(TAPE.read_text())


def recorded_error(name):
    reply = tape()["errors"][name]
    return reply["status"], reply["body"]


def frame_in(data_url):
    image = Image.open(io.BytesIO(base64.b64decode(data_url.partition(",")[2])))
    return Frame.of(image.size, image.tobytes())


def portable(value):
    """JSON with pixels as their hash, and without what differs from machine to machine."""
    text = json.dumps(value, sort_keys=True)
    text = re.sub(r'data:image/[^"\\\']+', lambda match: f"pixels:{frame_in(match[0]).digest}", text)
    text = re.sub(r"kithguard-[0-9a-f]{64}", "kithguard-HASH", text)
    return json.loads(re.sub(r"(?<![\w/:])/(?!v1/)[\w.-]+(/[\w.+-]+)+", "PATH", text))


class JsonServer(ThreadingHTTPServer):
    """Serves `reply` while it is entered, and drops every connection on leaving, as a killed server does."""

    request_queue_size = 1024

    def __init__(self, host="127.0.0.1", port=0):
        super().__init__((host, port), _Handler)
        self.port = self.server_address[1]
        self.url = f"http://{host}:{self.port}"
        self.connections = set()

    def reply(self, path, request, headers):
        """A status, and a body that is JSON or plain text."""
        raise NotImplementedError

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.shutdown()
        self.server_close()
        for connection in list(self.connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        # A caller that gives up leaves a closed connection or half a body.
        with contextlib.suppress(ConnectionError, EOFError):
            super().handle()
        self.server.connections.discard(self.connection)

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        if len(data := self.rfile.read(length)) < length:
            raise EOFError
        status, body = self.server.reply(self.path, json.loads(data or "null"), self.headers)
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Replay(JsonServer):
    """Answers only the very requests that the real server answered, with its replies in their order."""

    def __init__(self):
        super().__init__()
        self._replies = defaultdict(list)
        for exchange in tape()["session"]:
            key = exchange["path"], json.dumps(exchange["request"], sort_keys=True)
            self._replies[key].append((exchange["status"], exchange["body"]))

    def reply(self, path, request, headers):
        replies = self._replies[path, json.dumps(portable(request), sort_keys=True)]
        if not replies:
            print(f"Not on the tape, which may need recording again: {path} {portable(request)}")
            return 418, ""
        return replies.pop(0) if len(replies) > 1 else replies[0]
