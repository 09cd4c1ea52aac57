"""HTTP to one address of a vLLM server."""

import asyncio
import ssl
from typing import Any

import httpx
import orjson

from kithguard.core.errors import InvalidRequest, Overloaded, Unavailable

# A backstop. Callers have deadlines, and a server that stops altogether fails its health check sooner.
_REPLY_SECONDS = 300.0
_CONNECT_SECONDS = 3.0


class ReplicaFailed(Unavailable):
    """A failure that another replica may not share."""


class ReplicaSilent(ReplicaFailed):
    """No reply came in time."""


def open_client(key: str | None) -> httpx.AsyncClient:
    if key and not (key.isascii() and key.isprintable() and key == key.strip()):
        raise InvalidRequest("--engine-key must be printable ASCII, with no space or line break around it.")
    return httpx.AsyncClient(
        headers={"Authorization": f"Bearer {key}"} if key else None,
        timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
        # vLLM closes an idle connection after five seconds, and reusing one just then would fail.
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=3),
        verify=ssl.create_default_context(),
        # Images go straight to the pool, never through a proxy that the environment happens to name.
        trust_env=False,
    )


class Connection:
    def __init__(self, client: httpx.AsyncClient, url: httpx.URL, address: str) -> None:
        self.name = str(url.copy_with(host=address)).rstrip("/")
        self._client = client
        self._headers = {"Host": url.netloc.decode(), "Content-Type": "application/json"}
        self._host = url.raw_host.decode()
        self._waiting: set[asyncio.Timeout] = set()

    async def send(self, path: str, body: Any = None, seconds: float = _REPLY_SECONDS) -> httpx.Response:
        """A POST of `body`, or a GET without one."""
        try:
            async with asyncio.timeout(seconds) as deadline:
                self._waiting.add(deadline)
                try:
                    response = await self._client.request(
                        "GET" if body is None else "POST",
                        self.name + path,
                        content=None if body is None else orjson.dumps(body),
                        headers=self._headers,
                        extensions={"sni_hostname": self._host},
                    )
                finally:
                    self._waiting.discard(deadline)
        except (TimeoutError, httpx.TimeoutException):
            raise ReplicaSilent(f"vLLM at {self.name} did not reply in time.") from None
        except (httpx.RequestError, OSError) as error:
            cause = str(error) or type(error).__name__
            raise ReplicaFailed(f"vLLM at {self.name} cannot be reached: {cause}") from None
        # A response and its spent stream refer to each other, and would keep the image alive.
        response.stream = httpx.ByteStream(b"")
        if response.status_code in (401, 403):
            raise ReplicaFailed(f"vLLM at {self.name} wants another API key; set --engine-key.")
        return response

    def parse(self, response: httpx.Response) -> Any:
        """The JSON of a successful reply. vLLM's own error text is left out, as it can quote the request."""
        status, path = response.status_code, response.url.path
        if status == 429 or (status == 503 and "busy" in response.text):
            raise Overloaded("vLLM's queue is full.")
        if status != 200:
            raise ReplicaFailed(f"vLLM at {self.name} answered {path} with status {status}; see its log.")
        try:
            return orjson.loads(response.content or "null")
        except orjson.JSONDecodeError:
            raise ReplicaFailed(f"The server at {self.name} did not answer {path} with JSON.") from None

    async def fetch(self, path: str, body: Any = None, seconds: float = _REPLY_SECONDS) -> Any:
        return self.parse(await self.send(path, body, seconds))

    def stop_waiting(self) -> None:
        """Fails the calls in flight, so that they move to another replica."""
        for deadline in self._waiting:
            if not deadline.expired():
                deadline.reschedule(0)
