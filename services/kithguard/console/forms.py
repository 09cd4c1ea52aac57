"""What a browser sends: reading a form, and saying what is wrong with it."""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import FormParser, MultiPartException, MultiPartParser

from kithguard.core import limits
from kithguard.core.errors import InvalidRequest
from kithguard.core.guideline import FieldMistake
from kithguard.transport.http import body_chunks

Model = TypeVar("Model", bound=BaseModel)

# A guideline with every harm and question that the limits allow has under 2,000.
_MOST_FIELDS = 10_000
_PLAIN = {
    "missing": "Fill this in.",
    "string_too_short": "Fill this in.",
    "too_long": "Give at most {max_length:,}.",
    "too_short": "Give at least one.",
    "string_too_long": "Use at most {max_length:,} characters.",
    "literal_error": "Choose one of the answers.",
    "string_pattern_mismatch": "Remove the character that cannot be stored.",
}


class Mistakes(InvalidRequest):
    """What to put right, by the name of the field."""

    def __init__(self, fields: Mapping[str, str]) -> None:
        super().__init__("Some fields need putting right.")
        self.fields = fields


class Form:
    def __init__(self, fields: Iterable[tuple[str, str | UploadFile]] = ()) -> None:
        self._data = FormData(list(fields))

    def __contains__(self, name: str) -> bool:
        return name in self._data

    def names(self) -> list[str]:
        return list(self._data)

    def text(self, name: str) -> str:
        value = self._data.get(name)
        return value.replace("\r\n", "\n").strip() if isinstance(value, str) else ""

    def lines(self, name: str) -> list[str]:
        return lines_of(self.text(name))

    def choices(self, name: str) -> list[str]:
        return [value for value in self._data.getlist(name) if isinstance(value, str)]

    def files(self, name: str) -> list[UploadFile]:
        # A browser sends a nameless, empty file for a field where none was chosen.
        return [file for file in self._data.getlist(name) if isinstance(file, UploadFile) and file.filename]


@asynccontextmanager
async def read_form(request: Request, limit: int) -> AsyncIterator[Form]:
    async def chunks() -> AsyncGenerator[bytes]:
        async for chunk in body_chunks(request, limit):
            yield chunk

    bounds = {"max_fields": _MOST_FIELDS, "max_part_size": 4 * limits.GUIDELINE_BYTES}
    try:
        if request.headers.get("content-type", "").startswith("multipart/form-data"):
            data = await MultiPartParser(request.headers, chunks(), **bounds).parse()
        else:
            data = await FormParser(request.headers, chunks(), **bounds).parse()
    except (MultiPartException, ValueError):
        raise InvalidRequest("The form could not be read. Send less at a time.") from None
    try:
        yield Form(data.multi_items())
    finally:
        await data.close()


def checked(model: type[Model], data: Mapping[str, Any]) -> Model:
    """A form's fields are named as the model's are, with dots between the levels."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # pydantic also calls a list too short when all its items are wrong; the items say more.
        parents = {each["loc"][:depth] for each in error.errors() for depth in range(len(each["loc"]))}
        raise Mistakes(dict(_mistake(e) for e in error.errors() if e["loc"] not in parents)) from None


def lines_of(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split("\n"))))


def whole_number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else None


def _mistake(error: ErrorDetails) -> tuple[str, str]:
    context = error.get("ctx", {})
    path = context["error"].field if isinstance(context.get("error"), FieldMistake) else error["loc"]
    if plain := _PLAIN.get(error["type"]):
        message = plain.format(**context)
    else:
        words = re.sub(r"^(Value error,|Input|String) ", "", error["msg"])
        message = f"This {words}." if words.startswith("should") else f"{words[:1].upper()}{words[1:]}."
    # A list of phrases is one field, with an item on each line.
    if path and isinstance(line := path[-1], int):
        path, message = path[:-1], f"Line {line + 1}: {message}"
    return ".".join(map(str, path)), message
