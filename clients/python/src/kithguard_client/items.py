"""What to moderate, and how it is written into a request."""

import base64
import io
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias, cast

from .errors import InvalidRequest

if TYPE_CHECKING:
    from PIL.Image import Image

ImageInput: TypeAlias = "str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | Image"

_IMAGE_BYTES = 64 * 2**20
_CHUNK = 4 * 2**20
# Up to here, compressing a picture takes longer than sending it over a local network.
_UNCOMPRESSED_PIXELS = 2048 * 2048
_PNG_MODES = {"1", "L", "LA", "P", "RGB", "RGBA", "I;16", "I;16B"}
_TIFF_MODES = {"CMYK", "F", "I", "LAB", "I;16L"}


@dataclass(frozen=True)
class Item:
    """One image of a batch, with the arguments of `Client.moderate`."""

    image: ImageInput = field(repr=False)
    prompt: str | None = field(default=None, repr=False)
    revised_prompt: str | None = field(default=None, repr=False)
    source_image: "ImageInput | None" = field(default=None, repr=False)
    communities: Sequence[str] = ()
    explain: bool = False
    store: bool = True

    @property
    def is_encoded(self) -> bool:
        return isinstance(self.image, bytes) and isinstance(self.source_image, bytes | None)

    def files(self) -> dict[str, bytes]:
        source = {} if self.source_image is None else {"source_image": _file_of(self.source_image)}
        return {"image": _file_of(self.image), **source}

    def fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for name, text in (("prompt", self.prompt), ("revised_prompt", self.revised_prompt)):
            if text:
                # A prompt that was cut in the middle of an emoji is not valid UTF-8, and a form takes no NUL.
                fields[name] = text.replace("\0", " ").encode(errors="replace").decode()
        if ids := self.communities:
            fields["communities"] = [ids] if isinstance(ids, str) else list(ids)
        if self.explain:
            fields["explain"] = True
        if not self.store:
            fields["store"] = False
        return fields


def as_json(item: Item) -> bytes:
    """Base64 needs no escaping, so it is spared the JSON encoder's pass over it."""
    parts = [b'"%s":"%s"' % (name.encode(), base64.b64encode(file)) for name, file in item.files().items()]
    if fields := item.fields():
        parts.append(json.dumps(fields)[1:-1].encode())
    return b"{%s}" % b",".join(parts)


def _file_of(image: ImageInput) -> bytes:
    try:
        if isinstance(image, bytes | bytearray | memoryview):
            file = bytes(image)
        elif isinstance(image, str | os.PathLike):
            with Path(image).expanduser().open("rb") as opened:
                file = _content_of(opened)
        elif hasattr(image, "read"):
            file = _content_of(cast(BinaryIO, image))
        elif hasattr(image, "getbands"):
            file = _encoded(image)
        else:
            raise TypeError(f"An image is a path, bytes, a file or a PIL image, not {type(image).__name__}.")
    except OSError as error:
        what = repr(str(error.filename)[:200]) if error.filename else "the image"
        raise InvalidRequest(
            f"Cannot read {what}: {error.strerror or error}.", code="invalid_image"
        ) from None
    if len(file) > _IMAGE_BYTES:
        raise InvalidRequest("The image is over the limit of 64 MiB.", code="too_large")
    return file


def _content_of(file: BinaryIO) -> bytes:
    """From its start, as when an image has just been saved into it. A huge one is not read to its end."""
    if file.seekable():
        file.seek(0)
    chunks, size = [], 0
    while size <= _IMAGE_BYTES and (chunk := file.read(_CHUNK)):
        chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks)


def _encoded(image: "Image") -> bytes:
    """Without loss, and with its frames, its orientation and the text that may hold its prompt."""
    from PIL.PngImagePlugin import PngInfo

    file = io.BytesIO()
    if image.mode not in _PNG_MODES | _TIFF_MODES:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    frame = image.tell()
    animated = getattr(image, "is_animated", False)
    # A PNG may keep these after its pixels.
    image.load()
    options: dict[str, Any] = {"save_all": animated, "exif": image.info.get("exif", b"")}
    if image.mode in _TIFF_MODES or (animated and image.format == "TIFF"):
        image.save(file, "TIFF", **options)
    else:
        texts = PngInfo()
        for key, text in image.info.items():
            if isinstance(key, str) and isinstance(text, str):
                texts.add_text(key, text)
        level = int(animated or image.width * image.height > _UNCOMPRESSED_PIXELS)
        image.save(file, "PNG", compress_level=level, pnginfo=texts, **options)
    image.seek(frame)
    return file.getvalue()
