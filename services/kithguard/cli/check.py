"""`kithguard check`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from kithguard.cli.options import with_settings
from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import ClientSettings, ModelSettings, StoreSettings


@with_settings
def check(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Images, or folders to search.")],
    client: ClientSettings,
    store: StoreSettings,
    model: ModelSettings,
    prompt: Annotated[
        str | None, typer.Option(help="What was asked for. Else each file's own prompt.")
    ] = None,
    community: Annotated[list[str] | None, typer.Option(help="Check this community too. Repeatable.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one response a line.")] = False,
) -> None:
    """Moderate files and folders. Exit 0: all allowed; 1: any review or block; 2: any error."""
    import asyncio

    from kithguard.cli.check_files import check_files, find_images
    from kithguard.cli.checkers import local_checker, remote_checker

    if prompt and prompt != prompt.encode(errors="replace").decode():
        raise InvalidRequest("--prompt is not UTF-8 text.")
    files = find_images(paths)
    ids = [id_.strip() for given in community or () for id_ in given.split(",")]
    checker = (
        remote_checker(client, prompt, ids) if client.server else local_checker(store, model, prompt, ids)
    )
    try:
        code = asyncio.run(check_files(files, checker, as_json=as_json))
    except OSError as error:  # Typer would exit with 1 on a closed pipe, and 1 means "review or block"
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise InvalidRequest(f"Stopped early: {error.strerror}.") from None
    raise typer.Exit(code)
