"""Inviting people, and withdrawing their tokens."""

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from kithguard.console import browser
from kithguard.console.forms import checked, whole_number
from kithguard.console.guard import COMMUNITY, Handler, Pages
from kithguard.console.visit import Visit
from kithguard.registry import sessions, tokens
from kithguard.registry.api.guard import STEWARDS
from kithguard.registry.models import TokenRequest

PAGES = Pages()

_DAY = 24 * 3600


@PAGES.get(COMMUNITY + "/people", roles=STEWARDS)
@PAGES.get("/access", roles=["admin"])
async def people(visit: Visit) -> Response:
    """A community's maintainers and reviewers or, with no community, the server's admins and clients."""
    held = [token for token in await visit.read(tokens.listing) if token.community == _community(visit)]
    return visit.page("people", tokens=[token for token in held if token.state != "revoked"], url=_url(visit))


async def invite(visit: Visit) -> Response:
    days = whole_number(visit.form.text("days"))
    request = {
        "name": visit.form.text("name"),
        "role": visit.form.text("role"),
        "community": _community(visit),
        "expires_in": days * _DAY if days else None,
    }
    made = await visit.write(tokens.create, checked(TokenRequest, request))
    return visit.page("new_token", made=made, own=False, url=_url(visit))


async def revoke(visit: Visit) -> Response:
    token = await visit.write(tokens.revoke, visit.path("token"), None)
    return visit.go(_url(visit), f"The token of {token.name} is {token.state}.")


async def suspend(visit: Visit) -> Response:
    token = await visit.write(tokens.suspend, visit.path("token"), "resume" not in visit.form, None)
    return visit.go(_url(visit), f"The token of {token.name} is {token.state}.")


def _declare(action: str, handler: Handler, *, admin_only: bool = False) -> None:
    PAGES.post(f"/access{action}", roles=["admin"], back=people)(handler)
    PAGES.post(f"{COMMUNITY}/people{action}", roles=["admin"] if admin_only else STEWARDS, back=people)(
        handler
    )


_declare("", invite)
_declare("/{token}/revoke", revoke)
_declare("/{token}/suspend", suspend, admin_only=True)


@PAGES.post(COMMUNITY + "/people/{token}/confirm", roles=["maintainer"], back=people)
async def confirm(visit: Visit) -> Response:
    token = await visit.write(tokens.confirm, visit.path("token"), None)
    return visit.go(_url(visit), f"The token of {token.name} is confirmed.")


@PAGES.post(COMMUNITY + "/people/rotate", roles=["maintainer"], back=people)
async def rotate(visit: Visit) -> Response:
    made = await visit.write(tokens.rotate, None)
    # The old token's sessions have just ended, this one among them.
    session = await run_in_threadpool(sessions.start, visit.registry, made.token)
    return visit.page("new_token", session=session, made=made, own=True, url=_url(visit))


def _community(visit: Visit) -> str | None:
    return visit.at.id if visit.at else None


def _url(visit: Visit) -> str:
    return f"{visit.at.url}/people" if visit.at else f"{browser.ROOT}/access"
