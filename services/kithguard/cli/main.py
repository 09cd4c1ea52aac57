"""The `kithguard` command. Commands import what they need when they run, so that --help is quick."""

import sys

import typer

from kithguard.core.errors import KithguardError

app = typer.Typer(
    help="Moderate generated images by the guidelines of the communities they depict.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def main() -> None:
    try:
        app()
    except KithguardError as error:
        print(f"error: {error.detail}", file=sys.stderr)
        sys.exit(2)
