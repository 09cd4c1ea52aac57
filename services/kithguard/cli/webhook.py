"""`kithguard token webhook`: where a product hears of outcomes."""

from typing import Annotated

import typer

from kithguard.cli.options import with_settings
from kithguard.cli.registry_arguments import Reason, registry
from kithguard.cli.terminal import note, say
from kithguard.cli.token import checked_id
from kithguard.core.access import LOOPBACK_CALLER
from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import ClientSettings, StoreSettings


@with_settings
def webhook(
    client: ClientSettings,
    store: StoreSettings,
    token_id: Annotated[str, typer.Argument(metavar="ID", help="A client token's id, or loopback.")],
    url: Annotated[str | None, typer.Argument(help="Set this address, and print a new secret.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Stop sending outcomes.")] = False,
    reason: Reason = None,
) -> None:
    """As an admin, show, set or remove the address that is told of a client's outcomes."""
    if url and remove:
        raise InvalidRequest("Give a URL or --remove, not both.")
    path = "tokens", token_id if token_id == LOOPBACK_CALLER.token_id else checked_id(token_id), "webhook"
    with registry(client, store) as api:
        if remove:
            api.call("DELETE", *path, query={"reason": reason})
            say(f"{token_id} no longer has a webhook.")
        elif url:
            say(api.call("PUT", *path, json={"url": url, "reason": reason})["secret"])
            note(f"This secret signs the outcomes that are sent for {token_id}. It is not shown again.")
        else:
            hook = api.get(*path)
            say(
                f"{hook['url']} has {hook['undelivered']:,} undelivered. {hook['last_failure'] or ''}".strip()
            )
