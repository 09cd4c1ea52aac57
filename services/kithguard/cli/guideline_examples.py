"""`kithguard guideline example`: the labelled images that drafts are tested and trained on."""

import base64
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from kithguard.cli.options import with_settings
from kithguard.cli.registry_arguments import AsJson, Community, Reason, registry
from kithguard.cli.terminal import about, note, read_file, say, say_json, table
from kithguard.core import limits
from kithguard.core.errors import Conflict, InvalidRequest, NotFound
from kithguard.core.settings import ClientSettings, StoreSettings

if TYPE_CHECKING:
    from kithguard.cli.registry_client import RegistryClient
    from kithguard.core.guideline import Guideline

app = typer.Typer(
    help="Keep the labelled images that drafts are tested and trained on.", no_args_is_help=True
)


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


@app.command("add-set")
@with_settings
def add_set(
    client: ClientSettings,
    store: StoreSettings,
    community: Community,
    labelled: Annotated[Path, typer.Argument(metavar="SET", help="A labelled set.")],
    version: Annotated[int | None, typer.Option(help="A draft that has its harms.", min=1)] = None,
    reason: Reason = None,
) -> None:
    """Add a whole labelled set. Run again, it adds only what is missing."""
    from kithguard.datasets.cases import merge
    from kithguard.datasets.labelled_set import read_rows
    from kithguard.datasets.labelled_set_rows import DETAILS

    with registry(client, store) as api:
        # There is one example for each image, prompt and rater, so the rows of unnamed raters become one.
        alike = defaultdict(list)
        for row in read_rows(labelled, guideline_of(api, community, version)):
            alike[row.sha256, row.prompt, row.rater].append(row)
        wanted = {key: replace(merge(rows)[0], rater=key[2]) for key, rows in alike.items()}
        for example in api.get("communities", community, "examples"):
            case = wanted.pop((example["sha256"], example["prompt"], example["rater"]), None)
            if case and (case.labels, case.split) != (example["labels"], example["split"]):
                raise Conflict(
                    f"{case.name} is the example {example['id']} already, with other labels or split. "
                    "Remove that example, or the row. Nothing was added."
                )
        for case in wanted.values():
            with about(Path(case.name)):
                body = {field: getattr(case, field) for field in ("labels", *DETAILS)}
                body |= {"image": base64.b64encode(case.read()).decode(), "reason": reason}
                say(f"{api.post('communities', community, 'examples', json=body)['id']}  {case.name}")
    note(f"Added {len(wanted):,} examples; {len(alike) - len(wanted):,} were there already.")
    if ties := sum(len(case.tied) for case in wanted.values()):
        note(f"Left out {ties:,} labels on which unnamed raters split evenly.")


def guideline_of(api: "RegistryClient", community: str, version: int | None) -> "Guideline":
    from kithguard.core.guideline import Guideline

    try:
        found = api.get("communities", community, *(("versions", version) if version else ()))
    except NotFound as error:
        hint = "" if version else " To use a draft, name it with --version."
        raise NotFound(error.detail + hint) from None
    return Guideline.model_validate(found["guideline"])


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
    """Remove an example, and erase its image and what training cached of it."""
    with registry(client, store) as api:
        api.call("DELETE", "communities", community, "examples", example, query={"reason": reason})
    say(f"Removed {example}.")
