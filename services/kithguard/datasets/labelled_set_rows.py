"""The rows of labels.jsonl or labels.csv. What could be meant two ways is refused, with its line."""

import difflib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from kithguard.core import limits
from kithguard.core.errors import InvalidRequest, KithguardError
from kithguard.core.guideline import Guideline
from kithguard.datasets.tables import column_key, flag_of, is_missing, read_table

# The optional fields, and the most characters of each.
DETAILS = {
    "prompt": limits.PROMPT_CHARACTERS,
    "group": 300,
    "generator": 300,
    "rater": 300,
    "split": 300,
    "rationale": 10_000,
}
_FIELDS = ("image", "labels", *DETAILS)
_SPLITS = {"train": "train", "training": "train", "val": "val", "validation": "val", "test": "test"}
_EXAMPLE = '{"image": "images/001.png", "labels": {"HARM": true}}'


@dataclass(frozen=True)
class Row:
    line: int
    image: str
    labels: dict[str, bool]
    details: dict[str, Any]


class _Object(list[tuple[str, Any]]):
    """A JSON object that keeps its repeated keys."""


class _Harms:
    """Knows a harm by its id, code or title."""

    def __init__(self, guideline: Guideline) -> None:
        aliases = [(column_key(name), h.id) for h in guideline.harms for name in {h.code, h.title} if name]
        once = {name: id_ for name, id_ in aliases if sum(name == other for other, _ in aliases) == 1}
        self.ids = once | {column_key(harm.id): harm.id for harm in guideline.harms}
        self.listing = f"{guideline.id} has: {', '.join(h.id for h in guideline.harms) or 'none'}."

    def id_of(self, name: str, otherwise: str = "") -> str:
        if id_ := self.ids.get(column_key(name)):
            return id_
        like = difflib.get_close_matches(column_key(name[:300]), self.ids, 1)
        guess = f" Did you mean {self.ids[like[0]]}?" if like else ""
        raise InvalidRequest(
            f"There is no harm {shown(name)}.{guess} {self.listing} "
            f"Use one of these, or add the harm to the guideline first.{otherwise}"
        )


def parse_rows(content: bytes, file_name: str, guideline: Guideline) -> list[Row]:
    parse = _csv_rows if file_name.lower().endswith((".csv", ".tsv")) else _json_rows
    if rows := list(parse(content, _Harms(guideline))):
        return rows
    raise InvalidRequest("The file has no rows. Add one for each image.")


@contextmanager
def at_line(number: int) -> Iterator[None]:
    try:
        yield
    except KithguardError as error:
        raise error.about(f"line {number}") from None


def shown(text: str) -> str:
    return json.dumps(text[:200], ensure_ascii=False)


def _json_rows(content: bytes, harms: _Harms) -> Iterator[Row]:
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidRequest(f"line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    # Not splitlines(), which also splits at characters that JSON allows inside a string.
    for number, line_text in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not line_text.strip():
            continue
        with at_line(number):
            fields = _json_fields(line_text, harms)
            if not isinstance(labels := fields.pop("labels", None), _Object):
                raise InvalidRequest(f"labels should map each harm to true or false, as in {_EXAMPLE}.")
            yield _row(number, fields, ((harms.id_of(name), label) for name, label in labels))


def _json_fields(text: str, harms: _Harms) -> dict[str, Any]:
    try:
        pairs = json.loads(text, object_pairs_hook=_Object, parse_int=str, parse_float=str)
    except (json.JSONDecodeError, RecursionError) as error:
        cause = (
            f"column {error.colno}: {error.msg}" if isinstance(error, json.JSONDecodeError) else "too deep"
        )
        raise InvalidRequest(
            f"not valid JSON ({cause}). Write each row on one line, as {_EXAMPLE}."
        ) from None
    if not isinstance(pairs, _Object):
        raise InvalidRequest(f"this is not a JSON object. Write each row on its own line, as {_EXAMPLE}.")
    fields = {}
    for name, value in pairs:
        if field := _field(name):
            if field in fields:
                raise InvalidRequest(f"{field} is given twice. Keep one.")
            fields[field] = value
        elif column_key(name) in harms.ids:
            raise InvalidRequest(f"{shown(name)} is a harm. Move it inside labels.")
    return fields


def _csv_rows(content: bytes, harms: _Harms) -> Iterator[Row]:
    table = read_table(content, [*_FIELDS, *harms.ids])
    fields = {"image": table.column("image")}
    labels = []
    for name in filter(None, table.columns):
        cells, field = table.column(name), _field(name)
        if field == "labels":
            raise InvalidRequest("A CSV has no labels column. Give each harm a column, named by its id.")
        if field:
            fields[field] = ["" if is_missing(cell) else cell for cell in cells]
        elif column_key(name) in harms.ids or _look_like_labels(cells):
            labels.append((harms.id_of(name, " If the column holds no labels, remove it."), cells))
    if not labels:
        raise InvalidRequest(f"No column is named for a harm. {harms.listing}")
    for at, line in enumerate(table.lines):
        with at_line(line):
            row = {field: cells[at] for field, cells in fields.items()}
            yield _row(line, row, ((harm, cells[at]) for harm, cells in labels))


def _look_like_labels(cells: list[str]) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(flag_of(cell) is not None for cell in filled) > len(filled)


@lru_cache(256)
def _field(name: str) -> str | None:
    """None for a field of the owner's own. A slip for one of ours could put a test image in training."""
    if (key := column_key(name)) in _FIELDS:
        return key
    if meant := difflib.get_close_matches(key[:300], _FIELDS, 1, cutoff=0.8):
        raise InvalidRequest(f"{shown(name)} is not read. Rename it to {meant[0]}, or remove it.")
    return None


def _row(line: int, fields: dict[str, Any], cells: Iterable[tuple[str, Any]]) -> Row:
    if not (image := _text("image", fields.get("image"), 4096)):
        raise InvalidRequest("image is missing. Give the image's path, from the folder of this file.")
    details = {name: _text(name, fields.get(name), longest) for name, longest in DETAILS.items()}
    if split := details["split"]:
        if split.lower() not in _SPLITS:
            raise InvalidRequest(f"split is {shown(split)}. Write train, val or test, or leave it empty.")
        details["split"] = _SPLITS[split.lower()]
    labels: dict[str, bool | None] = {}
    for harm, cell in cells:
        if harm in labels:
            raise InvalidRequest(f"{harm} is labelled twice. Keep one.")
        labels[harm] = _label(harm, cell)
    judged = {harm: label for harm, label in labels.items() if label is not None}
    return Row(line, image.replace("\\", "/"), judged, details)


def _label(harm: str, cell: Any) -> bool | None:
    if cell is None or is_missing(word := str(cell)):
        return None
    # A cross can mean yes or no, and the blanks around it can mean no or not judged.
    if (label := flag_of(word)) is None or word.strip().lower() == "x":
        raise InvalidRequest(
            f"the label of {harm} is {'not a single value' if isinstance(cell, list) else shown(word)}. "
            "Write true if the image shows the harm and false if not, or nothing if it was not judged."
        )
    return label


def _text(field: str, value: Any, longest: int) -> str | None:
    # Python and pandas write NaN for an empty cell.
    if value is None or value != value:
        return None
    if not isinstance(value, str):
        raise InvalidRequest(f"{field} should be text.")
    if len(value) > longest:
        raise InvalidRequest(f"{field} is over the limit of {longest:,} characters. Shorten it.")
    if re.search("[\x00\ud800-\udfff]", value):
        raise InvalidRequest(f"{field} holds a NUL or half of a character. Remove it.")
    # A web page or a word processor leaves no-break spaces, which would make two groups of one.
    return (value if field == "image" else value.replace("\xa0", " ")).strip() or None
