"""`kithguard adapter`: a LoRA adapter that was trained elsewhere."""

from pathlib import Path
from typing import Annotated

import typer

from kithguard.cli.guideline import report_version
from kithguard.cli.options import with_settings
from kithguard.cli.registry_arguments import AsJson, Community, Reason, registry
from kithguard.cli.terminal import about
from kithguard.core.settings import ClientSettings, ModelSettings, StoreSettings

app = typer.Typer(help="Use a LoRA adapter that was trained elsewhere.", no_args_is_help=True)


@app.command()
@with_settings
def upload(
    client: ClientSettings,
    store: StoreSettings,
    model: ModelSettings,
    community: Community,
    folder: Annotated[Path, typer.Argument(help="What peft's save_pretrained wrote.")],
    harm: Annotated[
        list[str] | None, typer.Option(help="A harm that uses it. Repeatable. Otherwise all.")
    ] = None,
    version: Annotated[
        int | None, typer.Option(help="Add it to this one, not the published one.", min=1)
    ] = None,
    reason: Reason = None,
    as_json: AsJson = False,
) -> None:
    """Make a draft whose harms are judged with the adapter, unmeasured."""
    from kithguard.engines.adapters import CONFIG, WEIGHTS, open_adapter

    with about(folder):
        open_adapter(folder)
    with (
        (folder / CONFIG).open("rb") as config,
        (folder / WEIGHTS).open("rb") as weights,
        registry(client, store, model) as api,
    ):
        query = {"harm": harm, "version": version, "reason": reason}
        files = {"config": config, "weights": weights}
        report_version(api.post("communities", community, "adapters", files=files, query=query), as_json)
