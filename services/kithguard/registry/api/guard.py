"""Declares routes. There is no way to declare one without its roles, and a route reads no body until
its caller has passed.
"""

from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Concatenate, ParamSpec, TypeVar

from fastapi import APIRouter, Depends, Path, Query, Request, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ValidationError

from kithguard.core.access import Caller, Role
from kithguard.core.errors import Forbidden, Unavailable, invalid_fields
from kithguard.core.guideline import Id
from kithguard.registry.models import Reason
from kithguard.registry.preview import Previewer
from kithguard.registry.service import Registry
from kithguard.registry.store import OPERATOR, require_insider
from kithguard.registry.tokens import authenticate
from kithguard.transport.http import bearer_token, problems, read_body

P = ParamSpec("P")
T = TypeVar("T")
Body = TypeVar("Body", bound=BaseModel)
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
OnChange = Callable[[], Awaitable[object]]

# A key of the ASGI scope, which nothing sent over a network can set: the caller opened the store itself.
DIRECT_ACCESS = "kithguard.direct_access"

EVERYONE: tuple[Role, ...] = ("admin", "maintainer", "reviewer", "client")
INSIDERS: tuple[Role, ...] = ("admin", "maintainer", "reviewer")
STEWARDS: tuple[Role, ...] = ("admin", "maintainer")

_SMALL_BODY = 64 * 1024
_BEARER = HTTPBearer(auto_error=False)


@dataclass(frozen=True)
class Admitted:
    """A request whose caller has passed the guard."""

    request: Request
    caller: Caller
    registry: Registry
    previewer: Previewer
    on_change: OnChange

    async def read(
        self, action: Callable[Concatenate[Registry, Caller, P], T], *args: P.args, **kw: P.kwargs
    ) -> T:
        return await run_in_threadpool(partial(action, self.registry, self.caller, *args, **kw))

    async def write(
        self, action: Callable[Concatenate[Registry, Caller, P], T], *args: P.args, **kw: P.kwargs
    ) -> T:
        result = await self.read(action, *args, **kw)
        # The write is committed, and its reply may hold a token that is shown once. The watch catches up.
        with suppress(Unavailable):
            await self.on_change()
        return result

    async def body(self, shape: type[Body], limit: int = _SMALL_BODY) -> Body:
        """JSON, whatever the content type says. No body is the same as {}."""
        content = await read_body(self.request, limit)
        try:
            return await run_in_threadpool(shape.model_validate_json, content or b"{}")
        except ValidationError as error:
            raise invalid_fields(error.errors()) from None


async def _admitted(request: Request) -> Admitted:
    admitted: Admitted = request.state.admitted
    return admitted


Call = Annotated[Admitted, Depends(_admitted)]
CommunityId = Annotated[Id, Path()]
ReasonInQuery = Annotated[Reason | None, Query(description="Kept in the audit trail.")]


@dataclass(frozen=True)
class _Access:
    roles: Collection[Role]
    any_community: bool
    even_lapsed: bool

    def admit(self, request: Request, registry: Registry) -> Caller:
        secret = bearer_token(request.headers.get("authorization"))
        if secret is None and request.scope.get(DIRECT_ACCESS):
            caller = OPERATOR
        else:
            caller = authenticate(registry, secret, even_lapsed=self.even_lapsed)
        if caller.role not in self.roles:
            raise Forbidden(f"This needs the role {' or '.join(self.roles)}; the caller's is {caller.role}.")
        if "community" in request.path_params and not self.any_community:
            require_insider(caller, request.path_params["community"])
        return caller


class Routes:
    def __init__(self, tag: str) -> None:
        self._tag = tag
        self._declared: list[tuple[_Access, dict[str, Any]]] = []

    def declare(
        self,
        method: str,
        path: str,
        *,
        roles: Collection[Role],
        any_community: bool = False,
        even_lapsed: bool = False,
        takes: type[BaseModel] | dict[str, Any] | None = None,
        refusals: Collection[int] = (),
        responses: dict[int | str, dict[str, Any]] | None = None,
        **options: Any,
    ) -> Callable[[Endpoint], Endpoint]:
        """A maintainer or reviewer passes only for the {community} in the path, unless `any_community`.

        `takes` describes the body: a model, or OpenAPI's request body object.
        """
        if isinstance(takes, type):
            schema = takes.model_json_schema()
            takes = {"required": "required" in schema, "content": {"application/json": {"schema": schema}}}
        statuses = [400, 401, 403, 404, *refusals, *([413] if takes else []), 503]
        options |= {
            "path": path,
            "methods": [method],
            "tags": [self._tag],
            "responses": problems(*statuses) | (responses or {}),
            "openapi_extra": {"x-roles": list(roles)} | ({"requestBody": takes} if takes else {}),
        }

        def add(endpoint: Endpoint) -> Endpoint:
            self._declared.append(
                (_Access(roles, any_community, even_lapsed), options | {"endpoint": endpoint})
            )
            return endpoint

        return add

    def mount(self, router: APIRouter, registry: Registry, previewer: Previewer, on_change: OnChange) -> None:
        def guard_for(access: _Access) -> Callable[[Request], None]:
            def guard(request: Request) -> None:
                caller = access.admit(request, registry)
                request.state.admitted = Admitted(request, caller, registry, previewer, on_change)

            return guard

        for access, options in self._declared:
            router.add_api_route(**options, dependencies=[Security(_BEARER), Depends(guard_for(access))])
