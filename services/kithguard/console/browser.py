"""What the console keeps in a browser, and what it forbids a browser to do."""

import hmac
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote, unquote

from fastapi import Request, Response

from kithguard.console.forms import Form
from kithguard.core.errors import Forbidden

ROOT = "/console"
SESSION = "kithguard_session"
# What a form did, carried to the page that its redirect leads to.
NOTICE = "kithguard_notice"
PREFERENCES = "kithguard_preferences"

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
BREAK_MINUTES = (10, 20, 30, 0)
_NOTICE_CHARACTERS = 300


@dataclass(frozen=True)
class Preferences:
    shortcuts: bool = False
    by_description: bool = False
    # 0 switches the reminder off.
    break_minutes: int = 20

    @classmethod
    def of(cls, request: Request) -> Self:
        words = request.cookies.get(PREFERENCES, "").split("-")
        minutes = next((each for each in BREAK_MINUTES if str(each) in words), cls.break_minutes)
        return cls("shortcuts" in words, "descriptions" in words, minutes)


def origin(request: Request) -> str:
    # Behind a proxy that ends TLS, the browser's own headers show the scheme.
    signs = request.url.scheme, *map(request.headers.get, ("x-forwarded-proto", "origin", "referer"))
    scheme = "https" if any((sign or "").startswith("https") for sign in signs) else "http"
    return f"{scheme}://{request.url.netloc}"


def saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename={name}"}


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: int | None) -> None:
    secure = origin(request).startswith("https")
    response.set_cookie(name, value, max_age=seconds, path=ROOT, secure=secure, httponly=True, samesite="lax")


def leave_notice(request: Request, response: Response, notice: str) -> None:
    set_cookie(request, response, NOTICE, quote(notice[:_NOTICE_CHARACTERS], safe=""), 60)


def notice(request: Request) -> str:
    return unquote(request.cookies.get(NOTICE, ""))


def in_place(request: Request) -> bool:
    """Whether the page's script sent this, and will put the answer into the page that is open."""
    return "x-in-place" in request.headers


def form_key(secret: str) -> str:
    """Another site cannot read the cookie, and so cannot work this out."""
    return hmac.new(secret.encode(errors="replace"), b"form", "sha256").hexdigest()


def check_sender(request: Request, form: Form) -> None:
    secret = request.cookies.get(SESSION)
    from_here = request.headers.get("sec-fetch-site") in (None, "same-origin", "none")
    given = form.text("form_key").encode(errors="replace")
    if not (secret and from_here and hmac.compare_digest(given, form_key(secret).encode())):
        raise Forbidden("That form is out of date, or came from another site. Reload the page and try again.")
