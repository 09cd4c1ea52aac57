"""Declares pages. There is no way to declare one without its roles, every form is checked for forgery,
and no form is read until its sender has passed.
"""

import re
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from urllib.parse import urlencode

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from kithguard.console import browser, places
from kithguard.console.forms import read_form
from kithguard.console.visit import Visit
from kithguard.core import limits
from kithguard.core.access import Role
from kithguard.core.errors import Forbidden, KithguardError, NotFound, Unauthenticated
from kithguard.registry import sessions

Handler = Callable[[Visit], Awaitable[Response]]

COMMUNITY = "/communities/{community}"
SIGN_IN = f"{browser.ROOT}/sign-in"
# In place of roles: no sign-in is needed.
ANYONE: tuple[Role, ...] = ()


@dataclass(frozen=True)
class Page:
    method: str
    path: str
    roles: Collection[Role]
    handler: Handler
    # The page that holds the form, to show again with what was typed if the form is refused.
    back: Handler | None = None
    limit: int = 0

    async def answer(self, visit: Visit) -> Response:
        try:
            response = await self._answer(visit)
        except KithguardError as error:
            response = _refusal(visit, error)
        response.headers.update(browser.HEADERS)
        return response

    async def _answer(self, visit: Visit) -> Response:
        if self.roles:
            await run_in_threadpool(self._admit, visit)
        if self.method == "GET":
            return await self.handler(visit)
        async with read_form(visit.request, self.limit) as form:
            browser.check_sender(visit.request, form)
            visit.form = form
            try:
                return await self.handler(visit)
            except KithguardError as error:
                if self.back is None or browser.in_place(visit.request):
                    raise
                visit.problem = error
                return await self.back(visit)

    def _admit(self, visit: Visit) -> None:
        request = visit.request
        caller = visit.visitor = sessions.holder(visit.registry, request.cookies.get(browser.SESSION, ""))
        if caller.role not in self.roles:
            raise Forbidden(f"This needs the role {' or '.join(self.roles)}. Yours is {caller.role}.")
        if not all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", part) for part in request.path_params.values()):
            raise NotFound("There is no such page.")
        if "community" in request.path_params:
            visit.at = places.find(visit.registry, caller, visit.path("community"))


def _refusal(visit: Visit, error: KithguardError) -> Response:
    request = visit.request
    if isinstance(error, Unauthenticated) and request.method == "GET" and not browser.in_place(request):
        wanted = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        return visit.go(f"{SIGN_IN}?{urlencode({'then': wanted})}")
    visit.problem = error
    return visit.page("problem", sent=request.method == "POST")


class Pages(list[Page]):
    def get(self, path: str, *, roles: Collection[Role]) -> Callable[[Handler], Handler]:
        """A maintainer or reviewer passes only for the {community} in the path."""
        return self._adder(lambda handler: Page("GET", path, roles, handler))

    def post(
        self, path: str, *, roles: Collection[Role], back: Handler | None = None, limit: int = limits.MIB
    ) -> Callable[[Handler], Handler]:
        return self._adder(lambda handler: Page("POST", path, roles, handler, back, limit))

    def _adder(self, page_for: Callable[[Handler], Page]) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            self.append(page_for(handler))
            return handler

        return add
