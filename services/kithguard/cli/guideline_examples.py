"""`kithguard guideline example`: the labelled images that a draft is tested on."""

import base64
from pathlib import Path
from typing import Annotated, Literal

import typer

from kithguard.cli.options import with_settings
from kithguard.cli.registry_arguments import AsJson, Community, Reason, registry
from kithguard.cli.terminal import about, read_file, say, say_json, table
from kithguard.core import limits
from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import ClientSettings, StoreSettings

app = typer.Typer(help="Keep the labelled images that a draft is tested on.", no_args_is_help=True)


@app.command()
@with_settings
def add(
    client: ClientSettings,
    store: StoreSettings,
    community: Community,
    images: Annotated[list[Path], typer.Argument(help="Images that share these labels.")],
    harmful: Annotated[list[str] | None, typer.Option(help="A harm that they show. Repeatable.")] = None,
    safe: Annotated[list[str] | None, typer.Option(help="A harm that they do not show. Repeatable.")] = None,
    prompt: Annotated[str | None, typer.Option(help="What was asked for.")] = None,
    group: Annotated[str | None, typer.Option(help="Examples of one group stay in one split.")] = None,
    generator: Annotated[str | None, typer.Option(help="The model that made them.")] = None,
    rater: Annotated[str | None, typer.Option(help="Who labelled them.")] = None,
    split: Annotated[Literal["train", "val", "test"] | None, typer.Option(help="Fix their split.")] = None,
    rationale: Annotated[str | None, typer.Option(help="Why they have these labels.")] = None,
    reason: Reason = None,
) -> None:
    """Add examples, and print the id of each. A harm that is not named was not judged."""
    if both := set(harmful or ()) & set(safe or ()):
        raise InvalidRequest(f"{min(both)} is given as both --harmful and --safe.")
    labels = dict.fromkeys(harmful or (), True) | dict.fromkeys(safe or (), False)
    fields = {"prompt": prompt, "group": group, "generator": generator, "rater": rater, "split": split}
    shared = {**fields, "labels": labels, "rationale": rationale, "reason": reason}
    with registry(client, store) as api:
        for path in images:
            with about(path):
                image = base64.b64encode(read_file(path, limits.IMAGE_BYTES)).decode()
                added = api.post("communities", community, "examples", json=shared | {"image": image})
            say(f"{added['id']}  {path}")


@app.command("list")
@with_settings
def list_examples(
    client: ClientSettings, store: StoreSettings, community: Community, as_json: AsJson = False
) -> None:
    """List a community's examples."""
    with registry(client, store) as api:
        found = api.get("communities", community, "examples")
    if as_json:
        return say_json(found)

    def harms(labels: dict[str, bool], shown: bool) -> str | None:
        return ",".join(harm for harm, label in labels.items() if label == shown) or None

    rows = (
        (e["id"], harms(e["labels"], True), harms(e["labels"], False), e["rater"], e["prompt"]) for e in found
    )
    return table(("ID", "HARMFUL", "SAFE", "RATER", "PROMPT"), rows)


@app.command()
@with_settings
def remove(
    client: ClientSettings,
    store: StoreSettings,
    community: Community,
    example: Annotated[str, typer.Argument(help="The example's id.")],
    reason: Reason = None,
) -> None:
    """Remove an example, and erase its image."""
    with registry(client, store) as api:
        api.call("DELETE", "communities", community, "examples", example, query={"reason": reason})
    say(f"Removed {example}.")
