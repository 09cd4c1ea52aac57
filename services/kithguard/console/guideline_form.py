"""A guideline as the fields of a form, and back. A field that is left alone comes back exactly as it was."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from decimal import Decimal, DecimalException
from typing import Any

import orjson

from kithguard.console.forms import Form, Mistakes, checked, lines_of, whole_number
from kithguard.core import limits
from kithguard.core.errors import TooLarge
from kithguard.core.guideline import Guideline, Id

# What the editor's fields hold: text and ticks, and rows of these.
Draft = dict[str, Any]

# A list holds the one kind of row that it can have.
_LINE, _TEXT, _LINES = "line", "text", "lines"
_SHAPE: Draft = {
    "id": _LINE,
    "title": _LINE,
    "background": _TEXT,
    "applies": {
        "always": bool,
        "prompt_mentions": _LINES,
        "ambiguous": [{"phrases": _LINES, "unless": _LINES}],
        "except": _LINES,
        "image_shows": _LINE,
    },
    "harms": [
        {
            "id": _LINE,
            "code": _LINE,
            "title": _LINE,
            "should_not": _LINES,
            "can": _LINES,
            "questions": [{"ask": _LINE, "safe": _LINE}],
            "only_if": _LINES,
            "needs_prompt": bool,
            "excused_by": _LINES,
            "excused_unless": _LINES,
            "advice": _TEXT,
            "action": _LINE,
        }
    ],
    "thresholds": [{"model": _LINE, "question": _LINE, "percent": _LINE}],
}
# A browser drops or rewrites these line breaks, so a field shows a mark in their place.
_MARKED = {_LINE: str.maketrans("\n\r", "↵␍"), _TEXT: str.maketrans("\r", "␍")}
_UNMARKED = str.maketrans("↵␍", "\n\r")
_STARTS_AS = {"safe": "no", "action": "review"}
_ID_CHARACTERS = 48


def blank() -> Draft:
    return dict(_empty(_SHAPE), harms=[_empty(_SHAPE["harms"][0])])


def from_guideline(guideline: Guideline) -> Draft:
    thresholds = [
        {"model": model, "question": question, "percent": f"{Decimal(repr(share)).scaleb(2):f}"}
        for model, shares in guideline.thresholds.items()
        for question, share in shares.items()
    ]
    return dict(_shown(_SHAPE, guideline.model_dump(mode="json") | {"thresholds": thresholds}))


def from_form(form: Form) -> Draft:
    tree: Draft = {}
    for name in form.names():
        *steps, last = name.split(".", 5)
        branch = tree
        for step in steps:
            branch = branch.setdefault(f"{step}.", {})
        branch[last] = form.text(name)
    return dict(_typed(_SHAPE, tree))


def add_row(draft: Draft, path: str) -> str | None:
    """Returns the new row's path, if `path` names a list of rows."""
    if found := _rows_at(draft, path):
        rows, shape = found
        rows.append(_empty(shape))
        return f"{path}.{len(rows) - 1}"
    return None


def remove_row(draft: Draft, path: str) -> str:
    """Returns the path of the list that held it."""
    path, _, index = path.rpartition(".")
    if (found := _rows_at(draft, path)) and (at := whole_number(index)) is not None:
        del found[0][at : at + 1]
    return path


def to_guideline(draft: Draft, source: Guideline | None) -> Guideline:
    """`source` is what the form was filled from."""
    data = _stored(_SHAPE, draft)
    # A removed harm's labels stay with its id, so a new harm must not take that.
    taken = {harm.get("id") for harm in data["harms"]} | {h.id for h in (source.harms if source else ())}
    for harm in data["harms"]:
        if "id" not in harm:
            harm["id"] = id_from(harm.get("title", ""), "harm", taken)
            taken.add(harm["id"])
    data["thresholds"] = _thresholds(data["thresholds"])
    if len(orjson.dumps(data)) > limits.GUIDELINE_BYTES:
        raise TooLarge("The guideline is over the limit of 1 MiB.")
    try:
        return checked(Guideline, data)
    except Mistakes as mistakes:
        raise Mistakes(dict(map(_in_form_terms, mistakes.fields.items()))) from None


def id_from(title: str, otherwise: Id, taken: Collection[str | None]) -> str:
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall(r"[a-z0-9]+", letters[:_ID_CHARACTERS])) or otherwise
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)


def _empty(shape: Draft) -> Draft:
    row = dict(_typed(shape, {}))
    if "questions" in shape:
        row["questions"] = [_empty(shape["questions"][0])]
    return row


def _shown(shape: Draft, data: Draft) -> Iterator[tuple[str, Any]]:
    for name, kind in shape.items():
        value = data[name]
        if isinstance(kind, dict):
            yield name, dict(_shown(kind, value))
        elif isinstance(kind, list):
            yield name, [dict(_shown(kind[0], row)) for row in value]
        elif kind is bool:
            yield name, value
        elif kind == _LINES:
            yield name, "\n".join(item.translate(_MARKED[_LINE]) for item in value)
        else:
            yield name, (value or "").translate(_MARKED[kind])


def _typed(shape: Draft, tree: Draft) -> Iterator[tuple[str, Any]]:
    for name, kind in shape.items():
        branch = tree.get(f"{name}.", {})
        if isinstance(kind, dict):
            yield name, dict(_typed(kind, branch))
        elif isinstance(kind, list):
            yield name, [dict(_typed(kind[0], row)) for row in branch.values() if isinstance(row, dict)]
        else:
            yield name, name in tree if kind is bool else tree.get(name, _STARTS_AS.get(name, ""))


def _stored(shape: Draft, draft: Draft) -> Draft:
    data: Draft = {}
    for name, kind in shape.items():
        value = draft[name]
        if isinstance(kind, dict):
            data[name] = _stored(kind, value)
        elif isinstance(kind, list):
            data[name] = [_stored(kind[0], row) for row in value]
        elif kind == _LINES:
            data[name] = [line.translate(_UNMARKED) for line in lines_of(value)]
        elif value:
            data[name] = value if kind is bool else value.translate(_UNMARKED)
    return data


def _rows_at(draft: Draft, path: str) -> tuple[list[Draft], Draft] | None:
    value: Any = draft
    shape: Any = _SHAPE
    for step in path.split("."):
        if isinstance(shape, dict) and step in shape:
            value, shape = value[step], shape[step]
        elif isinstance(shape, list) and (at := whole_number(step)) is not None and at < len(value):
            value, shape = value[at], shape[0]
        else:
            return None
    return (value, shape[0]) if isinstance(shape, list) else None


def _thresholds(rows: list[Draft]) -> dict[str, dict[str, float]]:
    thresholds: dict[str, dict[str, float]] = {}
    mistakes: dict[str, str] = {}
    for index, row in enumerate(rows):
        share = _share(row.get("percent", ""))
        wrong = {name: "Fill this in." for name in ("model", "question") if name not in row}
        if share is None:
            wrong["percent"] = "Give a number above 0 and below 100."
        elif not wrong and row["question"] in thresholds.setdefault(row["model"], {}):
            wrong["question"] = "This question has a setting for this model already."
        elif not wrong:
            thresholds[row["model"]][row["question"]] = share
        mistakes |= {f"thresholds.{index}.{name}": message for name, message in wrong.items()}
    if mistakes:
        raise Mistakes(mistakes)
    return thresholds


def _share(percent: str) -> float | None:
    try:
        share = float(Decimal(percent.removesuffix("%").replace(",", ".")).scaleb(-2))
    except (DecimalException, ValueError):
        return None
    return share if 0 < share < 1 else None


def _in_form_terms(mistake: tuple[str, str]) -> tuple[str, str]:
    name, message = mistake
    if name == "applies":
        return "applies.prompt_mentions", "Give at least one phrase, so that the guideline can apply."
    if name == "id":
        return name, "Use up to 64 lower-case letters, digits and hyphens, such as wheelchair-users."
    if name.startswith("thresholds."):
        return "thresholds", message
    return name, message.replace("list item", "line")
