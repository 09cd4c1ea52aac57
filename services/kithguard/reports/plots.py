"""Plots. Each is a <figure> with a caption, a text alternative and a table of its values.

`style` is a format such as `.2f`, `.0%` or `,.0f`. A value of None is "not defined", never zero.
"""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup

from kithguard.reports.drawing import COLOURS, INK, figure, label
from kithguard.reports.pages import NOT_DEFINED, number, table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

Span = tuple[float, float]


class Estimate(NamedTuple):
    name: str
    value: float | None
    low: float | None = None
    high: float | None = None


def bars(
    title: str,
    names: Sequence[str],
    series: Mapping[str, Sequence[float | None]],
    *,
    heading: str,
    style: str = ".2f",
    span: Span | None = None,
) -> Markup:
    """One row for each name, with a bar for each series. `heading` says what the names are."""

    def draw(axes: "Axes") -> None:
        thickness = 0.76 / len(series)
        for at, ((name, values), colour) in enumerate(zip(series.items(), cycle(COLOURS))):
            places = [row - 0.38 + thickness * (at + 0.5) for row in range(len(names))]
            lengths = [value or 0 for value in values]
            drawn = axes.barh(places, lengths, thickness * 0.9, color=colour, label=label(name))
            axes.bar_label(drawn, [number(value, style) for value in values], padding=4)
        _as_rows(axes, names, next(iter(series)) if len(series) == 1 else "", style, span)

    rows = [[name, *(number(each[at], style) for each in series.values())] for at, name in enumerate(names)]
    height = 0.8 + len(names) * (0.16 + 0.2 * len(series)) + 0.3 * (len(series) > 1)
    summary = f"Bar chart. {_extremes(names, *next(iter(series.items())), style)}"
    return figure(title, summary, table(title, [heading, *series], rows), draw, height)


def intervals(
    title: str,
    estimates: Sequence[Estimate],
    *,
    heading: str,
    measure: str,
    style: str = ".2f",
    span: Span | None = None,
    reference: float | None = None,
) -> Markup:
    """A dot for each estimate, on the line of its 95% interval. `reference` draws a dashed line."""

    def draw(axes: "Axes") -> None:
        for row, (_, value, low, high) in enumerate(estimates):
            if low is not None and high is not None:
                axes.plot([low, high], [row, row], color=COLOURS[0], linewidth=2)
            if value is None:
                axes.text(0.01, row, NOT_DEFINED, va="center", transform=axes.get_yaxis_transform())
            else:
                axes.plot(value, row, "o", color=COLOURS[0], clip_on=False)
                axes.annotate(
                    number(value, style), (value, row), (0, 6), textcoords="offset points", ha="center"
                )
        if reference is not None:
            axes.axvline(reference, color=INK, linewidth=1, linestyle="--")
        _as_rows(axes, names, measure, style, span)

    names, values = [each.name for each in estimates], [each.value for each in estimates]
    rows = [[name, *(number(value, style) for value in rest)] for name, *rest in estimates]
    numbers = table(title, [heading, measure, "95% interval from", "To"], rows)
    summary = f"Dot chart with 95% intervals. {_extremes(names, measure, values, style)}"
    return figure(title, summary, numbers, draw, 0.9 + 0.44 * len(estimates))


def columns(title: str, names: Sequence[str], counts: Sequence[int], *, heading: str, measure: str) -> Markup:
    """A histogram of bins that are already counted."""

    def draw(axes: "Axes") -> None:
        drawn = axes.bar(range(len(names)), counts, 0.86, color=COLOURS[0])
        axes.bar_label(drawn, [f"{count:,}" for count in counts], padding=3)
        axes.set_xticks(range(len(names)), [label(name, 80 // len(names)) for name in names])
        axes.set(xlabel=label(heading, 90), ylabel=label(measure), yticks=[])
        axes.spines["left"].set_visible(False)
        axes.margins(y=0.15)

    numbers = table(title, [heading, measure], zip(names, counts, strict=True))
    return figure(title, f"Histogram. {_extremes(names, measure, counts, ',.0f')}", numbers, draw, 2.6)


def lines(
    title: str,
    series: Mapping[str, Sequence[tuple[float, float]]],
    *,
    x: str,
    y: str,
    x_style: str = "g",
    style: str = ".2f",
    span: Span | None = None,
) -> Markup:
    """A line through each series' (x, y) points. `x` and `y` name the axes."""

    def draw(axes: "Axes") -> None:
        looks = zip(cycle(COLOURS), cycle("osD^vP"), cycle(("-", "--", "-.", ":")))
        for (name, points), (colour, marker, dashes) in zip(series.items(), looks, strict=False):
            across, up = [point[0] for point in points], [point[1] for point in points]
            marks = {"marker": marker, "markevery": max(1, len(points) // 12), "linestyle": dashes}
            axes.plot(across, up, color=colour, label=label(name), clip_on=False)[0].set(**marks)
        axes.set(xlabel=label(x, 90), ylabel=label(y), ylim=span)
        axes.grid(axis="y")
        _format_ticks(axes.xaxis, x_style)
        _format_ticks(axes.yaxis, style)

    rows = [
        [name, number(across, x_style), number(up, style)]
        for name, points in series.items()
        for across, up in points
    ]
    summary = f"Line chart of {y} against {x}, for {', '.join(series)}."
    return figure(title, summary, table(title, ["Line", x, y], rows), draw, 3.8)


def _as_rows(axes: "Axes", names: Sequence[str], measure: str, style: str, span: Span | None) -> None:
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.margins(x=0.12)
    axes.set(ylim=(len(names) - 0.45, -0.65), xlim=span, xlabel=label(measure, 70))
    axes.grid(axis="x")
    _format_ticks(axes.xaxis, style)


def _format_ticks(axis: "Axis", style: str) -> None:
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=style.endswith(".0f")))
    axis.set_major_formatter(lambda value, _: number(value, style))


def _extremes(names: Sequence[str], measure: str, values: Sequence[float | None], style: str) -> str:
    known = sorted((value, name) for name, value in zip(names, values, strict=True) if value is not None)
    if not known:
        return f"{measure} is not defined."
    lowest, highest = (f"{name} ({number(value, style)})" for value, name in (known[0], known[-1]))
    return f"{measure}: highest for {highest}, lowest for {lowest}."
