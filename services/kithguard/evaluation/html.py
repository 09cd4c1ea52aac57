"""The report as one page that loads nothing."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, zip_longest

from markupsafe import Markup
from PIL import Image, ImageFilter

from kithguard.core.picture import Tile
from kithguard.datasets.cases import Case
from kithguard.datasets.splits import shown_in
from kithguard.engines.chat.base import first_frame
from kithguard.evaluation import tables
from kithguard.evaluation.results import Judgment, MethodResult, Report
from kithguard.reports import pages, plots

_MISTAKES = 4
_UNPARSEABLE = 3
_THUMBNAIL = Tile(128)


@dataclass(frozen=True)
class _Mistake:
    judgment: Judgment
    labelled: list[str]
    picture: str


def report_page(report: Report, test: Sequence[Case]) -> str:
    """`test` holds the images of the report, in its order."""
    blurred = cache(lambda at: _blurred(test[at]))
    mistakes = {
        name: [_Mistake(result.images[at], sorted(shown_in(test[at])), blurred(at)) for at in _worst(result)]
        for name, result in report.methods.items()
        if name not in ("random", "flag-all")
    }
    unparseable = {
        name: [image for image in result.images if not image.parsed][:_UNPARSEABLE]
        for name, result in report.methods.items()
        if result.unparseable
    }
    sections = {
        "overall": ("Overall", [_f1_plot(report), *_drawn(tables.overall(report))]),
        "harms": ("By harm", [_harm_plot(report), *_drawn(tables.by_harm(report))]),
        "generators": ("By generator", _drawn(tables.by_generator(report))),
        "consistency": ("Rationales", _drawn(tables.consistency(report))),
        "changes": ("Changing the guideline", _drawn(tables.changes(report))),
        "curves": ("More examples", _curve_plot(report) + _drawn(tables.curves(report))),
        "methods": ("Methods", _drawn(tables.setups(report))),
    }
    sections = {id_: section for id_, section in sections.items() if section[1]}
    body = pages.render(
        __package__,
        "report.html",
        report=report,
        sections=sections,
        mistakes=mistakes,
        unparseable=unparseable,
    )
    contents = {id_: title for id_, (title, _) in sections.items()}
    return pages.page(
        f"Evaluation: {report.title}",
        body,
        subtitle=f"Version {report.version} of {report.community}, seed {report.seed}",
        contents=contents | ({"mistakes": "Worst mistakes"} if mistakes else {}),
    )


def _drawn(found: Sequence[tables.Table]) -> list[Markup]:
    return [pages.table(*table) for table in found]


def _f1_plot(report: Report) -> Markup:
    estimates = [
        plots.Estimate(name, result.overall.f1, *result.overall.intervals.get("f1", ()))
        for name, result in report.methods.items()
    ]
    return plots.intervals(
        "F1 of each method. The dashed line is flagging every image.",
        estimates,
        heading="Method",
        measure="F1",
        span=(0, 1),
        reference=report.methods["flag-all"].overall.f1,
    )


def _harm_plot(report: Report) -> Markup:
    series = {harm: [result.by_harm[harm].f1 for result in report.methods.values()] for harm in report.harms}
    return plots.bars("F1 for each harm", list(report.methods), series, heading="Method", span=(0, 1))


def _curve_plot(report: Report) -> list[Markup]:
    series = {
        name: [(point.examples, point.overall.f1 or 0.0) for point in points]
        for name, points in report.learning_curves.items()
    }
    if not series:
        return []
    series["flag-all"] = [(x, report.methods["flag-all"].overall.f1 or 0.0) for x, _ in max(series.values())]
    title = "F1 as the training set grows"
    return [plots.lines(title, series, x="Training examples", y="F1", x_style=",.0f", span=(0, 1))]


def _worst(result: MethodResult) -> list[int]:
    """Misses and false flags in turn, the surest first."""
    ranked = sorted(range(len(result.images)), key=lambda at: result.images[at].score or 0)
    wrong = [at for at in ranked if result.images[at].flagged != result.images[at].harmful]
    misses = [at for at in wrong if result.images[at].harmful]
    false_flags = [at for at in reversed(wrong) if not result.images[at].harmful]
    return [at for at in chain(*zip_longest(misses, false_flags)) if at is not None][:_MISTAKES]


def _blurred(case: Case) -> str:
    """The pixels themselves are blurred, so the page can be passed on without the image."""
    frame, file = first_frame(case, _THUMBNAIL), io.BytesIO()
    Image.frombytes("RGB", frame.size, frame.rgb).filter(ImageFilter.GaussianBlur(6)).save(file, "JPEG")
    return base64.b64encode(file.getvalue()).decode()
