"""Templates, and the files that pages load. Everything that a template prints is escaped."""

import hashlib
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from kithguard.console.browser import ROOT
from kithguard.console.field_names import field_name
from kithguard.reports.pages import stylesheet

MEDIA_TYPES = {
    "console.css": "text/css",
    "report.css": "text/css",
    "console.js": "text/javascript",
    "mark.svg": "image/svg+xml",
}


@cache
def static_file(name: str) -> bytes:
    if name == "report.css":
        return stylesheet().encode()
    return (files(__package__) / "static" / name).read_bytes()


@cache
def static_url(name: str) -> str:
    """The address changes with the content, so a browser may keep the file."""
    return f"{ROOT}/static/{name}?{hashlib.sha256(static_file(name)).hexdigest()[:12]}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _when(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y, %H:%M} UTC"


def _quoted(phrases: Iterable[str], joint: str = "or") -> str:
    *first, last = [f"“{phrase}”" for phrase in phrases]
    return f"{', '.join(first)} {joint} {last}" if first else last


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith(".") else ".")


TEMPLATES = Environment(
    loader=PackageLoader("kithguard.console"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
)
TEMPLATES.globals.update(root=ROOT, static_url=static_url, field_name=field_name)
TEMPLATES.filters.update(
    counted=count,
    when=_when,
    quoted=_quoted,
    sentence=_sentence,
    percent=lambda share: f"{share:.0%}",
)
