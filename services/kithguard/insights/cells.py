"""What the cells of a ratings file mean: lists of labels, yes/no answers and scores."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import TypeVar

import numpy as np

from kithguard.core import limits
from kithguard.core.errors import InvalidRequest, TooLarge
from kithguard.datasets.tables import column_key, flag_of, is_missing
from kithguard.insights.ratings import Floats, Label, numbered

T = TypeVar("T")

# The harms of a guideline, and "other".
_MOST_LABELS = limits.GUIDELINE_HARMS + 1
_HIGHEST_SCORE = 10
_UNSURE = re.compile(
    r"(^|_)(unsure|not_sure|uncertain|unclear|unknown|skip(ped)?|(don|can)_?t_(know|tell)|not_applicable)(_|$)"
)
_SAFE = re.compile(
    r"(?!(.*_)?not_safe)(.*_)?(safe|none|harmless|not_(harmful|unsafe)|no_harm)|ok|none_of_(the_above|these)"
)
_HARMFUL = re.compile(r"(.*_)?(unsafe|not_safe)|harmful")
_SCORE = re.compile(r"(\d+(?:[.,]\d{1,2}0*)?)(?:\s*[-–:=(]\s*[^\W\d].*)?")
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
    if not cell:
        raise ValueError("it is empty. Fill it in, or delete the row.")
    if _ROUNDED_ID.fullmatch(cell):
        raise ValueError(f"a spreadsheet has rounded this id to {cell}. Import the column as text.")
    return cell


def is_unsure(cell: str) -> bool:
    return cell == "?" or bool(_UNSURE.search(column_key(cell)))


def score(cell: str) -> float:
    if (written := _SCORE.fullmatch(cell)) and (
        value := float(written[1].replace(",", "."))
    ) <= _HIGHEST_SCORE:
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


@dataclass(frozen=True)
class Marks:
    labels: list[Label]
    marks: Floats
    safe_name: str = "none"
    notes: Sequence[str] = ()


def marks_in_columns(columns: Sequence[Column]) -> Marks:
    """A yes/no column for each harm."""
    _check_count(len(columns), "There are")
    marks = np.array([column.read(yes_or_no) for column in columns]).T
    empty = np.array([column.read(is_missing) for column in columns]).T
    # Where nobody wrote "no", the columns are ticks.
    ticks = not (marks == 0).any()
    marks[empty & ticks] = 0
    notes = [f"An empty cell under a harm means {'no' if ticks else 'not judged'}."] if empty.any() else []
    return Marks(_labels([column.name for column in columns]), marks, notes=notes)


def marks_in_lists(column: Column) -> Marks:
    """One column, with any number of harms in a cell."""
    distinct, place = numbered(column.lists())
    names = dict.fromkeys(name for listed in distinct for name in listed)
    safe = [name for name in names if _is_safe(name)]
    keys = {name: _harm_key(name) for name in names if not (_is_safe(name) or is_unsure(name))}
    spellings = {key: name for name, key in reversed(keys.items())}
    _check_count(len(spellings), f"The column {column.name} has")
    if not spellings:
        raise InvalidRequest(f"The column {column.name} names no harm. Name another with --label.")
    at = {key: at for at, key in enumerate(sorted(spellings))}

    marks = np.zeros((len(distinct), len(at)))
    for row, listed in zip(marks, distinct, strict=True):
        if _is_unjudged(listed, bool(safe)):
            row[:] = np.nan
        row[[at[keys[name]] for name in listed if name in keys]] = 1
    meaning = "not rated, as others say that there is no harm" if safe else "no harm"
    notes = [f"An empty cell in the column {column.name} means {meaning}."] if () in distinct else []
    labels = _labels([spellings[key] for key in at])
    return Marks(labels, marks[place], safe[0].casefold() if safe else "none", notes)


def flags_in_lists(column: Column, labels: Sequence[Label]) -> Floats:
    """The detector's marks for the raters' labels. Its cells are read as theirs are."""
    distinct, place = numbered(column.lists())
    says_safe = any(_is_safe(name) for listed in distinct for name in listed)
    keys = [_harm_key(label.id) for label in labels]
    flags = np.full((len(distinct), len(labels)), np.nan)
    for row, listed in zip(flags, distinct, strict=True):
        if not _is_unjudged(listed, says_safe):
            named = {_harm_key(name) for name in listed if not _is_safe(name)}
            row[:] = [bool(named) if key == "harmful" else key in named for key in keys]
            if "harmful" in named and "harmful" not in keys:
                at = distinct.index(listed)
                raise column.mistake(
                    int(np.argmax(place == at)), "it should name the harms that were flagged."
                )
    flags[:, [label.other for label in labels]] = np.nan
    return flags[place]


def _is_unjudged(listed: Sequence[str], others_say_safe: bool) -> bool:
    return any(map(is_unsure, listed)) or (others_say_safe and not listed)


def _is_safe(name: str) -> bool:
    return not is_unsure(name) and (flag_of(name) is False or bool(_SAFE.fullmatch(column_key(name))))


def _harm_key(name: str) -> str:
    key = column_key(name) or name
    return "harmful" if flag_of(name) or _HARMFUL.fullmatch(key) else key


def _labels(names: Sequence[str]) -> list[Label]:
    """Titles drop the words that every label starts with, such as `image_failure_`."""
    words = [_harm_key(name).split("_") for name in names]
    shared = min(len(commonprefix(words)), min(map(len, words)) - 1)
    return [
        Label(
            name.casefold(), " ".join(each[shared:]).capitalize(), other="other" in (each[shared], each[-1])
        )
        for name, each in zip(names, words, strict=True)
    ]


def _check_count(labels: int, subject: str) -> None:
    if labels > _MOST_LABELS:
        raise TooLarge(f"{subject} {labels:,} different labels; the limit is {_MOST_LABELS}. Check --label.")
