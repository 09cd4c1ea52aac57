"""The `kithguard` command. Commands import what they need when they run, so that --help is quick."""

import gc
import sys
import traceback

import typer

from kithguard.cli import adapter, check, data, guideline, services, token, train, train_jobs, vllm, webhook
from kithguard.cli.eval import evaluate
from kithguard.cli.insights import insights
from kithguard.cli.terminal import note
from kithguard.core.errors import KithguardError

app = typer.Typer(
    help="Moderate generated images by the guidelines of the communities they depict.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(services.serve)
app.command()(check.check)
app.command()(train.train)
app.command()(insights)
app.command("eval")(evaluate)
app.add_typer(guideline.app, name="guideline")
app.add_typer(adapter.app, name="adapter")
app.add_typer(data.app, name="data")
token.app.command()(webhook.webhook)
app.add_typer(train_jobs.app, name="job")
app.add_typer(token.app, name="token")
for command in (
    services.gateway,
    services.detector,
    services.registry,
    train.trainer,
    services.migrate,
    vllm.vllm,
):
    app.command(rich_help_panel="Separate services")(command)


def main() -> None:
    try:
        app()
    except KithguardError as error:
        for line in f"error: {error.detail}".split("\n"):
            note(line)
        sys.exit(2)
    except Exception:  # exit code 1 means "review or block", so a crash must not use it
        traceback.print_exc()
        sys.exit(2)
    finally:
        # With a model loaded, Python's last collections take a second, to free what the system will anyway.
        gc.freeze()
