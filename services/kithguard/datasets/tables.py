"""Reads a CSV as people really save it, and writes one that is safe to open in a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from kithguard.core.errors import InvalidRequest

_SEPARATORS = ",;\t|"
_ROWS_SEARCHED_FOR_THE_HEADER = 50
# A spreadsheet runs a cell that starts like this. Counting apostrophes in makes the guard reversible.
_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r\n])")
_FLAGS = dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "1,0", "x"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0", "0.0", "0,0"), False
)
_NOTHING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "-", "–", "—", "\\n"))


def column_key(name: str) -> str:
    """The same for `Harm to self`, `harm-to-self` and `HARM_TO_SELF`, however accents are encoded."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


def is_missing(cell: str) -> bool:
    """Empty, or one of the marks that programs write for "no value"."""
    return cell.strip().casefold() in _NOTHING


def flag_of(cell: str) -> bool | None:
    """None unless the cell is a way of writing yes or no."""
    return _FLAGS.get(cell.strip().casefold())


@dataclass(frozen=True)
class Table:
    # As written in the header. Methods take a name in any letter case and with any punctuation.
    columns: Sequence[str]
    # The line of the file on which each row starts.
    lines: Sequence[int]
    rows: Sequence[Sequence[str]]

    def find(self, name: str) -> int | None:
        """The column's position, if the table has it."""
        key = column_key(name)
        found = [at for at, column in enumerate(self.columns) if column and column_key(column) == key]
        if len(found) > 1:
            raise InvalidRequest(
                f"Columns {found[0] + 1} and {found[1] + 1} are both named {name[:80]}. Rename one."
            )
        return found[0] if found else None

    def column(self, name: str, *, strip: bool = True) -> list[str]:
        """One cell for each row."""
        if (at := self.find(name)) is None:
            raise InvalidRequest(f"There is no column {name[:80]}. The columns are: {self.listing()}.")
        cells = (_unguarded(row[at]) for row in self.rows)
        return [cell.strip() for cell in cells] if strip else list(cells)

    def listing(self) -> str:
        return ", ".join(column[:40] for column in self.columns[:40] if column)


def read_table(content: bytes, expect: Collection[str] = ()) -> Table:
    """`expect` holds names that the header may have. They tell it from any title above it."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidRequest(f"Line {line} is not UTF-8 text. Save the file as CSV UTF-8.") from None
    separator, header_line = _find_header(text, {column_key(name) for name in expect})
    records = _records(text, separator, from_line=header_line)
    columns = [_unguarded(cell).strip() for cell in next(records)[1]]
    width = max(at for at, column in enumerate(columns) if column) + 1
    lines, rows = [], []
    for line, cells in records:
        if len(cells) != width:
            if any(map(str.strip, cells[width:])):
                raise InvalidRequest(
                    f"Line {line} has more cells than the header's {width}. "
                    f"Name every column, and put quotes around a cell that holds {separator!r}."
                )
            cells = cells[:width] + [""] * (width - len(cells))
        # Files that were joined end to end repeat their header.
        if not all(cell.lstrip("\ufeff").strip() == name for cell, name in zip(cells, columns, strict=False)):
            lines.append(line)
            rows.append(cells)
    return Table(columns[:width], lines, rows)


def _records(
    text: str, separator: str, *, from_line: int = 1, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, each with the line on which it starts."""
    source = islice(io.StringIO(text, newline=""), from_line - 1, None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    line = from_line
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = from_line + reader.line_num
    except csv.Error as error:
        raise InvalidRequest(
            f"The row on line {line} cannot be read ({error}). Look for a quote that is not closed."
        ) from None


def _find_header(text: str, expected: set[str]) -> tuple[str, int]:
    """The separator and line that give the most expected names, and then the fullest row of a usual width."""
    candidates = []
    for separator in _SEPARATORS:
        records: list[tuple[int, list[str]]] = []
        with suppress(InvalidRequest):  # a wrong separator can make a cell of the rest of the file
            records.extend(islice(_records(text, separator, strict=False), _ROWS_SEARCHED_FOR_THE_HEADER))
        widths = Counter(len(cells) for _, cells in records)
        for line, cells in records:
            names = {column_key(cell) for cell in cells} - {""}
            if names:
                usual = 2 * widths[len(cells)] >= len(records)
                fit = (len(names & expected), usual and len(names) > 1, -line, len(names))
                candidates.append((fit, separator, line))
    if not candidates:
        raise InvalidRequest("The file has no header row.")
    _, separator, line = max(candidates, key=lambda candidate: candidate[0])
    return separator, line


def write_table(columns: Sequence[str], rows: Iterable[Sequence[str | float | bool | None]]) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which `read_table` takes off."""
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(map(_cell, columns))
    writer.writerows(map(_cell, row) for row in rows)
    # Without the byte-order mark, Excel does not read it as UTF-8.
    return file.getvalue().encode("utf-8-sig", errors="replace")


def _cell(value: str | float | bool | None) -> str | float | None:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
