"""A report's tables, the same in the terminal and on the page."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kithguard.datasets.metrics import Interval, Metrics
from kithguard.evaluation.results import Change, MethodResult, Report, Shift
from kithguard.reports.pages import number


class Table(NamedTuple):
    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


def overall(report: Report) -> list[Table]:
    rows = {}
    for name, result in report.methods.items():
        rows[name] = result.overall
        if result.with_unjudged_harms:
            rows[f"{name}, with its flags for unjudged harms"] = result.with_unjudged_harms
    return [_metrics("Overall", rows)]


def by_harm(report: Report) -> list[Table]:
    methods = report.methods.items()
    return [
        _metrics(f"{title} ({harm})", {name: result.by_harm[harm] for name, result in methods})
        for harm, title in report.harms.items()
    ]


def by_generator(report: Report) -> list[Table]:
    """Of a single generator, it would repeat the overall table."""
    generators = report.methods["flag-all"].by_generator
    return [
        _metrics(
            f"Generator {each}", {name: result.by_generator[each] for name, result in report.methods.items()}
        )
        for each in generators
        if len(generators) > 1
    ]


def setups(report: Report) -> list[Table]:
    def setup(result: MethodResult) -> str:
        scored = ", ".join(f"{harm} on {count:,} images" for harm, count in result.scored_by_trained.items())
        return result.setup + (f"; trained detectors scored {scored}" if scored else "")

    rows = [
        (name, f"{result.unparseable:,}" if result.images[0].reply is not None else "", setup(result))
        for name, result in report.methods.items()
    ]
    return [Table("Methods", ("Method", "Unparseable replies", "Setup"), rows)]


def consistency(report: Report) -> list[Table]:
    rows = [
        (name, _estimate(found.rate, found.interval), f"{found.read:,}", f"{found.unreadable:,}", found.judge)
        for name, result in report.methods.items()
        if (found := result.consistency)
    ]
    headings = ("Method", "Consistent", "Rationales read", "Judge's reply unparseable", "Judge")
    return [Table("Ratings that fit their rationales", headings, rows)] if rows else []


def changes(report: Report) -> list[Table]:
    return [
        *_changes("Removing a harm", "Its flags for each true case", report.removal),
        *_changes("Adding a harm", "Its F1, taught → only added", report.addition),
    ]


def curves(report: Report) -> list[Table]:
    rows = {
        f"{name}, {point.examples:,} examples": point.overall
        for name, points in report.learning_curves.items()
        for point in points
    }
    return (
        [_metrics("Learning curves", rows | {"flag-all": report.methods["flag-all"].overall})] if rows else []
    )


def every_table(report: Report) -> list[Table]:
    parts = (overall, by_harm, by_generator, consistency, changes, curves, setups)
    return [table for part in parts for table in part(report)]


def _metrics(title: str, by_method: Mapping[str, Metrics]) -> Table:
    figures = ("f1", "precision", "recall", "false_flag_rate")
    rows = [
        (
            name,
            *(_estimate(getattr(found, figure), found.intervals.get(figure)) for figure in figures),
            number(found.auroc),
            number(found.mcc),
        )
        for name, found in by_method.items()
    ]
    counted = by_method["flag-all"]
    return Table(
        f"{title}: {counted.harmful:,} harmful and {counted.safe:,} safe images",
        ("Method", "F1", "Precision", "Recall", "False flags", "AUROC", "MCC"),
        rows,
    )


def _changes(caption: str, own: str, found: Sequence[Change]) -> list[Table]:
    def moved(shift: Shift) -> str:
        return f"{number(shift.before)} → {number(shift.after)}"

    rows = []
    for change in found:
        sizes = [abs(shift.relative) for shift in change.others.values() if shift.relative is not None]
        mean = number(sum(sizes) / len(sizes) if sizes else None, ".0%")
        others = "; ".join(f"{harm} {moved(shift)}" for harm, shift in change.others.items())
        rows.append((change.method, change.harm, moved(change.own), mean, others))
    headings = ("Method", "Harm", own, "Others' mean change", "Others' F1")
    return [Table(caption, headings, rows)] if rows else []


def _estimate(value: float | None, interval: Interval | None) -> str:
    return number(value) + (f" ({interval[0]:.2f}–{interval[1]:.2f})" if interval else "")
