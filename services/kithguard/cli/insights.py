"""`kithguard insights`: what ratings say about a guideline."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kithguard.cli.options import with_settings
from kithguard.cli.registry_arguments import registry
from kithguard.cli.terminal import about, note, say, say_json, table
from kithguard.core.errors import InvalidRequest, Unavailable
from kithguard.core.settings import ClientSettings, ListenSettings, StoreSettings
from kithguard.engines.chat.settings import ChatSettings
from kithguard.insights.settings import DEFAULT_AUTORATER, ColumnSettings

if TYPE_CHECKING:
    from kithguard.insights.foundations import Autorater
    from kithguard.insights.ratings import Ratings
    from kithguard.insights.report import Report

_AUTORATER = typer.Option(
    envvar="KITHGUARD_AUTORATER",
    help="The sentence encoder that labels moral foundations, or none. --chat-model takes its place.",
)


@with_settings
def insights(
    columns: ColumnSettings,
    chat: ChatSettings,
    client: ClientSettings,
    store: StoreSettings,
    ratings: Annotated[Path | None, typer.Argument(help="A CSV with a row for each rating.")] = None,
    community: Annotated[
        str | None, typer.Option(help="Read this community's ratings or, with a file, link to its drafts.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    out: Annotated[Path | None, typer.Option(help="Write the report as one HTML file.")] = None,
    autorater: Annotated[str, _AUTORATER] = DEFAULT_AUTORATER,
    score_autorater: Annotated[
        Path | None, typer.Option(help="Only score the autorater, on a CSV of text and foundations.")
    ] = None,
) -> None:
    """Explain ratings: where raters agree, whose view differs, what they write, and what to change."""
    if score_autorater:
        if ratings or community or out:
            raise InvalidRequest("--score-autorater runs alone, with no ratings, --community or --out.")
        return _score(score_autorater, _autorater(autorater, chat), as_json)
    if out and (out.is_dir() or not out.parent.is_dir()):
        raise InvalidRequest(f"{out}: --out should be a file in a folder that exists.")
    if out and ratings and out.resolve() == ratings.resolve():
        raise InvalidRequest(f"{out}: --out would overwrite the ratings.")
    read, source = _read(ratings, community, columns, client, store)

    from kithguard.insights.report import analyse

    rater = _autorater(autorater, chat) if read.has_comments or read.has_prompts else ""
    if not isinstance(rater, str):
        note(f"Labelling moral concerns with {rater.name}. To skip this, add --autorater none.")
    report = analyse(read, source, rater, community=community, from_registry=not ratings)
    if out:
        from kithguard.insights.html import report_page

        with about(out):
            out.write_text(report_page(report, _console(client)), encoding="utf-8", errors="replace")
        note(f"Wrote {out}.")
    return say_json(report.model_dump()) if as_json else _print(report, written=bool(out))


def _read(
    path: Path | None,
    community: str | None,
    columns: ColumnSettings,
    client: ClientSettings,
    store: StoreSettings,
) -> tuple["Ratings", str]:
    """The ratings, and what to call them."""
    if path:
        with about(path):
            content = path.read_bytes()
            from kithguard.insights.ratings_file import read_ratings

            ratings = read_ratings(content, columns)
    if not community:
        if not path:
            raise InvalidRequest("Give a ratings file, or --community for the ratings in its review queue.")
        return ratings, path.name

    from kithguard.core.guideline import Guideline
    from kithguard.insights.community import from_records, with_guideline
    from kithguard.review.models import RatingRecord

    with registry(client, store) as api:
        guideline = Guideline.model_validate(api.get("communities", community)["guideline"])
        if path:
            return with_guideline(ratings, guideline), path.name
        records = [RatingRecord.model_validate(each) for each in api.get("communities", community, "ratings")]
    return from_records(records, guideline), guideline.title


def _autorater(name: str, chat: ChatSettings) -> "Autorater | str":
    """Or why there is none. The default one is no reason to withhold the rest of a report."""
    if name.casefold() == "none":
        return "The autorater was switched off."
    if chat.chat_model or chat.chat_url:
        from kithguard.insights.chat_rater import ChatRater

        return ChatRater(chat)
    from kithguard.insights.embedded_rater import EmbeddedRater

    try:
        return EmbeddedRater(name)
    except Unavailable as error:
        if name != DEFAULT_AUTORATER:
            raise
        return error.detail


def _console(client: ClientSettings) -> str:
    import httpx

    server = httpx.URL((client.server or f"http://{ListenSettings.host}:{ListenSettings.port}").strip())
    return f"{server.scheme}://{server.netloc.decode()}/console"


def _print(report: "Report", written: bool) -> None:
    from kithguard.insights.findings import counted, findings, strength
    from kithguard.reports.pages import number

    sizes = (
        counted(report.ratings, "rating"),
        counted(report.images, "image"),
        counted(report.raters, "rater"),
    )
    say("{} of {} by {}.".format(*sizes))
    if not report.ratings:
        return
    say(*report.notes, "", *findings(report))
    if report.agreement and report.agreement.overall:
        say("")
        harms = (report.agreement.overall, *report.agreement.by_harm.values())
        rows = (
            (h.title, strength(h.alpha), number(h.alpha), number(h.pairwise.kappa), h.split) for h in harms
        )
        table(("HARM", "AGREEMENT", "ALPHA", "KAPPA", "SPLIT IMAGES"), rows)
    if report.left_out:
        say("", "Left out:")
    for part in report.left_out:
        say(f"  {part.title}. {part.why}" + (f" ({', '.join(part.flags)})" if part.flags else ""))
    if not written:
        say("", "For plots and examples, add --out REPORT.html.")


def _score(path: Path, autorater: "Autorater | str", as_json: bool) -> None:
    from kithguard.insights.labelled_texts import read_labelled_texts, score_autorater
    from kithguard.reports.pages import number

    if isinstance(autorater, str):
        raise InvalidRequest(autorater)
    with about(path):
        labelled = read_labelled_texts(path.read_bytes())
    score = score_autorater(autorater, labelled)
    if as_json:
        return say_json(score.model_dump())
    say(f"{score.model} on {score.texts:,} texts. It gave no answer for {score.unanswered:,}.")
    rows = (
        (name, each.texts, *map(number, (each.precision, each.recall, each.f1, each.auc)))
        for name, each in score.by_foundation.items()
    )
    return table(("FOUNDATION", "TEXTS", "PRECISION", "RECALL", "F1", "AUC"), rows)
