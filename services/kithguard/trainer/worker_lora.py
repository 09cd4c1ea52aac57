"""LoRA training, in a child process: it stops at once, gives its memory back, and can die alone.

The child reads its task from a file, and writes one JSON message a line.
"""

import asyncio
import logging
import os
import shutil
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from kithguard.core.errors import KithguardError, error_for
from kithguard.core.guideline import Guideline
from kithguard.core.logs import configure_logging
from kithguard.core.lora_options import LoraOptions
from kithguard.core.settings import ModelSettings
from kithguard.datasets.cases import Case, SavedCase
from kithguard.trainer.base import Outcome, Progress

_LONGEST_MESSAGE = 2**28


class _Task(BaseModel):
    guideline: Guideline
    cases: list[SavedCase]
    model: ModelSettings
    options: LoraOptions
    yields: bool


class _Message(BaseModel):
    progress: tuple[str, int, int] | None = None
    outcome: Outcome | None = None
    # A code and a detail.
    error: tuple[str, str] | None = None


async def train_in_child(
    guideline: Guideline,
    cases: Sequence[Case],
    model: ModelSettings,
    options: LoraOptions,
    progress: Progress,
    workdir: Path,
    *,
    yields: bool,
) -> Outcome:
    """A child that `yields` lets the rest of the machine go first, for processor time and for memory."""
    saved = [SavedCase.of(case) for case in cases]
    model = replace(model, engine_key=None)
    task = _Task(guideline=guideline, cases=saved, model=model, options=options, yields=yields)
    await asyncio.to_thread(_lay_out, task, cases, progress, workdir)
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__, workdir),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        limit=_LONGEST_MESSAGE,
        env=_fewer_threads() | os.environ if yields else None,
        # Ctrl-C is for the parent, which decides what becomes of the job.
        start_new_session=True,
    )
    try:
        assert child.stdout
        progress("Loading the model", 0, 0)
        while (line := await child.stdout.readline()).endswith(b"\n"):
            message = _Message.model_validate_json(line)
            if message.outcome:
                return message.outcome
            if message.error:
                raise error_for(*message.error)
            if message.progress:
                progress(*message.progress)
        raise _death(await child.wait())
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()


def _lay_out(task: _Task, cases: Sequence[Case], progress: Progress, workdir: Path) -> None:
    workdir.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.rmtree(workdir / "images", ignore_errors=True)
    (workdir / "images").mkdir(parents=True)
    for copied, case in enumerate(cases):
        progress("Copying the images", copied, len(cases))
        (workdir / "images" / case.sha256).write_bytes(case.read())
    (workdir / "task.json").write_bytes(task.model_dump_json().encode())


def _fewer_threads() -> dict[str, str]:
    return {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // 2))}


def _death(code: int) -> KithguardError:
    if code == -signal.SIGKILL:
        return KithguardError("Training was killed, most likely for lack of memory. Give the trainer more.")
    return KithguardError(f"Training crashed with exit code {code}. The trainer's log has the cause.")


def _child(workdir: Path) -> None:
    # Whatever a library prints must not be taken for a message.
    messages = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    task = _Task.model_validate_json((workdir / "task.json").read_bytes())
    # First, since threads inherit it.
    if task.yields:
        os.nice(19)
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
    threading.Thread(target=_end_with_parent, daemon=True).start()

    def send(message: _Message) -> None:
        messages.write(message.model_dump_json().encode() + b"\n")
        messages.flush()

    def progress(stage: str, done: int, total: int) -> None:
        send(_Message(progress=(stage, done, total)))

    from kithguard.trainer.lora import train_lora

    cases = [saved.case((workdir / "images" / saved.sha256).read_bytes) for saved in task.cases]
    try:
        send(_Message(outcome=train_lora(task.guideline, cases, task.model, task.options, progress, workdir)))
    except KithguardError as error:
        send(_Message(error=(error.code, error.detail)))


def _end_with_parent() -> None:
    """The pipe closes however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    configure_logging("trainer", "error")
    try:
        _child(Path(sys.argv[1]))
    except Exception:  # a traceback can quote a prompt, and the log keeps only its type and place
        logging.exception("LoRA training failed.")
        sys.exit(1)
