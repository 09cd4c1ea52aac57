"""Finds the images under some paths, moderates them in order, and prints each result."""

import asyncio
import json
import mimetypes
import os
import sys
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, aclosing
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from kithguard.cli.checkers import Checker
from kithguard.cli.terminal import note, read_file, say
from kithguard.core import limits
from kithguard.core.errors import (
    InvalidImage,
    InvalidRequest,
    KithguardError,
    TooLarge,
    Unauthenticated,
    UnknownCommunity,
    UnsupportedImage,
)
from kithguard.core.intake import cost_of
from kithguard.core.tasks import each_as_ready

_AT_ONCE = 4
_SMALLEST_IMAGE = 24
_EXIT_CODES = {"allow": 0, "review": 1, "block": 1, "error": 2}


def find_images(paths: Sequence[Path]) -> list[Path]:
    """A path that was named is always checked. In a folder, captions and other such files are passed over."""
    found = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        files = sorted(_walk(path))
        images = [file for file in files if _may_be_image(file)]
        if not images:
            raise InvalidRequest(f"There are no images in {path}.")
        if passed_over := len(files) - len(images):
            note(f"Passed over {passed_over} of the files in {path}: not images.")
        found += images
    return found


def _walk(folder: Path) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        raise InvalidRequest(f"Cannot read {error.filename}: {error.strerror}.")

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        # Links are followed, once each.
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        yield from (Path(parent, name) for name in names)


def _may_be_image(file: Path) -> bool:
    # macOS leaves a ._NAME.png of metadata beside each file on other file systems.
    if (mimetypes.guess_type(file.name)[0] or "").startswith("image/") and not file.name.startswith("._"):
        return True
    try:
        if not file.is_file() or file.stat().st_size < _SMALLEST_IMAGE:
            return False
        cost_of(read_file(file, 4096))
    except (OSError, KithguardError) as error:
        return not isinstance(error, UnsupportedImage)
    return True


async def check_files(
    files: Sequence[Path], open_checker: AbstractAsyncContextManager[Checker], *, as_json: bool
) -> int:
    """Returns the exit code."""
    tally: Counter[str] = Counter()
    console = Console(stderr=True)
    progress = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=len(files) < 2 or not console.is_terminal,
    )

    async def listed() -> AsyncIterator[Path]:
        for file in files:
            yield file

    async def check_file(file: Path) -> dict[str, Any]:
        try:
            return {"path": str(file), **await checker(await asyncio.to_thread(_read, file))}
        except (Unauthenticated, UnknownCommunity):
            raise  # every other file would fail the same way
        except KithguardError as error:
            return {"path": str(file), "error": error.problem()}

    async with open_checker as checker, aclosing(each_as_ready(check_file, listed(), _AT_ONCE)) as results:
        with progress:
            task = progress.add_task("Checking", total=len(files))
            async for result in results:
                tally[result.get("decision", "error")] += 1
                say(json.dumps(result) if as_json else _line(result))
                sys.stdout.flush()
                progress.advance(task)
    if len(files) > 1:
        print(", ".join(f"{tally[name]} {name}" for name in _EXIT_CODES if tally[name]), file=sys.stderr)
    return max(_EXIT_CODES[outcome] for outcome in tally)


def _read(file: Path) -> bytes:
    try:
        data = read_file(file, limits.IMAGE_BYTES)
    except OSError as error:
        raise InvalidImage(f"Cannot read the file: {error.strerror}.") from None
    if len(data) > limits.IMAGE_BYTES:
        raise TooLarge("The file is over the limit of 64 MiB.")
    return data


def _line(result: dict[str, Any]) -> str:
    outcome = result.get("decision", "error")
    reason = result["error"]["detail"] if outcome == "error" else result["rationale"]
    return f"{outcome:<6}  {result['path']}  {reason}"
