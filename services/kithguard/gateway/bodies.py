"""REST bodies: JSON and form fields, read within a memory reservation."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import from_json
from starlette.formparsers import MultiPartException, MultiPartParser

from kithguard.core import limits
from kithguard.core.errors import InvalidRequest, KithguardError, TooLarge, invalid_fields
from kithguard.core.intake import decode_base64
from kithguard.gateway.fetch import fetch_image
from kithguard.gateway.images import INLINE_BYTES
from kithguard.gateway.request import ModerationRequest
from kithguard.transport.http import body_chunks

Reserve = Callable[[int], None]
Body = TypeVar("Body", bound=BaseModel)

# Limits count the images' own bytes. Base64 with line breaks is 1.4 times that; the rest is for prompts.
REQUEST_BYTES = int(2 * limits.IMAGE_BYTES * 1.45) + 2 * limits.MIB
BATCH_BYTES = int(limits.BATCH_BYTES * 1.45) + 16 * limits.MIB
# A body is held as bytes, as parsed text, and as the decoded file.
_COPIES = 3
_MOST_VALUES = 20_000
_STRING_OR_MARK = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[,\[{]', re.DOTALL)
_IMAGE_FIELDS = ("image", "source_image")


class ModerateBody(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    image: str | bytes = Field(description="Base64, a data URL, an upload, or an https URL on a listed host.")
    prompt: str | None = Field(None, description="What the user asked for. If blank, read from the file.")
    revised_prompt: str | None = Field(None, description="Selects communities, and excuses nothing.")
    source_image: str | bytes | None = Field(None, description="For an edit, the original.")
    communities: list[str] | None = Field(None, description="Checked whatever the prompt says.")
    explain: bool | None = Field(False, description="Adds `signals` and a written `explanation`.")
    store: bool | None = Field(True, description="False keeps nothing of the request.")

    async def to_request(self, hosts: Sequence[str], reserve: Reserve) -> ModerationRequest:
        source = None
        if self.source_image is not None and self.source_image != "":
            try:
                source = await _image_bytes(self.source_image, hosts, reserve)
            except KithguardError as error:
                raise error.about("source_image") from None
        return ModerationRequest(
            image=await _image_bytes(self.image, hosts, reserve),
            prompt=self.prompt,
            revised_prompt=self.revised_prompt,
            source_image=source,
            communities=self.communities or (),
            store=self.store is not False,
            explain=bool(self.explain),
        )


class BatchBody(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    # Each is validated alone, so that a bad one fails no other.
    items: list[Any] = Field(description="Requests, as for /v1/moderate.")

    def check_limits(self) -> None:
        if len(self.items) > limits.BATCH_ITEMS:
            raise TooLarge(f"The batch has {len(self.items)} items; the limit is {limits.BATCH_ITEMS}.")
        images = [item.get(name) for item in self.items if isinstance(item, dict) for name in _IMAGE_FIELDS]
        characters = sum(
            len(text) - text.count("\n") - text.count("\r") for text in images if isinstance(text, str)
        )
        if characters * 3 // 4 > limits.BATCH_BYTES + 100 * len(images):
            raise TooLarge("The batch's images are over the limit of 256 MiB.")


class _FormParser(MultiPartParser):
    # An upload is never written to disk.
    spool_max_size = REQUEST_BYTES
    # The stock parser drops a last field that was cut short, and that could be the prompt.
    ended = False

    def on_part_end(self) -> None:
        # It would also read any other encoding as Latin-1, and a garbled prompt selects no community.
        if self._current_part.file is None:
            _text(self._current_part.field_name, self._current_part.data)
        super().on_part_end()

    def on_end(self) -> None:
        self.ended = True


def validate(kind: type[Body], data: Any, *, strict: bool = True) -> Body:
    if not isinstance(data, dict):
        raise InvalidRequest(f"Expected a JSON object with the field {next(iter(kind.model_fields))}.")
    try:
        return kind.model_validate(data, strict=strict)
    except ValidationError as error:
        # An image may be text or bytes, and one complaint about it is enough.
        mistakes = {each["loc"][:1]: {**each, "loc": each["loc"][:1]} for each in reversed(error.errors())}
        raise invalid_fields(list(reversed(mistakes.values()))) from None


async def read_json(request: Request, limit: int, reserve: Reserve) -> Any:
    body = b"".join([chunk async for chunk in _reserved(request, limit, reserve)])
    if _has_too_many_values(body):
        raise TooLarge("The body has more JSON values than any request needs.")
    with suppress(ValueError):
        # Not orjson, which reserves eleven times the body's size, and crashes if it cannot have it.
        return from_json(body, cache_strings=False)
    try:
        # The first is several times quicker, but refuses a whole batch for half an emoji in one cut prompt.
        return json.loads(body.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        where = f" {error.msg} at character {error.pos}." if isinstance(error, json.JSONDecodeError) else ""
        raise InvalidRequest(
            f"The body is not valid JSON in UTF-8.{where} To upload a file, use multipart/form-data."
        ) from None


def _has_too_many_values(body: bytes) -> bool:
    """Parsed, a tiny value takes some fifty times the room of its text."""
    # Searching for a few marks is far quicker than reading strings, and settles nearly every body.
    if all(_has_few(mark, body) for mark in b",[{"):
        return False
    return next(islice(_STRING_OR_MARK.finditer(body), 2 * _MOST_VALUES, None), None) is not None


def _has_few(mark: int, body: bytes) -> bool:
    after = 0
    return any((after := body.find(mark, after) + 1) == 0 for _ in range(_MOST_VALUES // 3))


async def read_form(request: Request, reserve: Reserve) -> ModerateBody:
    chunks = _reserved(request, REQUEST_BYTES, reserve)
    parser = _FormParser(request.headers, chunks, max_part_size=REQUEST_BYTES)
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise InvalidRequest(f"The form could not be read: {error.message}") from None
    if not parser.ended:
        raise InvalidRequest("The form ends before its closing boundary.")
    fields: dict[str, Any] = {"communities": []}
    for name, part in form.multi_items():
        value: str | bytes = part if isinstance(part, str) else await part.read()
        if isinstance(value, bytes) and name not in _IMAGE_FIELDS and name in ModerateBody.model_fields:
            value = _text(name, value)
        if name == "communities" and isinstance(value, str):
            # Repeated fields, a list with commas, or a JSON array: ids hold none of these marks.
            room = max(0, limits.NAMED_COMMUNITIES - len(fields[name]))
            fields[name] += [item.strip('[]" \t\r\n') for item in value.split(",", room)]
        elif name in fields:
            raise InvalidRequest(
                f"{name[:80]}: Given more than once. Use /v1/moderate/batch for several images."
            )
        # A browser sends an unused field empty, and an unused file input with no name either.
        elif value or name == "image" or (name in _IMAGE_FIELDS and getattr(part, "filename", None)):
            fields[name] = value
    await form.close()
    return validate(ModerateBody, fields, strict=False)


def _text(field: str, value: bytes | bytearray) -> str:
    with suppress(UnicodeDecodeError):
        if 0 not in value:
            return value.decode("utf-8-sig")
    raise InvalidRequest(f"{field[:80]}: Should be UTF-8 text, or an upload with a file name.")


async def _reserved(request: Request, limit: int, reserve: Reserve) -> AsyncGenerator[bytes, None]:
    async for chunk in body_chunks(request, limit):
        reserve(_COPIES * len(chunk))
        yield chunk


async def _image_bytes(value: str | bytes, hosts: Sequence[str], reserve: Reserve) -> bytes:
    if isinstance(value, bytes):
        return value
    if "://" in value[:12] and not value.startswith("data:"):
        return await fetch_image(value, hosts, reserve)
    return (
        decode_base64(value)
        if len(value) < 4 * INLINE_BYTES
        else await asyncio.to_thread(decode_base64, value)
    )
