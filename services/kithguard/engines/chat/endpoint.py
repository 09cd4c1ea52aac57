"""A generating model behind an OpenAI-compatible /chat/completions."""

import asyncio
import io
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, suppress
from typing import Any

import httpx
import pybase64
from cachetools import LRUCache, cachedmethod
from PIL import Image

from kithguard.core.errors import InvalidRequest, Unavailable
from kithguard.core.picture import Tile
from kithguard.core.tasks import each_as_ready
from kithguard.engines.chat.base import Conversation, ImageFile, Turn, first_frame
from kithguard.engines.chat.settings import ChatSettings

ATTEMPTS = 6
FIRST_WAIT = 1.0
_LONGEST_WAIT = 60.0
_SIDE = 768
_TRANSIENT = {408, 409, 425, 429}
_HINTS = {
    400: "Check --chat-model, and that the model takes this many images and tokens.",
    401: "Check --chat-key.",
    403: "Check --chat-key.",
    404: "Check --chat-model, and that --chat-url ends as the API's paths begin, usually in /v1.",
}


class EndpointChat:
    def __init__(self, settings: ChatSettings, resolution: int | None) -> None:
        if not settings.chat_model:
            raise InvalidRequest("--chat-url needs --chat-model, the model's name on that endpoint.")
        key = (settings.chat_key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InvalidRequest("--chat-key holds a character that no key has.")
        url = _endpoint(settings.chat_url or "")
        self._url = url.copy_with(
            path=url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        )
        # A URL's user and query can hold a secret, so they are never shown.
        self._host = url.netloc.decode()
        self._tile = Tile(resolution or _SIDE, step=4)
        self.name = settings.chat_model
        self.identity = f"{self.name} {self._host}{self._url.path} {self._tile.side}"
        self._at_once = settings.chat_batch
        self._greedy = {"temperature": 0}
        self._client = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {key}"} if key else None,
            timeout=httpx.Timeout(600, connect=10),
            limits=httpx.Limits(max_connections=None),
        )
        # Demonstrations go with every request.
        self._data_urls: LRUCache[str, str] = LRUCache(64)
        self._lock = threading.Lock()

    async def replies(
        self, conversations: Sequence[Conversation], max_tokens: int | None = None
    ) -> AsyncGenerator[tuple[int, str], None]:
        async def indices() -> AsyncIterator[int]:
            for index in range(len(conversations)):
                yield index

        async def reply(index: int) -> tuple[int, str]:
            messages = await asyncio.to_thread(list, map(self._message, conversations[index]))
            limit = {"max_completion_tokens": max_tokens} if max_tokens else {}
            return index, self._text(await self._post({"model": self.name, "messages": messages, **limit}))

        async with aclosing(each_as_ready(reply, indices(), self._at_once)) as coming:
            async for numbered in coming:
                yield numbered

    async def close(self) -> None:
        await self._client.aclose()

    async def _post(self, body: dict[str, Any]) -> httpx.Response:
        """The endpoint's own error text is left out, as it can quote the key or the request."""
        for attempt in range(ATTEMPTS):
            wait, greedy = FIRST_WAIT * 2**attempt, self._greedy
            try:
                response = await self._client.post(self._url, json=body | greedy)
            except httpx.RequestError as error:
                failure = f"did not answer ({type(error).__name__})"
            else:
                status = response.status_code
                if response.is_success:
                    return response
                failure = f"answered {status}"
                if status == 400 and greedy and "temperature" in response.text:
                    # Reasoning models take no temperature.
                    self._greedy = {}
                    continue
                if not (response.is_server_error or status in _TRANSIENT):
                    raise InvalidRequest(f"{self._host} {failure}. {_HINTS.get(status, 'Check --chat-url.')}")
                if (asked := response.headers.get("retry-after", "")).isdecimal():
                    wait = min(int(asked), _LONGEST_WAIT)
            if attempt + 1 < ATTEMPTS:
                await asyncio.sleep(wait)
        raise Unavailable(f"{self._host} {failure}, after {ATTEMPTS} attempts.")

    def _text(self, response: httpx.Response) -> str:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            # A refusal has no content.
            text = response.json()["choices"][0]["message"].get("content") or ""
            return str(text.encode(errors="replace").decode().strip())
        raise Unavailable(f"{self._host} did not answer as an OpenAI-compatible endpoint does.")

    def _message(self, turn: Turn) -> dict[str, Any]:
        if len(turn.parts) == 1 and isinstance(turn.parts[0], str):
            return {"role": turn.role, "content": turn.parts[0]}
        content = [
            {"type": "text", "text": part}
            if isinstance(part, str)
            else {"type": "image_url", "image_url": {"url": self._data_url(part)}}
            for part in turn.parts
        ]
        return {"role": turn.role, "content": content}

    @cachedmethod(lambda self: self._data_urls, lambda _, image: image.sha256, lambda self: self._lock)
    def _data_url(self, image: ImageFile) -> str:
        frame, file = first_frame(image, self._tile), io.BytesIO()
        Image.frombytes("RGB", frame.size, frame.rgb).save(file, "PNG", compress_level=1)
        return "data:image/png;base64," + pybase64.b64encode_as_string(file.getbuffer())


def _endpoint(text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        if (url := httpx.URL(text.strip())).scheme in ("http", "https") and url.host:
            return url
    raise InvalidRequest("--chat-url should be a URL, such as http://127.0.0.1:8000/v1.")
