"""Signing in and out, and one's own preferences."""

import re

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from kithguard.console import browser
from kithguard.console.forms import Mistakes
from kithguard.console.guard import ANYONE, SIGN_IN, Pages
from kithguard.console.visit import Visit
from kithguard.core.errors import Unauthenticated
from kithguard.registry import communities, sessions, tokens
from kithguard.registry.api.guard import EVERYONE

PAGES = Pages()

_YEAR = 365 * 24 * 3600


@PAGES.get("/sign-in", roles=ANYONE)
async def sign_in_page(visit: Visit) -> Response:
    return visit.page("sign_in", then=_destination(visit))


@PAGES.post("/sign-in", roles=ANYONE, back=sign_in_page)
async def sign_in(visit: Visit) -> Response:
    secret = await run_in_threadpool(sessions.start, visit.registry, _token(visit))
    response = visit.go(_destination(visit))
    browser.set_cookie(visit.request, response, browser.SESSION, secret, None)
    return response


@PAGES.post("/contest", roles=ANYONE, back=sign_in_page)
async def contest(visit: Visit) -> Response:
    """A maintainer whose token is suspended or expired cannot sign in, and can still do this."""
    caller = await run_in_threadpool(tokens.authenticate, visit.registry, _token(visit), even_lapsed=True)
    if caller.community is None:
        raise Unauthenticated("The token is not a maintainer's.")
    await run_in_threadpool(communities.contest, visit.registry, caller, caller.community, None)
    return visit.go(SIGN_IN, "The takeover is stopped. Your community keeps its maintainers.")


@PAGES.post("/sign-out", roles=ANYONE)
async def sign_out(visit: Visit) -> Response:
    await run_in_threadpool(sessions.end, visit.registry, visit.request.cookies[browser.SESSION])
    response = visit.go(SIGN_IN, "You have signed out.")
    browser.set_cookie(visit.request, response, browser.SESSION, "", 0)
    return response


@PAGES.get("/preferences", roles=EVERYONE)
async def preferences(visit: Visit) -> Response:
    return visit.page("preferences", break_minutes=browser.BREAK_MINUTES)


@PAGES.post("/preferences", roles=EVERYONE)
async def save_preferences(visit: Visit) -> Response:
    words = [word for word in ("shortcuts", "descriptions") if word in visit.form]
    words += [str(minutes) for minutes in browser.BREAK_MINUTES if visit.form.text("break") == str(minutes)]
    response = visit.go(f"{browser.ROOT}/preferences", "Your preferences are saved in this browser.")
    browser.set_cookie(visit.request, response, browser.PREFERENCES, "-".join(words), _YEAR)
    return response


def _token(visit: Visit) -> str:
    if token := visit.form.text("token"):
        return token
    raise Mistakes({"token": "Paste your token."})


def _destination(visit: Visit) -> str:
    """Only a page of the console, so that a link cannot send someone elsewhere once they have signed in."""
    wanted = visit.form.text("then") or visit.query("then")
    return wanted if re.fullmatch(rf"{browser.ROOT}(/[\w-]+)+(\?[!-~]*)?", wanted, re.ASCII) else browser.ROOT
