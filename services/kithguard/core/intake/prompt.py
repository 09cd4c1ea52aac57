"""The positive prompt, from the text that generators leave in their files."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kithguard.core.intake.comfyui import positive_texts
from kithguard.core.limits import MIB

TEXT_KEYS = ("prompt", "parameters", "invokeai_metadata", "Software", "Description", "Comment")
MAX_TEXT_BYTES = 16 * MIB
# JSON made of empty containers grows about this much when it is parsed.
_PARSED_GROWTH = 40
_MOST_CONTAINERS = 100_000

_NEGATIVE_LINE = re.compile(r"^[ \t]*Negative prompt:", re.MULTILINE)
_UP_TO_LAST_SETTINGS_LINE = re.compile(r"(.*)^Steps: \d", re.MULTILINE | re.DOTALL)


def memory_for_text(length: int) -> int:
    return min(length, MAX_TEXT_BYTES) * _PARSED_GROWTH


def prompt_in_texts(texts: Mapping[str, str]) -> str | None:
    """From a PNG's text chunks."""
    return (
        _joined(positive_texts(_json_object(texts.get("prompt", ""))))
        or _in_parameters(texts.get("parameters", ""))
        or _joined([_json_object(texts.get("invokeai_metadata", "")).get("positive_prompt")])
        or _joined(_novelai_texts(texts))
    )


def prompt_in_comment(comment: str) -> str | None:
    """From an EXIF comment, where cameras and people also write things that are not prompts."""
    return _in_parameters(comment) if _looks_like_json(comment) or _prompt_end(comment) else None


def _in_parameters(text: str) -> str | None:
    # Fooocus writes JSON. AUTOMATIC1111 writes lines, and a prompt there can itself be JSON.
    end = _prompt_end(text)
    if end is None and _looks_like_json(text):
        fields = _json_object(text)
        return _joined([fields.get("prompt", fields.get("Prompt"))])
    return _joined([text[:end]])


def _prompt_end(text: str) -> int | None:
    if negative := _NEGATIVE_LINE.search(text):
        return negative.start()
    settings = _UP_TO_LAST_SETTINGS_LINE.match(text)
    return settings.end(1) if settings else None


def _novelai_texts(texts: Mapping[str, str]) -> Iterator[object]:
    if not texts.get("Software", "").startswith("NovelAI"):
        return
    settings = _json_object(texts.get("Comment", ""))
    yield texts.get("Description") or settings.get("prompt")
    match settings:
        case {"v4_prompt": {"caption": {"char_captions": list(characters)}}}:
            yield from (each.get("char_caption") for each in characters if isinstance(each, dict))


def _looks_like_json(text: str) -> bool:
    return re.match(r'\s*\{\s*["}]', text) is not None


def _json_object(text: str) -> dict[str, Any]:
    # Parsing holds the interpreter, and millions of empty lists would hold it for seconds.
    if text.count("[") + text.count("{") > _MOST_CONTAINERS:
        return {}
    # Not orjson: ComfyUI writes NaN.
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _joined(texts: Iterable[object]) -> str | None:
    distinct = dict.fromkeys(text.strip() for text in texts if isinstance(text, str))
    # JSON can spell half a surrogate pair, which nothing downstream could encode.
    return "\n".join(filter(None, distinct)).encode(errors="replace").decode() or None
