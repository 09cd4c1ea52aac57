"""The arguments that the registry's commands share. Quick to import."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated

import typer

from kithguard.core.settings import ClientSettings, ModelSettings, StoreSettings

if TYPE_CHECKING:
    from kithguard.cli.registry_client import RegistryClient

Community = Annotated[str, typer.Argument(help="The community's id.")]
Reason = Annotated[str | None, typer.Option(help="Why, for the audit trail.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the registry's reply as JSON.")]


def registry(
    client: ClientSettings, store: StoreSettings, model: ModelSettings | None = None
) -> AbstractContextManager["RegistryClient"]:
    from kithguard.cli.registry_client import connect

    return connect(client, store, model)
