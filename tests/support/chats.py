"""Labelled cases, and an OpenAI-compatible server whose replies and faults a test chooses."""

import base64
import hashlib
import io
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from PIL import Image

from kithguard.datasets.cases import Case


def case_of(image, labels=None, **details):
    sha256 = hashlib.sha256(image).hexdigest()
    name = details.pop("name", f"{sha256[:8]}.png")
    return Case(name=name, sha256=sha256, read=lambda: image, labels=labels or {}, **details)


def parts_of(request, kind):
    contents = [message["content"] for message in request["messages"]]
    lists = [[{"type": "text", "text": each}] if isinstance(each, str) else each for each in contents]
    return [part[kind] for parts in lists for part in parts if part["type"] == kind]


def text_of(request):
    return "\n".join(parts_of(request, "text"))


def images_of(request):
    urls = [part["url"].partition(",")[2] for part in parts_of(request, "image_url")]
    return [Image.open(io.BytesIO(base64.b64decode(url))) for url in urls]


@contextmanager
def chat_server(answer):
    """`answer(request)` gives the reply's text, or a status and a body. The server keeps its `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append(request | {"authorization": self.headers["Authorization"]})
            reply = answer(request) if self.path == "/v1/chat/completions" else (404, {})
            if not isinstance(reply, tuple):
                reply = 200, {"choices": [{"message": {"role": "assistant", "content": reply}}]}
            body = json.dumps(reply[1]).encode()
            self.send_response(reply[0])
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def with_turns(folder):
    """Gives a tiny model a template for whole conversations, and a token that ends a turn."""
    template = Path(folder, "chat_template.jinja")
    parts = re.search(r"\{\{ part.*?\}\}", template.read_text())[0]
    template.write_text(
        "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{% for part in turn.content %}"
        + parts
        + "{% endfor %}<|im_end|>{% endfor %}"
        "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    )
    Path(folder, "generation_config.json").write_text('{"eos_token_id": 1}')
    return folder
