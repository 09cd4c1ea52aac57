"""Shows a training's progress on standard error, as plain lines that a log or a screen reader can follow."""

import time

from kithguard.cli.terminal import note
from kithguard.cli.train_jobs import progress_line

_SECONDS_BETWEEN_LINES = 5


class ProgressLines:
    """A line for each stage, and more while a long one moves."""

    def __init__(self) -> None:
        self._shown = "", 0
        self._shown_at = 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        due = time.monotonic() - self._shown_at >= _SECONDS_BETWEEN_LINES
        if stage != self._shown[0] or (due and done != self._shown[1]):
            self._shown, self._shown_at = (stage, done), time.monotonic()
            note(progress_line(stage, done, total))
