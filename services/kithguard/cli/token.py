"""`kithguard token`: who may call the service."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from kithguard.cli.options import with_settings
from kithguard.cli.registry_arguments import AsJson, Reason, registry
from kithguard.cli.terminal import note, say, say_json, table, when
from kithguard.core.access import Role
from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import ClientSettings, StoreSettings

app = typer.Typer(help="Make, list and withdraw tokens.", no_args_is_help=True)

TokenId = Annotated[str, typer.Argument(metavar="ID", help="The token's id, from `kithguard token list`.")]


@app.command()
@with_settings
def create(
    client: ClientSettings,
    store: StoreSettings,
    role: Annotated[Role, typer.Option(help="What it may do.")],
    name: Annotated[str | None, typer.Option(help="The person or product that will hold it.")] = None,
    community: Annotated[str | None, typer.Option(help="For a maintainer or a reviewer.")] = None,
    days: Annotated[float | None, typer.Option(help="Days until it expires. Otherwise it lasts.")] = None,
    reason: Reason = None,
) -> None:
    """Make a token and print it, this once."""
    if name is None and role in ("maintainer", "reviewer"):
        raise InvalidRequest(f"Give the {role}'s name with --name.")
    if days is not None and not 0 < days < float("inf"):
        raise InvalidRequest("--days should be a number above 0.")
    if role == "admin" and not client.server:
        # The way back in for whoever holds the store, so a stale KITHGUARD_TOKEN must not stand in it.
        client = replace(client, token=None)
    request = {"name": name or role, "role": role, "community": community, "reason": reason}
    with registry(client, store) as api:
        _hand_over(api.post("tokens", json=request | {"expires_in": days and days * 24 * 3600}))


@app.command("list")
@with_settings
def list_tokens(client: ClientSettings, store: StoreSettings, as_json: AsJson = False) -> None:
    """List tokens, without their secrets."""
    with registry(client, store) as api:
        tokens = api.get("tokens")
    if as_json:
        return say_json(tokens)
    fields = ("id", "name", "role", "community", "state", "created_by")
    rows = ([*(token[field] for field in fields), when(token["expires_at"])] for token in tokens)
    return table(("ID", "NAME", "ROLE", "COMMUNITY", "STATE", "MADE BY", "EXPIRES"), rows)


@app.command()
@with_settings
def revoke(client: ClientSettings, store: StoreSettings, token_id: TokenId, reason: Reason = None) -> None:
    """End a token. Another maintainer's, or your own last one, removes that maintainer."""
    with registry(client, store) as api:
        token = api.call("DELETE", "tokens", checked_id(token_id), query={"reason": reason})
    _report(token)
    if token["state"] == "suspended":
        say(f"Only the maintainers of {token['community']} can revoke it for good.")


@app.command()
@with_settings
def rotate(client: ClientSettings, store: StoreSettings, reason: Reason = None) -> None:
    """As a maintainer, replace all your tokens with one that nobody else has seen."""
    with registry(client, store) as api:
        _hand_over(api.post("tokens", "rotate", json={"reason": reason}))


@app.command()
@with_settings
def confirm(client: ClientSettings, store: StoreSettings, token_id: TokenId, reason: Reason = None) -> None:
    """As a maintainer, vouch for a new maintainer's token, whose id you had from them directly."""
    with registry(client, store) as api:
        token = api.post("tokens", checked_id(token_id), "confirm", json={"reason": reason})
    say(f"The token {token['id']} of {token['name']} is confirmed.")


@app.command()
@with_settings
def suspend(client: ClientSettings, store: StoreSettings, token_id: TokenId, reason: Reason = None) -> None:
    """As an admin, stop a token at once."""
    with registry(client, store) as api:
        _report(api.post("tokens", checked_id(token_id), "suspend", json={"reason": reason}))


@app.command()
@with_settings
def resume(client: ClientSettings, store: StoreSettings, token_id: TokenId, reason: Reason = None) -> None:
    """As an admin, let a suspended token work again."""
    with registry(client, store) as api:
        _report(api.post("tokens", checked_id(token_id), "resume", json={"reason": reason}))


def checked_id(token_id: str) -> str:
    """A token pasted in place of its id would otherwise travel in a URL, and so into logs."""
    if not token_id.startswith("tok_"):
        raise InvalidRequest("Give the token's id, which starts with tok_. `kithguard token list` shows it.")
    return token_id


def _hand_over(made: dict[str, Any]) -> None:
    say(made["token"])
    note(f"This is the {made['role']} token {made['id']} of {made['name']}. It is not shown again.")
    if made["handed_to"]:
        note(
            f"It cannot second {made['handed_to']} until {made['name']} has rotated it and another "
            "maintainer has confirmed the new id with `kithguard token confirm`."
        )


def _report(token: dict[str, Any]) -> None:
    say(f"The {token['role']} token {token['id']} of {token['name']} is {token['state']}.")
