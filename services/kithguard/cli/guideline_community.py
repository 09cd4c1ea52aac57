"""The `kithguard guideline` commands that concern a community as a whole."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kithguard.cli.options import with_settings
from kithguard.cli.registry_arguments import AsJson, Community, Reason, registry
from kithguard.cli.terminal import about, say, say_json, when
from kithguard.core.settings import ClientSettings, StoreSettings

app = typer.Typer()


@app.command()
@with_settings
def status(
    client: ClientSettings, store: StoreSettings, community: Community, as_json: AsJson = False
) -> None:
    """Show a community's maintainers, and what waits for approval."""
    with registry(client, store) as api:
        found = api.get("communities", community, "status")
    return say_json(found) if as_json else _report(found)


@app.command()
@with_settings
def audit(
    client: ClientSettings,
    store: StoreSettings,
    community: Annotated[str | None, typer.Argument(help="Otherwise admins' and clients' tokens.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show who did what, and why."""
    with registry(client, store) as api:
        entries = api.get(*(("communities", community) if community else ()), "audit")
    return say_json(entries) if as_json else say(*map(_entry, entries))


@app.command()
@with_settings
def retire(client: ClientSettings, store: StoreSettings, community: Community, reason: Reason = None) -> None:
    """Stop checking images for a community, and keep all that it has."""
    with registry(client, store) as api:
        _report(api.post("communities", community, "retire", json={"reason": reason}))


@app.command()
@with_settings
def restore(
    client: ClientSettings, store: StoreSettings, community: Community, reason: Reason = None
) -> None:
    """Put a retired community back in force."""
    with registry(client, store) as api:
        _report(api.post("communities", community, "restore", json={"reason": reason}))


@app.command()
@with_settings
def recover(
    client: ClientSettings, store: StoreSettings, community: Community, reason: Reason = None
) -> None:
    """As an admin, give notice of taking over an abandoned community. Run it again after seven days."""
    with registry(client, store) as api:
        _report(api.post("communities", community, "recover", json={"reason": reason}))


@app.command()
@with_settings
def contest(
    client: ClientSettings, store: StoreSettings, community: Community, reason: Reason = None
) -> None:
    """As a maintainer, stop an admin's recovery. A suspended or expired token will do."""
    with registry(client, store) as api:
        api.post("communities", community, "contest", json={"reason": reason})
    say(f"The notice is ended, and {community} stays with its maintainers.")


@app.command()
@with_settings
def export(
    client: ClientSettings,
    store: StoreSettings,
    community: Community,
    file: Annotated[Path, typer.Argument(help="The zip file to write. It must not exist.")],
) -> None:
    """Save a community's versions, audit trail and examples."""
    from kithguard.cli.server_calls import PATIENT

    with about(file):
        file.touch(mode=0o600, exist_ok=False)
    try:
        with registry(client, store) as api, about(file), file.open("wb") as out:
            api.get("communities", community, "export", save_to=out, timeout=PATIENT)
    except BaseException:  # part of an export must not pass for a backup
        file.unlink()
        raise
    say(f"Saved {community} in {file}.")


@app.command("import")
@with_settings
def import_community(
    client: ClientSettings,
    store: StoreSettings,
    file: Annotated[Path, typer.Argument(help="A zip file from `kithguard guideline export`.")],
    reason: Reason = None,
) -> None:
    """As an admin, create a community from an export."""
    from kithguard.cli.registry_client import chunks_of
    from kithguard.cli.server_calls import PATIENT

    with registry(client, store) as api, about(file), file.open("rb") as source:
        _report(api.post("imports", content=chunks_of(source), query={"reason": reason}, timeout=PATIENT))


def recovery_notice(community: dict[str, Any]) -> str:
    return (
        f"An admin can take {community['id']} over from {when(community['recovery_due'])}. "
        f"Any maintainer can stop that: kithguard guideline contest {community['id']}"
    )


def _report(status: dict[str, Any]) -> None:
    published = f"version {status['version']}" if status["version"] else "nothing published"
    say(f"{status['id']} {'is retired, with' if status['retired'] else 'has'} {published}.")
    say(f"Maintainers: {', '.join(status['maintainers']) or 'none, so an admin acts for it'}.")
    for proposal in status["waiting"]:
        names = ", ".join(f"{approval['name']} ({approval['role']})" for approval in proposal["approvals"])
        say(f"Waiting: {proposal['wording']}. Approved by {names}.")
    if status["recovery_due"]:
        say(recovery_notice(status))


def _entry(entry: dict[str, Any]) -> str:
    origin = ", imported" if entry["imported"] else ""
    why = f" Why: {entry['reason']}" if entry["reason"] else ""
    return f"{when(entry['at'])}  {entry['actor']} ({entry['role']}{origin}): {entry['detail']}{why}"
