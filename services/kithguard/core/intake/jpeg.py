"""JPEG, and MPO: several JPEGs in one file."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO

from PIL.JpegImagePlugin import JpegImageFile

from kithguard.core.errors import InvalidImage, TooLarge
from kithguard.core.intake.exif import EXIF_PREFIX, orientation_in, prompt_in_exif
from kithguard.core.intake.prompt import memory_for_text
from kithguard.core.intake.source import BlockBudget, Size, Source, Truncated, View, check_frame_count, take
from kithguard.core.intake.tags import read_directory

# Each scan is a pass over the whole image, however few bytes it takes. Encoders write about ten.
MAX_SCANS = 100

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_START, _END = b"\xff\xd8", b"\xff\xd9"
_SCAN, _APP1, _APP2, _COMMENT = 0xDA, 0xE1, 0xE2, 0xFE
_FRAME_HEADERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_SEQUENTIAL, _PROGRESSIVE = (0xC0, 0xC1), 0xC2
# All but JFIF's and Adobe's, which say how colour is coded.
_METADATA = frozenset(range(0xE1, 0xF0)) - {0xEE} | {_COMMENT}
_ICC_PREFIX, _INDEX_PREFIX = b"ICC_PROFILE\0", b"MPF\0"
_INDEX_TAG, _PREVIEW_CLASS = 0xB002, 1
_AUXILIARY = re.compile(rb"hdr-gain-map|HDRGainMap|AuxiliaryImageType|urn:iso:std:iso:ts:21496")


def read(data: bytes) -> Source:
    budget = BlockBudget()
    first = _Jpeg(data, 0, budget)
    pictures = [first, *_further_pictures(first, budget)]
    # With several scans, libjpeg holds every coefficient: two bytes a channel.
    bytes_per_pixel = 4 if all(picture.single_pass for picture in pictures) else 12

    def views() -> Iterator[View]:
        return (picture.view() for picture in pictures)

    sizes = [picture.size for picture in pictures]
    return Source(
        sizes, views, bytes_per_pixel, lambda: prompt_in_exif(first.exif), memory_for_text(len(first.exif))
    )


class _Jpeg:
    def __init__(self, data: bytes, start: int, budget: BlockBudget) -> None:
        self.data = data
        self.size: Size = (0, 0)
        self.exif = b""
        self.auxiliary = False
        self.index_start: int | None = None
        self._profile_parts: dict[bytes, memoryview] = {}
        self._tables = bytearray(_START)
        self._scans: list[int] = []
        self._coding = 0
        self.end = self._walk(start + 2, budget)

    @property
    def single_pass(self) -> bool:
        return self._coding in _SEQUENTIAL and len(self._scans) == 1

    def _walk(self, start: int, budget: BlockBudget) -> int:
        while found := _MARKER.search(self.data, start):
            if found[0] == _END:
                if len(self._scans) < (2 if self._coding == _PROGRESSIVE else 1):
                    break
                return found.end()
            budget.spend()
            marker = found[0][1]
            segment = take(
                self.data, found.start(), 2 + max(2, int.from_bytes(take(self.data, found.end(), 2)))
            )
            start = found.start() + len(segment)
            if marker == _SCAN:
                self._scans.append(found.start())
                if len(self._scans) > MAX_SCANS:
                    raise TooLarge(f"The JPEG file has more than the limit of {MAX_SCANS} scans.")
            elif self._scans:
                continue
            elif marker in _METADATA:
                self._note(marker, segment[4:], found.start() + 4)
            else:
                self._tables += segment
                if marker in _FRAME_HEADERS:
                    height, width = struct.unpack_from(">HH", segment, 5)
                    self.size, self._coding = (width, height), marker
        raise Truncated

    def _note(self, marker: int, body: memoryview, start: int) -> None:
        if marker == _APP1 and body[:6] == EXIF_PREFIX:
            self.exif = self.exif or bytes(body)
        elif marker == _APP2 and body[:12] == _ICC_PREFIX:
            self._profile_parts[bytes(body[12:13])] = body[14:]
        elif marker == _APP2 and body[:4] == _INDEX_PREFIX:
            self.index_start = start + 4
        elif marker in (_APP1, _APP2) and _AUXILIARY.search(body):
            self.auxiliary = True

    def view(self) -> View:
        # On meeting the end marker early, libjpeg paints the remaining rows grey. Given only enough
        # filler for its read-ahead instead, it asks for more data, and that is an error.
        ending = b"\xff\0" * 8 if self.single_pass else _END
        scans = memoryview(self.data)[self._scans[0] : self.end - 2]
        image = JpegImageFile(BytesIO(b"".join([self._tables, scans, ending])))
        if image.size != self.size:  # the limits were checked on ours
            raise InvalidImage("The JPEG file is corrupt: it gives two sizes.")
        image.load()
        profile = b"".join(self._profile_parts[number] for number in sorted(self._profile_parts))
        return View(image, orientation_in(self.exif), profile)


def _further_pictures(first: _Jpeg, budget: BlockBudget) -> Iterator[_Jpeg]:
    """The other views of an MPO, but not previews, gain maps or depth maps, which no one sees as pictures."""
    if first.index_start is None:
        return
    entries: list[tuple[int, int, int]] = []
    with suppress(Truncated, struct.error):  # a broken index leaves an ordinary JPEG
        index = read_directory(memoryview(first.data)[first.index_start : first.end], budget)
        check_frame_count(len(index.raw(_INDEX_TAG)) // 16)
        entries = list(struct.iter_unpack(f"{index.order}III4x", index.raw(_INDEX_TAG)))
    covered = first.end
    for kind, _, offset in sorted(entries[1:], key=lambda entry: entry[2]):
        start = first.index_start + offset
        # Pictures that overlap would each be read in full.
        if kind >> 16 & 0xFF == _PREVIEW_CLASS or start < covered:
            continue
        if first.data.startswith(_START, start):
            picture = _Jpeg(first.data, start, budget)
            covered = picture.end
            if not picture.auxiliary:
                yield picture
        # An editor that saves only the first picture may keep the index, which then has the wrong length.
        elif entries[0][1] == first.end:
            raise Truncated
