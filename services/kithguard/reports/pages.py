"""The page around a report, and its tables. Everything that is not `Markup` is escaped."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

NOT_DEFINED = "n/a"


def number(value: float | None, style: str = ".2f") -> str:
    """`style` is a format such as `.0%` or `+.2f`."""
    if value is None or not math.isfinite(value):
        return NOT_DEFINED
    text = format(value, style)
    # What rounds to zero has no sign.
    return text.replace("-", "−") if text.strip("+-0.%") else text.lstrip("+-")


def table(caption: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    """A row's first cell is its heading. Whole numbers get separators, and others two decimals."""
    cells = [[_cell(value) for value in row] for row in rows]
    numeric = [at > 0 and all(_is_number(row[at]) for row in cells) for at in range(len(headings))]
    return render(__package__, "table.html", caption=caption, headings=headings, rows=cells, numeric=numeric)


def page(title: str, body: Markup, *, subtitle: str = "", contents: Mapping[str, str] | None = None) -> str:
    """A whole document that loads nothing. `contents` gives each section's title, by its element's id."""
    context = {"title": title, "body": body, "subtitle": subtitle, "contents": contents or {}}
    styles = Markup(stylesheet("page.css") + stylesheet())
    return str(render(__package__, "page.html", styles=styles, **context))


def stylesheet(name: str = "report.css") -> str:
    """report.css styles only what is inside `class="report"`, so another site can serve it beside its own."""
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


def render(package: str, template: str, /, **context: Any) -> Markup:
    """Fill a template from the package's `templates` folder. It can use `table()` and `| number`."""
    return Markup(_environment(package).get_template(template).render(context))


@cache
def _environment(package: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.do"],
    )
    environment.globals["table"] = table
    environment.filters["number"] = number
    return environment


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    return number(value) if value is None or isinstance(value, float) else value


def _is_number(cell: object) -> bool:
    return cell in ("", NOT_DEFINED) or str(cell).lstrip("+−<> ")[:1].isdigit()
