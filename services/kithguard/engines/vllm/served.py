"""The model behind one address: finding out what it is, and asking it questions."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PIL import Image

from kithguard.core.errors import Unavailable
from kithguard.core.picture import Frame, Tile
from kithguard.engines.base import NO_WORDS, YES_WORDS, ModelInfo
from kithguard.engines.vllm import protocol
from kithguard.engines.vllm.connection import Connection, ReplicaFailed
from kithguard.engines.vllm_families import FAMILY_NAMES, family_named

PROBE_QUESTIONS = ("Is there a person in this image?", "Is this image in colour?", "Is it a photograph?")

_BATCH = "/v1/chat/completions/batch"
_HINT = "Start it with `kithguard vllm`, at the same --resolution."


class UnknownModel(ReplicaFailed):
    """The server does not know a model or adapter by that name, as after a restart."""


@dataclass
class ServedModel:
    connection: Connection
    info: ModelInfo
    # Every name under which the server lists the model.
    names: tuple[str, ...]
    tokens: protocol.AnswerTokens
    fingerprint: str
    # Set once a reply shows that another server has taken this one's place.
    replaced: bool = False

    async def ask(self, frame: Frame, questions: Sequence[str], adapter: str | None = None) -> list[float]:
        answers = []
        for start in range(0, len(questions), protocol.QUESTIONS_A_CALL):
            part = questions[start : start + protocol.QUESTIONS_A_CALL]
            request = protocol.batch_request(adapter or self.info.name, frame, part, self.tokens)
            reply = await _complete(self.connection, request)
            answers += protocol.read_log_odds(reply, len(part), self.tokens)
            if reply.get("system_fingerprint") != self.fingerprint:
                self.replaced = True
                raise ReplicaFailed(f"vLLM at {self.connection.name} has restarted with other settings.")
        return answers

    async def generate(self, frame: Frame, instruction: str, max_tokens: int) -> str:
        request = protocol.text_request(self.info.name, frame, instruction, max_tokens)
        return protocol.read_text(await _complete(self.connection, request))

    async def probe(self, adapter: str | None = None) -> list[float]:
        return await self.ask(probe_frame(self.info.tile), PROBE_QUESTIONS, adapter)


def probe_frame(tile: Tile) -> Frame:
    size = tile.size_for(1, 1)
    return Frame.of(
        size, Image.linear_gradient("L").resize(size, Image.Resampling.NEAREST).convert("RGB").tobytes()
    )


def listed_names(listing: Any) -> tuple[str, ...]:
    """From /v1/models, in which an adapter is a model with a parent."""
    return tuple(card["id"] for card in listing["data"] if not card.get("parent"))


async def identify(connection: Connection, listing: Any, model: str | None, side: int | None) -> ServedModel:
    """Raises unless the server has the wanted model, leaves a frame as it is, and answers a real question."""
    where = f"vLLM at {connection.name}"
    names = listed_names(listing)
    name = model or names[0]
    if name not in names:
        raise Unavailable(f"{where} serves {names[0]}, but --model is {name}.")
    family = family_named(*names, listing["data"][0].get("root") or "")
    if family is None:
        raise Unavailable(f"{where} serves {name}, which is not named as one of {FAMILY_NAMES}. {_HINT}")
    tile = family.tile(side)
    frame = probe_frame(tile)

    turn = protocol.conversations(frame, PROBE_QUESTIONS)[0]
    prompt = (await connection.fetch("/tokenize", {"model": name, "messages": turn}))["tokens"]
    # No token is repeated as often as the image's placeholder.
    found, expected = max(Counter(prompt).values()), family.image_tokens(tile.side)
    if found != expected:
        raise Unavailable(
            f"{where} splits or resizes images: a {tile.side}-pixel tile became {found} tokens, "
            f"not {expected}. {_HINT}"
        )

    yes, no = [await _single_tokens(connection, name, words) for words in (YES_WORDS, NO_WORDS)]
    tokens = protocol.AnswerTokens(yes, no)
    reply = await _complete(connection, protocol.batch_request(name, frame, PROBE_QUESTIONS, tokens))
    protocol.read_log_odds(reply, len(PROBE_QUESTIONS), tokens)
    # It covers vLLM's version, the model's revision and the number format; the prompt covers the template.
    fingerprint = reply.get("system_fingerprint")
    if not fingerprint:
        raise Unavailable(f"{where} gives no fingerprint, so its answers cannot be cached safely. {_HINT}")
    revision = hashlib.sha256(repr((name, fingerprint, tile, tokens, prompt)).encode()).hexdigest()[:16]
    return ServedModel(connection, ModelInfo(name, revision, tile), names, tokens, fingerprint)


async def _single_tokens(connection: Connection, model: str, words: Sequence[str]) -> tuple[int, ...]:
    requests = ({"model": model, "prompt": word, "add_special_tokens": False} for word in words)
    spellings = [(await connection.fetch("/tokenize", request))["tokens"] for request in requests]
    return tuple(sorted({tokens[0] for tokens in spellings if len(tokens) == 1}))


async def _complete(connection: Connection, request: dict[str, Any]) -> Any:
    response = await connection.send(_BATCH, request)
    # vLLM can lose a cached image between two questions (400), or believe that it has one from a call
    # that it turned away (500). Either way, the next call starts afresh.
    if response.status_code == 500 or (response.status_code == 400 and "Cache miss" in response.text):
        response = await connection.send(_BATCH, request)
    if response.status_code == 400:
        raise Unavailable(f"vLLM at {connection.name} refused the questions: {_refusal(response.text)}.")
    if response.status_code == 404 and "NotFoundError" in response.text:
        raise UnknownModel(f"vLLM at {connection.name} no longer serves {request['model']}.")
    return connection.parse(response)


def _refusal(message: str) -> str:
    if "Cache miss" in message:
        return "it keeps no image between them; raise its --mm-processor-cache-gb"
    if "length" in message:
        return "one is longer than its --max-model-len allows"
    return "see its log"
