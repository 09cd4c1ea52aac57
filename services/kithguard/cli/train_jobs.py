"""`kithguard job`: training jobs that were started elsewhere, or whose command has gone."""

from typing import TYPE_CHECKING, Annotated

import typer

from kithguard.cli.options import with_settings
from kithguard.cli.registry_arguments import AsJson, Community, Reason, registry
from kithguard.cli.terminal import say, say_json, table, when
from kithguard.core.settings import ClientSettings, StoreSettings

if TYPE_CHECKING:
    from kithguard.registry.job_models import Job

app = typer.Typer(help="List, read and cancel training jobs.", no_args_is_help=True)

JobId = Annotated[str, typer.Argument(help="The job's id.")]


@app.command("list")
@with_settings
def list_jobs(
    client: ClientSettings, store: StoreSettings, community: Community, as_json: AsJson = False
) -> None:
    """List a community's latest jobs."""
    with registry(client, store) as api:
        found = api.get("communities", community, "jobs")
    if as_json:
        return say_json(found)
    rows = (
        (j["id"], j["method"], j["stage"], when(j["created_at"]), j["author"], j["version"]) for j in found
    )
    return table(("ID", "METHOD", "STAGE", "STARTED", "BY", "DRAFT"), rows)


@app.command()
@with_settings
def show(
    client: ClientSettings, store: StoreSettings, community: Community, job: JobId, as_json: AsJson = False
) -> None:
    """Print a job's progress, or its result."""
    from kithguard.registry.job_models import Job

    with registry(client, store) as api:
        found = api.get("communities", community, "jobs", job)
    return say_json(found) if as_json else describe(Job.model_validate(found))


@app.command()
@with_settings
def cancel(
    client: ClientSettings, store: StoreSettings, community: Community, job: JobId, reason: Reason = None
) -> None:
    """Stop a job. It makes no draft."""
    with registry(client, store) as api:
        api.post("communities", community, "jobs", job, "cancel", json={"reason": reason})
    say(f"Cancelled the job {job}.")


def describe(job: "Job") -> None:
    for report in job.reports:
        ties = f", {report.tied_examples} left out as ties" if report.tied_examples else ""
        say(f"{report.id} ({report.harmful_examples} harmful, {report.safe_examples} safe{ties})")
        if report.trained and report.untrained:
            say(f"  F1 {report.trained.f1:.2f}; its questions alone, {report.untrained.f1:.2f}.")
        say(f"  {report.summary}")
    say(*(job.summary or progress_line(job.stage, job.done, job.total)).split("\n"))


def progress_line(stage: str, done: int, total: int) -> str:
    return f"{stage}: {done:,} of {total:,}" if total else stage
