"""The built-in guidelines: model-written starters that no community has validated."""

from functools import cache
from importlib import resources

from kithguard.core.guideline import Guideline
from kithguard.core.guideline_file import read_guideline


@cache
def built_in() -> tuple[Guideline, ...]:
    files = sorted(resources.files(__name__).iterdir(), key=lambda file: file.name)
    return tuple(read_guideline(file.read_bytes()).guideline for file in files if file.name.endswith(".yaml"))
