"""PNG and APNG. Pillow gets one frame at a time and no metadata, so its caps on text never apply."""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from kithguard.core.errors import InvalidImage
from kithguard.core.intake.animation import PLAYBACK_BYTES_PER_PIXEL, Disposal, Placement, play
from kithguard.core.intake.exif import orientation_in, prompt_in_exif
from kithguard.core.intake.profiles import MAX_PROFILE_BYTES
from kithguard.core.intake.prompt import MAX_TEXT_BYTES, TEXT_KEYS, memory_for_text, prompt_in_texts
from kithguard.core.intake.source import (
    BlockBudget,
    Source,
    Truncated,
    View,
    check_frame_count,
    check_frame_size,
    take,
)

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_DISPOSALS = (Disposal.KEEP, Disposal.CLEAR, Disposal.RESTORE)
_DEFLATE_RATIO = 1032
_GREY, _RGB = 0, 2
_UNWRITTEN = b"\x5a\xc3\x17\xe9\x3c\x81\x6d"


@dataclass
class _Frame:
    place: Placement
    # Where each of its data chunks starts.
    chunks: list[int] = field(default_factory=list)


def read(data: bytes) -> Source:
    file = _Png(data)
    count = len(file.frames) + (file.still is not None)
    bytes_per_pixel = 4 + (PLAYBACK_BYTES_PER_PIXEL if file.frames else 0) + (12 if file.depth == 16 else 0)
    return Source([file.size] * count, file.views, bytes_per_pixel, file.prompt, file.metadata_bytes())


class _Png:
    def __init__(self, data: bytes) -> None:
        self.data = data
        kind, self.header = self._chunk(len(_SIGNATURE), verify=True)
        if not data.startswith(_SIGNATURE) or kind != b"IHDR":
            raise InvalidImage("The PNG file is corrupt: its header is missing.")
        width, height, self.depth, self.colour, self.interlaced = struct.unpack(">IIBBxxB", self.header)
        self.size = width, height
        check_frame_size(self.size)
        # The image that is outside any animation: all there is of a plain PNG.
        self.still: _Frame | None = None
        self.frames: list[_Frame] = []
        self.extras: dict[bytes, memoryview] = {}
        self.texts: dict[str, tuple[bytes, memoryview]] = {}
        self._walk()

    def _chunk(self, start: int, *, verify: bool = False) -> tuple[bytes, memoryview]:
        length, kind = struct.unpack(">I4s", take(self.data, start, 8))
        chunk = take(self.data, start + 4, length + 8)
        if verify and zlib.crc32(chunk[:-4]) != int.from_bytes(chunk[-4:]):
            raise InvalidImage("The PNG file is corrupt: a checksum does not match.")
        return kind, chunk[4:-4]

    def _walk(self) -> None:
        budget, start, kind, has_pixels = BlockBudget(), len(_SIGNATURE), b"", False
        while kind != b"IEND":
            budget.spend()
            kind, body = self._chunk(start)
            animated = b"acTL" in self.extras
            if kind == b"IDAT":
                if not has_pixels and not self.frames:
                    self.still = _Frame(Placement(0, 0, self.size))
                (self.still or self.frames[0]).chunks.append(start)
                has_pixels = True
            elif kind == b"fcTL" and animated:
                self.frames.append(_Frame(self._placement(body)))
                check_frame_count(len(self.frames))
            elif kind == b"fdAT" and animated:
                self.frames[-1].chunks.append(start)
            # Viewers ignore these after the pixels; a late tRNS must not hide what they show.
            elif kind == b"eXIf" or (kind in (b"PLTE", b"tRNS", b"iCCP", b"acTL") and not has_pixels):
                self.extras.setdefault(kind, self._chunk(start, verify=kind in (b"PLTE", b"tRNS"))[1])
            elif kind in (b"tEXt", b"zTXt", b"iTXt"):
                key = str(body[:80], "latin-1").partition("\0")[0]
                if key in TEXT_KEYS:
                    self.texts.setdefault(key, (kind, body[len(key) + 1 :]))
            start += len(body) + 12
        declared = int.from_bytes(self.extras.get(b"acTL", b"")[:4])
        check_frame_count(declared)
        if not has_pixels or len(self.frames) < declared:
            raise Truncated

    def _placement(self, control: memoryview) -> Placement:
        width, height, left, top, disposal, blend = struct.unpack(">4xIIII4xBB", control)
        if left + width > self.size[0] or top + height > self.size[1]:
            raise InvalidImage("The PNG file is corrupt: a frame lies outside the image.")
        return Placement(left, top, (width, height), bool(blend), _DISPOSALS[disposal])

    def views(self) -> Iterator[View]:
        orientation = orientation_in(bytes(self.extras.get(b"eXIf", b"")))
        packed_profile = bytes(self.extras.get(b"iCCP", b"")).partition(b"\0")[2][1:]
        profile = _inflated(packed_profile, MAX_PROFILE_BYTES)
        if self.still:
            yield View(self._decoded(self.still), orientation, profile)
        if self.frames:
            for canvas in play(self.size, ((self._decoded(frame), frame.place) for frame in self.frames)):
                yield View(canvas, orientation, profile)

    def _decoded(self, frame: _Frame) -> Image.Image:
        file = self._standalone(frame)
        image = PngImageFile(BytesIO(file))
        _load_every_row(image, interlaced=self.interlaced)
        key = image.info.get("transparency")
        # Pillow rescales these two depths and leaves the transparent colour as it was.
        if key is not None and self.colour == _GREY and self.depth in (2, 4):
            image.info["transparency"] = key % 2**self.depth * 255 // (2**self.depth - 1)
        elif key is not None and self.colour == _RGB and self.depth == 16:
            low_bytes = PngImageFile(BytesIO(file))
            low_bytes.tile = [low_bytes.tile[0]._replace(args="RGB;16L")]
            high, low = np.array(divmod(np.array(key), 256), np.uint8)
            shown = (np.asarray(image) != high).any(axis=2) | (np.asarray(low_bytes) != low).any(axis=2)
            del image.info["transparency"]
            image.putalpha(Image.fromarray(shown))
        return image

    def _standalone(self, frame: _Frame) -> bytes:
        chunks = (self._chunk(start, verify=True) for start in frame.chunks)
        pixels = [body[4:] if kind == b"fdAT" else body for kind, body in chunks]
        header = struct.pack(">II", *frame.place.size) + self.header[8:]
        colours = [_packed(kind, self.extras[kind]) for kind in (b"PLTE", b"tRNS") if kind in self.extras]
        pixels_start = struct.pack(">I4s", sum(map(len, pixels)), b"IDAT")
        return b"".join([_SIGNATURE, _packed(b"IHDR", header), *colours, pixels_start, *pixels])

    def prompt(self) -> str | None:
        texts = {key: _text(kind, bytes(body)) for key, (kind, body) in self.texts.items()}
        return prompt_in_texts(texts) or prompt_in_exif(bytes(self.extras.get(b"eXIf", b"")))

    def metadata_bytes(self) -> int:
        lengths = [
            len(body) * (_DEFLATE_RATIO if _is_packed(kind, body) else 1)
            for kind, body in self.texts.values()
        ]
        profile = min(len(self.extras.get(b"iCCP", b"")) * _DEFLATE_RATIO, MAX_PROFILE_BYTES)
        return sum(map(memory_for_text, [*lengths, len(self.extras.get(b"eXIf", b""))])) + 4 * profile


def _load_every_row(image: PngImageFile, *, interlaced: bool) -> None:
    """Pillow stops quietly where the compressed stream does, so the row that it writes last is marked."""
    width, height = image.size
    if width < 64:  # so short a mark could be the image's own pixels
        image.load()
        return
    row = height - 1 - (height % 2 if interlaced and height > 1 else 0)
    box = (0, row, 64, row + 1)
    mark = Image.frombytes(image.mode, (64, 1), _UNWRITTEN * 40)
    blank = Image.new(image.mode, image.size, None)
    blank.paste(mark, box)
    image.im = blank.im
    image.load()
    if image.crop(box).tobytes() == mark.tobytes():
        raise Truncated


def _packed(kind: bytes, body: bytes | memoryview) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def _is_packed(kind: bytes, body: bytes | memoryview) -> bool:
    return kind == b"zTXt" or (kind == b"iTXt" and body[:1] == b"\1")


def _text(kind: bytes, body: bytes) -> str:
    text = body
    if kind == b"zTXt":
        text = body[1:]
    elif kind == b"iTXt":
        text = body[2:].split(b"\0", 2)[-1]
    if _is_packed(kind, body):
        text = _inflated(text, MAX_TEXT_BYTES)
    return (
        text.decode("utf-8" if kind == b"iTXt" else "latin-1", "replace")
        if len(text) <= MAX_TEXT_BYTES
        else ""
    )


def _inflated(packed: bytes, limit: int) -> bytes:
    """Empty when it is damaged or would pass the limit."""
    inflater = zlib.decompressobj()
    try:
        plain = inflater.decompress(packed, limit)
    except zlib.error:
        return b""
    return plain if inflater.eof else b""
