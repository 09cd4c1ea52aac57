"""What the cells of a ratings file mean: ids, lists of names, yes/no answers and scores."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from kithguard.core.errors import InvalidRequest
from kithguard.datasets.tables import column_key, flag_of, is_missing

T = TypeVar("T")

_HIGHEST_SCORE = 10
_UNSURE = re.compile(
    r"(.*_)?(unsure|not_sure)(_.*)?|uncertain|unclear|unknown|skip(ped)?|not_applicable"
    r"|(i_)?(don|can)_?t_(know|tell)"
)
_SCORE = re.compile(r"(\d+(?:[.,]\d+)?(?:[eE][+-]\d\d)?)(?:\s*[-–:=(]\s*([^\W\d].*))?")
_FAILED_FORMULA = re.compile(r"#[A-Z/0]+[!?]")
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    name: str
    cells: Sequence[str]
    lines: Sequence[int]

    def mistake(self, row: int, what: str) -> InvalidRequest:
        return InvalidRequest(f"Line {self.lines[row]}, column {self.name}: {what}")

    def read(self, meaning: Callable[[str], T]) -> list[T]:
        """Cells repeat, so each distinct one is read once. `meaning` refuses a cell with a ValueError."""
        meanings = {}
        for cell in dict.fromkeys(self.cells):
            try:
                meanings[cell] = meaning(cell)
            except ValueError as error:
                raise self.mistake(self.cells.index(cell), str(error)) from None
        return [meanings[cell] for cell in self.cells]

    def lists(self) -> list[tuple[str, ...]]:
        """A comma parts names only in a column that has no other separator, as a name may hold one."""
        separator = r"[|;\r\n]" if any(re.search(r"[|;\r\n]", cell) for cell in set(self.cells)) else ","

        def names(cell: str) -> tuple[str, ...]:
            parts = (part.strip().strip("[]{}'\" ") for part in re.split(separator, cell))
            return tuple(part for part in parts if not is_missing(part))

        return self.read(names)


def identity(cell: str) -> str:
    """Ids are text, in which letter case and the width of characters do not count."""
    if is_missing(cell) or _FAILED_FORMULA.fullmatch(cell):
        raise ValueError(f"it is {cell or 'empty'}, which is not an id. Fill it in, or delete the row.")
    if _ROUNDED_ID.fullmatch(cell):
        raise ValueError(f"a spreadsheet has rounded this id to {cell}. Import the column as text.")
    return unicodedata.normalize("NFKC", cell).casefold()


def is_unsure(cell: str) -> bool:
    return cell == "?" or bool(_UNSURE.fullmatch(column_key(cell)))


def score(cell: str) -> float:
    written = _SCORE.fullmatch(cell)
    # A survey numbers every answer, "5 - Unsure" too.
    if written and (caption := written[2]) and (is_unsure(caption) or is_missing(caption.rstrip(")"))):
        return np.nan
    if written and (value := float(written[1].replace(",", "."))) <= _HIGHEST_SCORE:
        return value
    if is_missing(cell) or is_unsure(cell):
        return np.nan
    raise ValueError(f"{cell[:20]!r} is not a score. Write a number from 0 to {_HIGHEST_SCORE}, or unsure.")


def yes_or_no(cell: str) -> float:
    if (flag := flag_of(cell)) is not None:
        return float(flag)
    if is_missing(cell) or is_unsure(cell):
        return np.nan
    raise ValueError(f"{cell[:20]!r} is not yes, no or unsure.")
