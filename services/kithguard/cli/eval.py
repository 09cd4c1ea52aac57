"""`kithguard eval`."""

from pathlib import Path
from typing import Annotated

import typer

from kithguard.cli.options import with_settings
from kithguard.cli.terminal import about, note, say, say_json, table
from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import ClientSettings, ModelSettings, StoreSettings
from kithguard.engines.chat.settings import ChatSettings, Recipe
from kithguard.evaluation.options import EvalSettings, ReplySettings

LabelledSet = Annotated[
    Path, typer.Argument(metavar="SET", help="A labelled set: its folder or labels file.")
]
Seed = Annotated[
    int, typer.Option(envvar="KITHGUARD_SEED", min=0, max=2**32 - 1, help="Decides every random choice.")
]
CommunityOption = Annotated[str, typer.Option(envvar="KITHGUARD_COMMUNITY", help="The community's id.")]


@with_settings
def evaluate(
    path: LabelledSet,
    community: CommunityOption,
    chosen: EvalSettings,
    replies: ReplySettings,
    chat: ChatSettings,
    recipe: Recipe,
    client: ClientSettings,
    store: StoreSettings,
    model: ModelSettings,
    train: Annotated[
        Path | None,
        typer.Option(metavar="SET", help="What methods learn from. Else the set's train and val rows."),
    ] = None,
    seed: Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="REPORT.html", help="Write a report too.")] = None,
) -> None:
    """Measure the published version, and other methods, on a labelled set. Run it again to resume."""
    import asyncio

    from kithguard.cli.eval_judges import published_version
    from kithguard.cli.eval_run import Run, open_journal
    from kithguard.datasets.labelled_set import read_set
    from kithguard.evaluation import sets, tables
    from kithguard.evaluation.html import report_page
    from kithguard.evaluation.run import check, notes_on

    if out and (out.is_dir() or not out.parent.is_dir()):
        raise InvalidRequest(f"{out}: --out should be a file, in a folder that exists.")
    published = published_version(client, store, community, whole="kithguard" in chosen.methods)
    cases = read_set(path, published.guideline)
    examples = read_set(train, published.guideline) if train else None
    task = sets.task_of(published.guideline, cases, examples, seed)
    check(task, published, chosen, on_server=bool(client.server))
    with open_journal(replies, store) as journal:
        running = Run(
            task, published, journal, chosen, recipe, replies.max_tokens, chat, model, client, store
        )
        report = asyncio.run(running.report(notes_on(task, published, cases)))

    if as_json:
        say_json(report.model_dump(mode="json"))
    else:
        say(f"{report.title}, version {report.version}. Brackets hold 95% intervals.", *report.notes)
        for caption, headings, rows in tables.every_table(report):
            say("", caption)
            table(headings, rows)
    if out:
        page = report_page(report, task.test)
        with about(out):
            out.write_text(page, encoding="utf-8")
        note(f"Wrote {out}.")
