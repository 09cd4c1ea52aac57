"""What is said to vLLM, and how its answers are read."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pybase64
from PIL import Image

from kithguard.core.errors import Unavailable
from kithguard.core.picture import Frame

# vLLM's queue counts questions, and a call with more than it holds could never be admitted.
QUESTIONS_A_CALL = 128

# What vLLM writes for a probability that it did not compute.
_NO_VALUE = -9999.0


@dataclass(frozen=True)
class AnswerTokens:
    yes: tuple[int, ...]
    no: tuple[int, ...]


def data_url(frame: Frame) -> str:
    # BMP is lossless and is little more than a copy to write and to read.
    file = io.BytesIO()
    Image.frombytes("RGB", frame.size, frame.rgb).save(file, "BMP")
    return "data:image/bmp;base64," + pybase64.b64encode_as_string(file.getbuffer())


def conversations(frame: Frame, questions: Sequence[str]) -> list[list[dict[str, Any]]]:
    """One turn a question. The first carries the pixels, and the rest name them by their hash."""
    named = {"type": "image_url", "image_url": None, "uuid": frame.digest}
    carried = {**named, "image_url": {"url": data_url(frame)}}
    return [
        [{"role": "user", "content": [named if index else carried, {"type": "text", "text": question}]}]
        for index, question in enumerate(questions)
    ]


def batch_request(model: str, frame: Frame, questions: Sequence[str], tokens: AnswerTokens) -> dict[str, Any]:
    return {
        "model": model,
        "messages": conversations(frame, questions),
        "max_tokens": 1,
        "temperature": 0,
        "logprobs": True,
        "logprob_token_ids": [*tokens.yes, *tokens.no],
        "return_tokens_as_token_ids": True,
    }


def text_request(model: str, frame: Frame, instruction: str, max_tokens: int) -> dict[str, Any]:
    messages = conversations(frame, [instruction])
    return {"model": model, "messages": messages, "max_tokens": max_tokens, "temperature": 0}


def read_text(reply: Any) -> str:
    try:
        return str.strip(reply["choices"][0]["message"]["content"])
    except (LookupError, TypeError):
        raise Unavailable("vLLM's reply has no text.") from None


def read_log_odds(reply: Any, count: int, tokens: AnswerTokens) -> list[float]:
    try:
        choices = {choice["index"]: choice["logprobs"]["content"][0] for choice in reply["choices"]}
        tables = [
            {entry["token"]: entry["logprob"] for entry in choices[index]["top_logprobs"]}
            for index in range(count)
        ]
        return [_log_total(table, tokens.yes) - _log_total(table, tokens.no) for table in tables]
    except (LookupError, TypeError, ValueError):
        raise Unavailable("vLLM's reply lacks the probability of yes or no for a question.") from None


def _log_total(table: dict[str, float], token_ids: Sequence[int]) -> float:
    values = [table[f"token_id:{token_id}"] for token_id in token_ids]
    if not all(_NO_VALUE < value < math.inf for value in values):
        raise ValueError("not a log-probability")
    top = max(values)
    return top + math.log(sum(math.exp(value - top) for value in values))
