"""`kithguard guideline`: read, draft, approve and publish a community's rules."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kithguard.cli import guideline_community, guideline_examples
from kithguard.cli.options import with_settings
from kithguard.cli.registry_arguments import AsJson, Community, Reason, registry
from kithguard.cli.terminal import about, note, read_file, say, say_json, table, when
from kithguard.core import limits
from kithguard.core.settings import ClientSettings, ModelSettings, StoreSettings

app = typer.Typer(help="Read, change and publish communities' guidelines.", no_args_is_help=True)
app.add_typer(guideline_community.app)
app.add_typer(guideline_examples.app, name="example")

File = Annotated[Path, typer.Argument(help="A guideline, as YAML or JSON.")]
Version = Annotated[int, typer.Argument(help="A version's number.", min=1)]


@app.command("list")
@with_settings
def list_communities(client: ClientSettings, store: StoreSettings, as_json: AsJson = False) -> None:
    """List the guidelines in force."""
    with registry(client, store) as api:
        found = api.get("communities")
    for community in found:
        _warn_of_recovery(community)
    if as_json:
        return say_json(found)
    rows = ((c["id"], c["version"], len(c["guideline"]["harms"]), c["guideline"]["title"]) for c in found)
    return table(("ID", "VERSION", "HARMS", "TITLE"), rows)


@app.command()
@with_settings
def show(
    client: ClientSettings,
    store: StoreSettings,
    community: Community,
    version: Annotated[int | None, typer.Argument(help="Otherwise the published one.", min=1)] = None,
    as_json: AsJson = False,
) -> None:
    """Print a guideline as a file to edit, with the version that it is based on."""
    from kithguard.core.guideline import Guideline
    from kithguard.core.guideline_file import write_guideline

    with registry(client, store) as api:
        shown = api.get("communities", community, *(("versions", version) if version else ()))
    _warn_of_recovery(shown)
    if as_json:
        return say_json(shown)
    base = shown["base"] if shown.get("state") == "draft" else shown["version"]
    # As bytes, so that the file is UTF-8 whatever the terminal's encoding.
    return typer.echo(write_guideline(Guideline.model_validate(shown["guideline"]), base).encode(), nl=False)


@app.command()
def validate(
    file: File, as_json: Annotated[bool, typer.Option("--json", help="Print it as read.")] = False
) -> None:
    """Check a file, without storing it."""
    from kithguard.core.guideline_file import read_guideline

    with about(file):
        guideline = read_guideline(read_file(file, limits.GUIDELINE_BYTES)).guideline
    for ask in sorted({ask for asks in guideline.thresholds.values() for ask in asks} - guideline.asks):
        note(f'The threshold for "{ask}" is not used: no question has those exact words.')
    if as_json:
        return say_json(guideline.to_data())
    return say(f"{guideline.id} is valid. Harms: {len(guideline.harms)}. Questions: {len(guideline.asks)}.")


@app.command()
def schema() -> None:
    """Print the JSON Schema of a guideline file, for an editor."""
    from kithguard.registry.schema import guideline_schema

    say_json(guideline_schema())


@app.command()
@with_settings
def draft(
    client: ClientSettings, store: StoreSettings, file: File, reason: Reason = None, as_json: AsJson = False
) -> None:
    """Store a file as a draft. For a new id, an admin creates the community."""
    from kithguard.core.guideline_file import read_guideline

    with about(file):
        source = read_file(file, limits.GUIDELINE_BYTES)
        community = read_guideline(source).guideline.id
    with registry(client, store) as api:
        report_version(
            api.post("communities", community, "versions", content=source, query={"reason": reason}), as_json
        )


@app.command()
@with_settings
def diff(
    client: ClientSettings,
    store: StoreSettings,
    community: Community,
    version: Version,
    against: Annotated[int | None, typer.Option(help="Otherwise the version's base.", min=1)] = None,
) -> None:
    """Say what a version changes."""
    with registry(client, store) as api:
        found = api.get("communities", community, "versions", version, "diff", query={"against": against})
    earlier = f"version {found['against']}" if found["against"] else "having no guideline"
    say(
        f"Version {version} of {community}, compared with {earlier}:",
        *found["changes"] or ["Nothing changes."],
    )


@app.command()
@with_settings
def preview(
    client: ClientSettings,
    store: StoreSettings,
    model: ModelSettings,
    community: Community,
    version: Version,
    as_json: AsJson = False,
) -> None:
    """Run a version over the community's examples, and say which verdicts would flip."""
    from kithguard.cli.server_calls import PATIENT

    with registry(client, store, model) as api:
        found = api.post("communities", community, "versions", version, "preview", timeout=PATIENT)
    return say_json(found) if as_json else say(*found["summary"])


@app.command()
@with_settings
def approve(
    client: ClientSettings,
    store: StoreSettings,
    community: Community,
    version: Version,
    reason: Reason = None,
) -> None:
    """Approve a draft."""
    with registry(client, store) as api:
        report_version(
            api.post("communities", community, "versions", version, "approve", json={"reason": reason})
        )


@app.command()
@with_settings
def publish(
    client: ClientSettings,
    store: StoreSettings,
    community: Community,
    version: Version,
    reason: Reason = None,
) -> None:
    """Put a draft in force."""
    with registry(client, store) as api:
        report_version(
            api.post("communities", community, "versions", version, "publish", json={"reason": reason})
        )


@app.command()
@with_settings
def rollback(
    client: ClientSettings,
    store: StoreSettings,
    community: Community,
    version: Version,
    reason: Reason = None,
) -> None:
    """Go back to an earlier version: at once if that undoes the latest publish, otherwise as a draft."""
    with registry(client, store) as api:
        report_version(
            api.post("communities", community, "rollback", json={"version": version, "reason": reason})
        )


@app.command()
@with_settings
def history(
    client: ClientSettings, store: StoreSettings, community: Community, as_json: AsJson = False
) -> None:
    """List a community's versions."""
    with registry(client, store) as api:
        found = api.get("communities", community, "versions")
    if as_json:
        return say_json(found)
    rows = (
        (v["version"], v["state"], v["base"], when(v["created_at"]), v["author"], v["reason"]) for v in found
    )
    return table(("VERSION", "STATE", "BASE", "DRAFTED", "BY", "WHY"), rows)


def report_version(version: dict[str, Any], as_json: bool = False) -> None:
    name, number = version["id"], version["version"]
    if as_json:
        say_json(version)
    elif version["state"] != "draft":
        say(f"Version {number} of {name} is published.")
    elif version["needs"]:
        say(f"Version {number} of {name} is a draft. It needs {' and '.join(version['needs'])}.")
    else:
        say(f"Version {number} of {name} is a draft, ready for: kithguard guideline publish {name} {number}")


def _warn_of_recovery(community: dict[str, Any]) -> None:
    if community.get("recovery_due"):
        note(guideline_community.recovery_notice(community))
