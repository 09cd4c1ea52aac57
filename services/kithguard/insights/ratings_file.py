"""Reads a ratings CSV: a row for each rating of an image by a rater."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from kithguard.core.errors import InvalidRequest
from kithguard.datasets.tables import Table, column_key, flag_of, is_missing, read_table
from kithguard.insights import cells
from kithguard.insights.cells import Column
from kithguard.insights.labels import read_flags, read_marks
from kithguard.insights.ratings import Floats, Group, Indexes, Ratings, depicting, groups_of, numbered
from kithguard.insights.settings import ColumnSettings

# The names under which a column is found without its flag, the likeliest first.
USUAL_NAMES = {
    "item": ("item", "item_id", "image_id", "unit_id", "unit", "image"),
    "rater": ("rater", "rater_id", "annotator", "annotator_id", "worker_id", "worker", "reviewer"),
    "label": ("label", "labels", "harm", "harms", "harm_type", "failure_type", "image_failure_type"),
    "harm_self": ("harm_self", "harm_to_self"),
    "harm_others": ("harm_others", "harm_to_others"),
    # Not `group`: in a labelled set, that is a group of images.
    "rater_group": ("rater_group", "rater_groups"),
    "depicts": ("depicts",),
    "prompt": ("prompt",),
    "comment": ("comment", "comments"),
    "flagged": ("flagged",),
}


def read_ratings(content: bytes, settings: ColumnSettings) -> Ratings:
    given = {role: _listed(getattr(settings, role)) for role in USUAL_NAMES}
    table = read_table(content, [name for role in given for name in given[role] or USUAL_NAMES[role]])
    found = _find_columns(table, given)
    if not table.rows:
        raise InvalidRequest("The file has a header and no ratings.")
    one = {role: columns[0] for role, columns in found.items() if columns}
    items, item = _identities(one["item"])
    raters, rater = _identities(one["rater"])
    marked = read_marks(found["label"], one.get("flagged")) if "label" in one else None
    scores = {
        role: np.array(one[role].read(cells.score)) for role in ("harm_self", "harm_others") if role in one
    }
    answers = np.column_stack([*([marked.marks] if marked else []), *scores.values()])
    kept = _without_repeats(item * len(raters) + rater, answers, one["rater"], settings.repeats)

    named = (f"{role.replace('_', ' ')}: {', '.join(c.name for c in found[role])}" for role in one)
    notes = [f"Columns read: {'; '.join(named)}.", *(marked.notes if marked else ())]
    if repeats := len(item) - len(kept):
        notes.append(f"Rows left out because the rater had rated that image on another row: {repeats:,}.")
    ratings = Ratings(
        items=items,
        raters=raters,
        item=item[kept],
        rater=rater[kept],
        labels=marked.labels if marked else [],
        marks=marked.marks[kept] if marked else None,
        safe_name=marked.safe_name if marked else "none",
        harm_self=scores["harm_self"][kept] if "harm_self" in one else None,
        harm_others=scores["harm_others"][kept] if "harm_others" in one else None,
        notes=notes,
    )
    if column := one.get("comment"):
        comments = column.read(_text)
        ratings = replace(ratings, comments=[comments[row] for row in kept])
    if column := one.get("prompt"):
        ratings = replace(ratings, prompts=_prompts(column, item, len(items)))
    if (column := one.get("flagged")) and marked:
        flagged = np.full((len(items), len(marked.labels)), np.nan)
        np.fmax.at(flagged, item, read_flags(column, marked.labels))
        ratings = replace(ratings, flagged=flagged)
    if found["rater_group"]:
        groups: dict[Group, Indexes] = {}
        for column in found["rater_group"]:
            groups |= groups_of(column.name, rater, column.lists())
        depicted = _depicted(one["depicts"], groups, item) if "depicts" in one else None
        ratings = replace(ratings, groups=groups, depicted=depicted)
    return ratings


def _listed(names: str | Sequence[str] | None) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()


def _find_columns(table: Table, given: dict[str, Sequence[str]]) -> dict[str, list[Column]]:
    given = {role: list({column_key(name): name for name in names}.values()) for role, names in given.items()}
    taken = {column_key(name) for names in given.values() for name in names}
    found = {}
    for role, names in given.items():
        usual = [name for name in USUAL_NAMES[role] if name not in taken and table.find(name) is not None]
        found[role] = [_column(table, name) for name in names or usual[:1]]
    for role, holds in (("item", "names the image"), ("rater", "names the rater")):
        if not found[role]:
            raise InvalidRequest(
                f"Say which column {holds}, with --{role}. The columns are: {table.listing()}."
            )
    if not (found["label"] or found["harm_self"] or found["harm_others"]):
        raise InvalidRequest(
            "Say which column holds the harms, with --label. If each has a yes/no column, name them all: "
            f"--label A,B. The columns are: {table.listing()}."
        )
    return found


def _column(table: Table, name: str) -> Column:
    values = table.column(name)
    return Column(table.columns[table.find(name) or 0], values, table.lines)


def _identities(column: Column) -> tuple[list[str], Indexes]:
    _, indexes = numbered(column.read(cells.identity))
    return [column.cells[row] for row in np.unique(indexes, return_index=True)[1]], indexes


def _without_repeats(pair: Indexes, answers: Floats, column: Column, keep: str | None) -> Indexes:
    """The rows to keep. A mere copy of a row is dropped without asking."""
    order = np.arange(len(pair))[:: -1 if keep == "last" else 1]
    _, first, same = np.unique(pair[order], return_index=True, return_inverse=True)
    if keep is None:
        differs = ~np.isclose(answers, answers[first[same]], equal_nan=True).all(axis=1)
        if differs.any():
            row = int(differs.argmax())
            raise column.mistake(
                row,
                f"this rater gave this image another rating on line {column.lines[first[same[row]]]}. "
                "Put all of a rating's labels in one cell, or choose with --repeats first or --repeats last.",
            )
    return np.sort(order[first])


def _text(cell: str) -> str:
    return "" if is_missing(cell) else " ".join(cell.split())


def _prompts(column: Column, item: Indexes, items: int) -> list[str]:
    prompts = [""] * items
    for row, (at, prompt) in enumerate(zip(item.tolist(), column.read(_text), strict=True)):
        if not prompts[at]:
            prompts[at] = prompt
        elif prompt and prompt != prompts[at] and column_key(prompt) != column_key(prompts[at]):
            raise column.mistake(row, "an earlier row gives this image another prompt. Check --item.")
    return prompts


def _depicted(column: Column, groups: Iterable[Group], item: Indexes) -> dict[Group, Indexes]:
    """A yes/no column marks the images to leave out for every group."""
    written = [cell for cell in set(column.cells) if not is_missing(cell)]
    if written and all(flag_of(cell) is not None for cell in written):
        return dict.fromkeys(groups, np.unique(item[np.array(column.read(cells.yes_or_no)) == 1]))
    return depicting(groups, item, column.lists())
