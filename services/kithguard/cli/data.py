"""`kithguard data`: tools that prepare questions and labelled sets."""

import dataclasses
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from kithguard.cli.eval import CommunityOption, LabelledSet, Seed
from kithguard.cli.options import with_settings
from kithguard.cli.terminal import about, note, read_file, say, table
from kithguard.core import limits
from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import ClientSettings, ModelSettings, StoreSettings
from kithguard.engines.chat.settings import ChatSettings
from kithguard.evaluation.options import ReplySettings

app = typer.Typer(
    help="Split a labelled set, collect rationales for it, or draft questions.", no_args_is_help=True
)

NewSet = Annotated[Path, typer.Option(metavar="FOLDER", help="A new folder for the resulting set.")]


@app.command()
@with_settings
def split(
    path: LabelledSet,
    community: CommunityOption,
    out: NewSet,
    client: ClientSettings,
    store: StoreSettings,
    per_harm: Annotated[int, typer.Option(min=1, help="The most training images of one harm.")] = 10,
    seed: Seed = 0,
) -> None:
    """Split a set into balanced training images, their kin for validation, and unseen prompts for testing."""
    from kithguard.cli.eval_judges import published_version
    from kithguard.datasets.cases import merge
    from kithguard.datasets.labelled_set import read_rows, write_set
    from kithguard.datasets.splits import balanced_split, shown_in

    rows = read_rows(path, published_version(client, store, community, whole=False).guideline)
    cases = balanced_split(merge(rows), per_harm, seed)
    sides = {case.sha256: case.split for case in cases}
    write_set(out, (dataclasses.replace(row, split=sides[row.sha256]) for row in rows))
    counts = Counter(
        (kind, str(case.split)) for case in cases if case.labels for kind in shown_in(case) or ["(safe)"]
    )
    names = ("train", "val", "test")
    kinds = sorted({kind for kind, _ in counts})
    table(("Images of", *names), [(kind, *(counts[kind, name] for name in names)) for kind in kinds])


@app.command()
@with_settings
def rationales(
    path: LabelledSet,
    community: CommunityOption,
    out: NewSet,
    replies: ReplySettings,
    chat: ChatSettings,
    client: ClientSettings,
    store: StoreSettings,
    model: ModelSettings,
) -> None:
    """Add a teacher model's rationale to each image on which it agrees with every label."""
    import asyncio

    from kithguard.cli.eval_judges import published_version
    from kithguard.cli.eval_run import open_journal
    from kithguard.datasets.cases import merge
    from kithguard.datasets.labelled_set import read_rows, write_set
    from kithguard.engines.chat.opening import open_chat
    from kithguard.evaluation.rationales import collect

    with about(out):
        if out.exists() and any(out.iterdir()):
            raise InvalidRequest("It is not empty. Choose a new folder.")
    guideline = published_version(client, store, community, whole=False).guideline
    rows = read_rows(path, guideline)
    wanted = [c for c in merge(rows) if c.labels and not (c.tied or c.rationale or c.split == "test")]

    async def ask_teacher() -> dict[str, str]:
        with open_journal(replies, store) as journal:
            async with open_chat(chat, model) as teacher:
                return await collect(guideline, wanted, teacher, journal, replies.max_tokens)

    kept = asyncio.run(ask_teacher())
    write_set(out, (dataclasses.replace(row, rationale=kept.get(row.sha256, row.rationale)) for row in rows))
    for kind, unsafe in (("harmful", True), ("safe", False)):
        asked = [case.sha256 in kept for case in wanted if case.unsafe == unsafe]
        say(f"Kept a model-written rationale for {sum(asked):,} of {len(asked):,} {kind} images.")


@app.command()
@with_settings
def questions(
    file: Annotated[Path, typer.Argument(help="A guideline. Its harms may have no questions yet.")],
    chat: ChatSettings,
    model: ModelSettings,
    harm: Annotated[
        list[str] | None,
        typer.Option(help="Repeatable. Else the harms with no question or, failing that, all."),
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=20, help="Questions to draft for each harm.")] = 3,
) -> None:
    """Print a guideline with questions drafted by a language model, for a maintainer to edit."""
    import asyncio

    from kithguard.engines.chat.opening import open_chat
    from kithguard.evaluation.questions import Unfinished

    with about(file):
        unfinished = Unfinished(read_file(file, limits.GUIDELINE_BYTES))
    harms = unfinished.harms_for(harm or ())

    async def draft() -> tuple[str, list[str]]:
        async with open_chat(chat, model) as writer:
            return await unfinished.drafted(harms, writer, count)

    text, lacking = asyncio.run(draft())
    print(text, end="")
    if lacking:
        note(f"The model wrote no usable question for: {', '.join(lacking)}. Try another --chat-model.")
        raise typer.Exit(1)
