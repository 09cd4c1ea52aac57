"""One request for a page, and the ways to answer it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from kithguard.console import browser
from kithguard.console.forms import Form, Mistakes, checked, whole_number
from kithguard.console.places import Place
from kithguard.console.rendering import TEMPLATES
from kithguard.core.access import Caller
from kithguard.core.errors import KithguardError, NotFound, Unavailable
from kithguard.gateway.moderator import Moderator
from kithguard.registry import sessions
from kithguard.registry.api.guard import OnChange
from kithguard.registry.models import Why
from kithguard.registry.service import Registry

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Visit:
    request: Request
    registry: Registry
    moderator: Moderator
    on_change: OnChange
    # The guard fills these in as the request passes it.
    visitor: Caller | None = None
    at: Place | None = None
    form: Form = field(default_factory=Form)
    problem: KithguardError | None = None

    @property
    def caller(self) -> Caller:
        assert self.visitor, "The page is declared with no roles."
        return self.visitor

    @property
    def place(self) -> Place:
        assert self.at, "The page's path has no community."
        return self.at

    @property
    def reason(self) -> str | None:
        return checked(Why, {"reason": self.form.text("reason") or None}).reason

    def path(self, name: str) -> str:
        return str(self.request.path_params[name])

    def number(self, name: str) -> int:
        if number := whole_number(self.path(name)):
            return number
        raise NotFound("There is no such page.")

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    async def read(
        self, action: Callable[Concatenate[Registry, Caller, P], T], *args: P.args, **kw: P.kwargs
    ) -> T:
        return await run_in_threadpool(partial(action, self.registry, self.caller, *args, **kw))

    async def write(
        self, action: Callable[Concatenate[Registry, Caller, P], T], *args: P.args, **kw: P.kwargs
    ) -> T:
        result = await self.read(action, *args, **kw)
        # The write is committed, and the page may hold a token that is shown once. The watch catches up.
        with suppress(Unavailable):
            await self.on_change()
        return result

    def page(self, template: str, *, session: str | None = None, **values: Any) -> Response:
        """`session` is the secret of one that starts with this page."""
        request, problem = self.request, self.problem
        held = request.cookies.get(browser.SESSION)
        # Before sign-in the cookie is a secret of no session, which protects the sign-in form.
        secret = session or held or sessions.new_secret()
        notice = "" if browser.in_place(request) else browser.notice(request)
        shared = {
            "visitor": self.visitor,
            "place": self.at,
            "here": request.url.path,
            "form": self.form,
            "form_key": browser.form_key(secret),
            "notice": notice,
            "problem": problem,
            "mistakes": problem.fields if isinstance(problem, Mistakes) else {},
            "preferences": browser.Preferences.of(request),
        }
        text = TEMPLATES.get_template(f"{template}.html").render(shared | values)
        response = HTMLResponse(text.encode(errors="replace"), problem.status if problem else 200)
        if secret != held:
            browser.set_cookie(request, response, browser.SESSION, secret, None)
        if notice:
            browser.set_cookie(request, response, browser.NOTICE, "", 0)
        return response

    def go(self, url: str, notice: str | None = None) -> Response:
        # A script would follow a redirect itself, and use up the notice.
        response = Response(status_code=204 if browser.in_place(self.request) else 303)
        response.headers["Location"] = url
        if notice:
            browser.leave_notice(self.request, response, notice)
        return response
