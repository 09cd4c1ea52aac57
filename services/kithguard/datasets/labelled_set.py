"""Reads and writes labelled sets: labels.jsonl or labels.csv, and the images that it names."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path, PurePosixPath

import orjson

from kithguard.core import limits
from kithguard.core.errors import InvalidRequest, KithguardError, TooLarge
from kithguard.core.guideline import Guideline
from kithguard.core.intake import cost_of, format_name
from kithguard.datasets.cases import Case, merge
from kithguard.datasets.labelled_set_rows import DETAILS, Row, at_line, parse_rows, shown

LABEL_FILES = ("labels.jsonl", "labels.csv")
LABELS_BYTES = 256 * limits.MIB
_MOST_MISTAKES = 5

# Given a path from the labels file's folder, and the most bytes that the file may have.
ReadFile = Callable[[str, int], bytes]


def read_set(path: Path, guideline: Guideline) -> list[Case]:
    """A folder or its labels file: one case for each image, with its raters' rows merged."""
    return merge(read_rows(path, guideline))


def read_rows(path: Path, guideline: Guideline) -> list[Case]:
    """One case for each rating."""
    try:
        if path.is_dir():
            path /= labels_file_among({entry.name for entry in path.iterdir()})
        return rows_in(partial(_read_file, path.parent), path.name, guideline)
    except OSError as error:
        raise InvalidRequest(f"{path}: {error.strerror}.") from None
    except KithguardError as error:
        raise error.about(str(path)) from None


def labels_file_among(names: Iterable[str]) -> str:
    """Of paths in a folder or a zip file. People zip the folder as often as what is in it."""
    found = [name for name in names if PurePosixPath(name).name.lower() in LABEL_FILES]
    depth = min((name.count("/") for name in found), default=0)
    found = [name for name in found if name.count("/") == depth]
    if len(found) > 1:
        raise InvalidRequest(
            f"The set has both {' and '.join(sorted(found))}. Name the one to read, or remove the other."
        )
    if not found:
        raise InvalidRequest(f"The set has no {' or '.join(LABEL_FILES)}. Add one, or name the labels file.")
    return found[0]


def rows_in(read: ReadFile, labels_file: str, guideline: Guideline) -> list[Case]:
    """Every image is opened once here, so that nothing slow starts on a set with a bad one."""

    @cache
    def sha256_of(name: str) -> str:
        image = read(name, limits.IMAGE_BYTES)
        cost_of(image)
        return hashlib.sha256(image).hexdigest()

    def read_again(name: str) -> bytes:
        # What is learned of an image is cached under its hash.
        if hashlib.sha256(image := read(name, limits.IMAGE_BYTES)).hexdigest() != sha256_of(name):
            raise InvalidRequest(f"{name} changed after the set was read. Start again.")
        return image

    found, mistakes = [], []
    for row in parse_rows(read(labels_file, LABELS_BYTES), labels_file, guideline):
        try:
            sha256 = sha256_of(row.image)
        except KithguardError as error:
            mistakes.append(error.about(f"line {row.line}: {shown(row.image)}"))
        else:
            image = partial(read_again, row.image)
            found.append((row, Case(name=row.image, sha256=sha256, read=image, labels={}, **row.details)))
    if mistakes:
        raise _together(mistakes)
    cases = list(_without_repeats(found))
    if not any(case.labels for case in cases):
        raise InvalidRequest("No image has a label. Mark each one true or false for at least one harm.")
    return cases


def write_set(folder: Path, cases: Iterable[Case]) -> None:
    """Into a folder that is new or empty."""
    try:
        if folder.is_dir() and any(folder.iterdir()):
            raise InvalidRequest(f"{folder} is not empty. Choose a new folder.")
        for name, content in files_of(cases):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except OSError as error:
        raise InvalidRequest(f"{folder}: {error.strerror}.") from None


def files_of(cases: Iterable[Case]) -> Iterator[tuple[str, bytes]]:
    """Each file of a set, by its path, with one row for each case. The labels come last."""
    paths: dict[str, str] = {}
    lines = []
    for case in cases:
        if case.sha256 not in paths:
            image = case.read()
            paths[case.sha256] = f"images/{case.sha256}.{format_name(image).lower()}"
            yield paths[case.sha256], image
        details = {field: value for field in DETAILS if (value := getattr(case, field))}
        row = {"image": paths[case.sha256], "labels": dict(case.labels), **details}
        lines.append(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
    yield LABEL_FILES[0], b"".join(lines)


def _read_file(folder: Path, name: str, limit: int) -> bytes:
    path = folder / name
    try:
        if not path.is_file():
            raise InvalidRequest(f"There is no such file in {folder.absolute()}. Correct the path.")
        if path.stat().st_size > limit:
            raise TooLarge(f"The file is over the limit of {limit // limits.MIB} MiB.")
        return path.read_bytes()
    except OSError as error:
        raise InvalidRequest(f"{error.strerror}.") from None


def _together(mistakes: list[KithguardError]) -> KithguardError:
    lines = [mistake.detail for mistake in mistakes[:_MOST_MISTAKES]]
    if len(mistakes) > _MOST_MISTAKES:
        lines.append(f"The images of {len(mistakes) - _MOST_MISTAKES:,} more rows cannot be read either.")
    return type(mistakes[0])("\n".join(lines))


def _without_repeats(found: Iterable[tuple[Row, Case]]) -> Iterator[Case]:
    """A named rater has one vote on a harm, however often the row was pasted."""
    votes: dict[tuple[str | None, ...], Row] = {}
    splits: dict[str, Row] = {}
    for row, case in found:
        labels = {}
        with at_line(row.line):
            if case.split and (other := splits.setdefault(case.sha256, row)).details["split"] != case.split:
                raise InvalidRequest(
                    f"line {other.line} puts the same image in the split {other.details['split']}. "
                    "Keep it in one."
                )
            for harm, label in row.labels.items():
                first = votes.setdefault((case.sha256, case.prompt, case.rater, harm), row)
                if first is row or not case.rater:
                    labels[harm] = label
                elif first.labels[harm] != label:
                    raise InvalidRequest(
                        f"on line {first.line} the same rater gave this image the opposite label for {harm}. "
                        "Remove one of the two."
                    )
        yield replace(case, labels=labels)
