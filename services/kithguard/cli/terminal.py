"""Reading the files that commands are given, and printing so that anyone's text stays text."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from kithguard.core.errors import InvalidRequest, KithguardError


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Name the file in any error."""
    try:
        yield
    except OSError as error:
        raise InvalidRequest(f"{path}: {error.strerror}.") from None
    except KithguardError as error:
        raise error.about(str(path)) from None


def read_file(path: Path, limit: int) -> bytes:
    """One byte past the limit is enough for the reader to refuse it."""
    with path.open("rb") as file:
        return file.read(limit + 1)


def say(*lines: str) -> None:
    for line in lines:
        print(_plain(line))


def note(line: str) -> None:
    """For what a script that reads the output should not get."""
    print(_plain(line), file=sys.stderr)


def say_json(reply: Any) -> None:
    print(json.dumps(reply, indent=2))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain columns: nothing is cut short, and a screen reader has no box drawing to read out."""
    cells = [[_plain("-" if cell is None else str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def when(timestamp: str | None) -> str | None:
    return timestamp and f"{datetime.fromisoformat(timestamp):%Y-%m-%d %H:%M} UTC"


def _plain(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
