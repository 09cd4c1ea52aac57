"""`kithguard train` and `kithguard trainer`."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Protocol

import typer

from kithguard.cli.options import with_settings
from kithguard.cli.registry_arguments import Reason
from kithguard.cli.terminal import say, say_json
from kithguard.cli.train_jobs import describe
from kithguard.core.errors import KithguardError, invalid_fields
from kithguard.core.settings import (
    ClientSettings,
    ListenSettings,
    ModelSettings,
    PeerSettings,
    StoreSettings,
    TrainerSettings,
    UpstreamSettings,
)

if TYPE_CHECKING:
    from kithguard.registry.job_models import Job, JobRequest
    from kithguard.trainer.base import Progress

_LORA = "LoRA"


class Training(Protocol):
    """A community's training, on the data folder or on a server."""

    def run(self, request: "JobRequest", labelled: Path | None, progress: "Progress") -> "Job":
        """Returns the job once it has ended. Ctrl-C cancels it."""

    def publish(self, version: int, reason: str | None) -> None: ...


@with_settings
def train(
    client: ClientSettings,
    store: StoreSettings,
    model: ModelSettings,
    community: Annotated[str, typer.Option(help="The community's id.")],
    labelled: Annotated[
        Path | None,
        typer.Argument(metavar="[SET]", help="A labelled set. Otherwise the community's stored examples."),
    ] = None,
    method: Annotated[Literal["head", "lora"], typer.Option(help="What to train.")] = "head",
    version: Annotated[
        int | None, typer.Option(help="A draft to train. Otherwise the published one.")
    ] = None,
    publish: Annotated[bool, typer.Option("--publish", help="Publish the resulting draft.")] = False,
    seed: Annotated[int, typer.Option(help="Fixes the folds, and LoRA's search.")] = 0,
    reason: Reason = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the finished job as JSON.")] = False,
    trials: Annotated[
        int | None, typer.Option(help="Settings to try: 4 on a CPU, 16 on a GPU.", rich_help_panel=_LORA)
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(help="The most passes over the examples in a trial.", rich_help_panel=_LORA)
    ] = None,
    patience: Annotated[
        int | None, typer.Option(help="Passes without improvement that end a trial.", rich_help_panel=_LORA)
    ] = None,
) -> None:
    """Learn a community's harms from labelled images. Exit 0: a draft; 1: no detector was kept; 2: error."""
    from pydantic import ValidationError

    from kithguard.cli.train_progress import ProgressLines
    from kithguard.registry.job_models import JobRequest

    try:
        request = JobRequest(
            method=method,
            version=version,
            seed=seed,
            reason=reason,
            trials=trials,
            epochs=epochs,
            patience=patience,
        )
    except ValidationError as error:
        raise invalid_fields(error.errors()) from None
    place: AbstractContextManager[Training]
    if client.server:
        from kithguard.cli.train_remote import on_server

        place = on_server(client, store, community)
    else:
        from kithguard.cli.train_here import on_data_folder

        place = on_data_folder(client, store, model, community)
    with place as training:
        job = training.run(request, labelled, ProgressLines())
        if job.state != "done":
            raise KithguardError(job.summary or job.state)
        published = False
        try:
            if publish and job.version:
                training.publish(job.version, reason)
                published = True
        finally:
            # A refusal to publish must not hide the draft.
            if as_json:
                say_json(job.model_dump(mode="json") | {"published": published})
            else:
                describe(job)
    if job.version is None:
        raise typer.Exit(1)
    if published and not as_json:
        say(f"Version {job.version} of {community} is now published.")
    elif not as_json:
        say(f"To put it in force: kithguard guideline publish {community} {job.version}")


@with_settings
def trainer(
    listen: ListenSettings,
    peers: PeerSettings,
    store: StoreSettings,
    upstream: UpstreamSettings,
    model: ModelSettings,
    settings: TrainerSettings,
) -> None:
    """Run a trainer: it takes jobs from the registry's database. Without --detector it loads the model."""
    from kithguard.cli.services import run_service
    from kithguard.cli.train_service import run_trainer

    run_service("trainer", listen, run_trainer(listen, peers, store, upstream, model, settings))
