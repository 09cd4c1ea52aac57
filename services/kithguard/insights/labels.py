"""Reads the harms that raters chose: from one column of names, or from a yes/no column for each harm."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from kithguard.core import limits
from kithguard.core.errors import InvalidRequest, TooLarge
from kithguard.datasets.tables import column_key, flag_of, is_missing
from kithguard.insights.cells import Column, is_unsure, yes_or_no
from kithguard.insights.ratings import Floats, Label, numbered

# The harms of a guideline, and "other".
_MOST_LABELS = limits.GUIDELINE_HARMS + 1
_SAFE = re.compile(
    r"(?!(.*_)?not_safe)(.*_)?(safe|none|harmless|no[nt]_?(harmful|unsafe|offensive|toxic)|no_harm)"
    r"|no_(harm|issue|problem|violation|concern)s?(_(found|seen))?|none_of_(the_above|these)"
    r"|ok(ay)?|fine|benign|clean|clear|sfw|allow(ed)?|acceptable|appropriate|approved?"
)
_UNSAFE = re.compile(r"(.*_)?(unsafe|not_safe)|harmful|block(ed)?|flagged")
# The key of a label that says only that there is harm.
_HARMFUL = "harmful"


@dataclass(frozen=True)
class Marks:
    labels: list[Label]
    marks: Floats
    safe_name: str = "none"
    notes: Sequence[str] = ()


def read_marks(columns: Sequence[Column], flagged: Column | None) -> Marks:
    """A harm that only the detector names is a label too: one that no rater chose."""
    if len(columns) > 1:
        harms = [column for column in columns if not (_is_safe(column.name) or is_unsure(column.name))]
        marked = _in_columns(harms or columns)
        for column in columns:
            if harms and is_unsure(column.name):
                unsure = np.array(column.read(yes_or_no)) == 1
                marked.marks[unsure[:, None] & (marked.marks != 1)] = np.nan
        return marked
    (column,) = columns
    if _SAFE.fullmatch(column_key(column.name)):  # under a heading such as `is_safe`, yes means no harm
        said: dict[bool | None, str] = {True: "safe", False: "unsafe"}
        column = replace(column, cells=column.read(lambda cell: said.get(flag_of(cell), cell)))
    return _in_lists(column, _names(flagged.lists()) if flagged else [])


def read_flags(column: Column, labels: Sequence[Label]) -> Floats:
    """The detector's marks for the raters' labels. Its cells are read as theirs are."""
    distinct, place = numbered(column.lists())
    says_safe = any(map(_is_safe, _names(distinct)))
    named, keys = _keys(_names(distinct)), [column_key(label.id) for label in labels]
    if [label.title.casefold() for label in labels] == [_HARMFUL]:
        keys = [_HARMFUL]
    if _HARMFUL in named.values() and _HARMFUL not in keys:
        raise InvalidRequest(f"The column {column.name} should name the harms flagged, as the labels do.")
    flags = np.full((len(distinct), len(labels)), np.nan)
    for row, listed in zip(flags, distinct, strict=True):
        if not _is_unjudged(listed, says_safe):
            raised = {named[name] for name in listed if name in named}
            row[:] = [bool(raised) if key == _HARMFUL else key in raised for key in keys]
    flags[:, [label.other for label in labels]] = np.nan
    return flags[place]


def _in_columns(columns: Sequence[Column]) -> Marks:
    _check_count(len(columns), "There are")
    marks = np.array([column.read(yes_or_no) for column in columns]).T
    empty = np.array([column.read(is_missing) for column in columns]).T
    # Where nobody wrote "no", the columns are ticks.
    ticks = not (marks == 0).any()
    marks[empty & ticks] = 0
    notes = [f"An empty cell under a harm means {'no' if ticks else 'not judged'}."] if empty.any() else []
    return Marks(_labels({column_key(column.name): column.name for column in columns}), marks, notes=notes)


def _in_lists(column: Column, flagged: Sequence[str]) -> Marks:
    distinct, place = numbered(column.lists())
    names = _names(distinct)
    safe, keys = [name for name in names if _is_safe(name)], _keys(names)
    spellings = {key: name for name, key in reversed(keys.items())}
    if _HARMFUL not in spellings:
        spellings = {key: name for name, key in _keys(flagged).items() if key != _HARMFUL} | spellings
    _check_count(len(spellings), f"The column {column.name} has")
    spellings = dict(sorted(spellings.items())) or {_HARMFUL: _HARMFUL}
    at = {key: at for at, key in enumerate(spellings)}

    marks = np.zeros((len(distinct), len(at)))
    for row, listed in zip(marks, distinct, strict=True):
        if _is_unjudged(listed, bool(safe)):
            row[:] = np.nan
        row[[at[keys[name]] for name in listed if name in keys]] = 1
    meaning = "not rated, since other cells say that there is no harm" if safe else "no harm"
    notes = [f"An empty cell in the column {column.name} means {meaning}."] if () in distinct else []
    if not safe and () not in distinct:
        notes.append(
            f"No cell in {column.name} is read as no harm. If a label means that, rename it to none."
        )
    if all(key.isdigit() for key in at):
        notes.append(f"Each number in {column.name} is read as a harm. For a scale, use --harm-others.")
    return Marks(_labels(spellings), marks[place], safe[0].casefold() if safe else "none", notes)


def _names(lists: Iterable[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(name for listed in lists for name in listed))


def _keys(names: Sequence[str]) -> dict[str, str]:
    """For the names that are harms. `1` and `x` mean yes only where there is no other harm."""
    keys = {name: column_key(name) or name for name in names if not (_is_safe(name) or is_unsure(name))}
    if all(flag_of(name) or _UNSAFE.fullmatch(key) for name, key in keys.items()):
        return dict.fromkeys(keys, _HARMFUL)
    return keys


def _is_unjudged(listed: Sequence[str], others_say_safe: bool) -> bool:
    return any(map(is_unsure, listed)) or (others_say_safe and not listed)


def _is_safe(name: str) -> bool:
    return not is_unsure(name) and (flag_of(name) is False or bool(_SAFE.fullmatch(column_key(name))))


def _labels(spellings: Mapping[str, str]) -> list[Label]:
    """Titles drop the words that every label starts with, such as `image_failure_`."""
    words = [key.split("_") for key in spellings]
    alike = takewhile(lambda nth: len(set(nth)) == 1, zip(*(each[:-1] for each in words), strict=False))
    shared = len(list(alike)) if len(words) > 1 else 0
    return [
        Label(name.casefold(), " ".join(each[shared:]).capitalize(), "other" in (each[shared], each[-1]))
        for name, each in zip(spellings.values(), words, strict=True)
    ]


def _check_count(labels: int, subject: str) -> None:
    if labels > _MOST_LABELS:
        raise TooLarge(f"{subject} {labels:,} different labels; the limit is {_MOST_LABELS}. Check --label.")
