"""Turns a matplotlib drawing into an image that follows the reader's light or dark scheme."""

import base64
import io
import re
import textwrap
import threading
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from kithguard.reports.pages import render

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK, RULE = "#1c2330", "#d5dae3"
# They differ in lightness as well as hue, and each has a contrast of 3:1 or more with its page.
COLOURS = ("#1f66b8", "#d2691e", "#0b7f6b", "#9a4fb0", "#7d7400", "#c23a5c", "#4a5568", "#2b93b5")
_ON_DARK = ("#6aa9f4", "#f5a55f", "#45c4a8", "#cf94e3", "#d4c94a", "#f2839f", "#aab4c4", "#8ad8f0")
_DARK = {INK: "#e7ebf2", RULE: "#343d4c"} | dict(zip(COLOURS, _ON_DARK, strict=True))

_WIDTH = 8.0
_DOTS_AN_INCH = 96
_STYLE: Any = {
    "svg.fonttype": "none",  # the reader's own fonts cover every script
    "svg.hashsalt": "kithguard",
    "text.parse_math": False,
    "font.size": 10,
    "legend.frameon": False,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": RULE,
    "grid.color": RULE,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
} | dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK)
_METADATA = ("Date", "Creator", "Format", "Type")
# matplotlib's settings are global.
_DRAWING = threading.Lock()


def figure(
    title: str, summary: str, numbers: Markup, draw: Callable[["Axes"], None], height: float
) -> Markup:
    """The plot is an <img> with a data URL, so a page needs `img-src data:` and no inline styles."""
    import matplotlib
    from matplotlib.figure import Figure

    file = io.StringIO()
    with _DRAWING, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        canvas = Figure(figsize=(_WIDTH, height), layout="constrained")
        axes = canvas.subplots()
        draw(axes)
        if len(names := axes.get_legend_handles_labels()[1]) > 1:
            canvas.legend(
                loc="outside upper left", ncols=min(len(names), 4 if max(map(len, names)) < 18 else 2)
            )
        canvas.savefig(file, format="svg", transparent=True, metadata=dict.fromkeys(_METADATA))
    svg = base64.b64encode(_themed(file.getvalue()).encode()).decode()
    size = {"width": round(_WIDTH * _DOTS_AN_INCH), "height": round(height * _DOTS_AN_INCH)}
    return render(__package__, "figure.html", title=title, summary=summary, numbers=numbers, svg=svg, **size)


def label(text: str, width: int = 32) -> str:
    """Anyone's text, fit for an axis or a legend: XML has no control characters, and `_` hides an entry."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text[: 4 * width])
    return textwrap.fill(printable.lstrip("_"), width, max_lines=2, placeholder="…")


def _themed(svg: str) -> str:
    names = {light: f"--c{at}" for at, light in enumerate(_DARK)}

    def with_variables(style: re.Match[str]) -> str:
        themed = re.sub("|".join(names), lambda colour: f"var({names[colour[0]]})", style[0])
        return re.sub(r"font-family: [^;\"]*", "font-family: system-ui, sans-serif", themed)

    light = ";".join(f"{name}:{colour}" for colour, name in names.items())
    dark = ";".join(f"{name}:{_DARK[colour]}" for colour, name in names.items())
    sheet = f"<style>svg{{{light}}}@media(prefers-color-scheme:dark){{svg{{{dark}}}}}</style></svg>"
    drawing = svg[svg.index("<svg") : svg.rindex("</svg>")]
    return re.sub(r"<[^<>]* style=\"[^\"]*\"", with_variables, drawing) + sheet
