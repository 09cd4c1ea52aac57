"""What every way of training takes and gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from kithguard.core.trained import HarmDetector, HarmReport

# Told the stage in words, and how many of its steps are done, of how many. It raises to stop the training.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Outcome:
    # By harm id: the detectors that beat their untrained questions.
    detectors: Mapping[str, HarmDetector]
    # One for each harm of the guideline, kept or not.
    reports: list[HarmReport]
    # The peft folder of the adapter that the detectors name.
    adapter_folder: Path | None = None
