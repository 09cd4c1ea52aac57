"""The insights report as HTML: a body for the console, and a page that stands alone."""

from markupsafe import Markup

from kithguard.insights import figures, findings
from kithguard.insights.foundations import FOUNDATIONS
from kithguard.insights.report import Report
from kithguard.reports.pages import page, render


def report_body(report: Report, console: str) -> Markup:
    """Headings start at h2. `console` is the console's address, which ends in /console."""
    helpers = {"figures": figures, "say": findings, "foundations": FOUNDATIONS}
    return render(
        __package__, "report.html", report=report, server=console.removesuffix("/console"), **helpers
    )


def report_page(report: Report, console: str) -> str:
    sections = {
        "suggestions": ("What to change", report.ratings),
        "agreement": ("Agreement", report.agreement),
        "perspectives": ("Perspectives", report.perspectives),
        "comments": ("Comments and prompts", report.comments),
        "about": ("What was read and left out", report.ratings),
    }
    contents = {name: title for name, (title, present) in sections.items() if present}
    return page(
        "What the ratings say", report_body(report, console), subtitle=report.source, contents=contents
    )
