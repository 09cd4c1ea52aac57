"""TIFF's directories of tags, which EXIF and JPEG's multi-picture index also use.

Pillow's reader warns and carries on when one is cut short, which would hide a TIFF's lost pages.
"""

import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kithguard.core.intake.source import BlockBudget, take

_WIDTHS = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8}
_BIG_TIFF = 43


@dataclass(frozen=True)
class Directory:
    data: bytes | memoryview
    order: str
    offset: int
    # For each tag: where its values start, how wide each is, and how many there are.
    entries: dict[int, tuple[int, int, int]]
    next_offset: int

    def raw(self, tag: int) -> memoryview:
        start, width, count = self.entries.get(tag, (0, 1, 0))
        return take(self.data, start, width * count)

    def numbers(self, tag: int) -> NDArray[np.uint64]:
        width = self.entries[tag][1] if tag in self.entries else 1
        return np.frombuffer(self.raw(tag), f"{self.order}u{width}")

    def number(self, tag: int, default: int = 0) -> int:
        numbers = self.numbers(tag)
        return int(numbers[0]) if len(numbers) else default


def read_directory(data: bytes | memoryview, budget: BlockBudget, offset: int | None = None) -> Directory:
    """The directory at `offset`, or else the first."""
    order = "<" if bytes(data[:2]) == b"II" else ">"

    def number(code: str, start: int) -> int:
        return int(struct.unpack(order + code, take(data, start, struct.calcsize(order + code)))[0])

    count_code, count_width, code, width = (
        ("Q", 8, "Q", 8) if number("H", 2) == _BIG_TIFF else ("H", 2, "I", 4)
    )
    if offset is None:
        offset = number(code, width)
    layout = struct.Struct(f"{order}HH{code}{code}")
    start = offset + count_width
    table = take(data, start, number(count_code, offset) * layout.size)
    budget.spend(len(table) // layout.size)
    entries = {}
    for tag, kind, count, pointer in layout.iter_unpack(table):
        start += layout.size
        value_width = _WIDTHS.get(kind, 1)
        entries[tag] = (start - width if value_width * count <= width else pointer, value_width, count)
    return Directory(data, order, offset, entries, number(code, start))
