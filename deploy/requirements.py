"""Prints an image's requirements from ./pyproject.toml: requirements.py services|model [EXTRA…]."""

import re
import sys
import tomllib
from pathlib import Path

# Imported only by a process that runs a model itself.
MODEL_ONLY = {"peft", "torch", "transformers"}


def requirements(pyproject: Path, image: str, *extras: str) -> list[str]:
    project = tomllib.loads(pyproject.read_text())["project"]
    left_out = {"services": MODEL_ONLY, "model": set()}[image]
    kept = [line for line in project["dependencies"] if re.split(r"[^\w-]", line)[0] not in left_out]
    return kept + [line for extra in extras for line in project["optional-dependencies"][extra]]


if __name__ == "__main__":
    print(*requirements(Path("pyproject.toml"), *sys.argv[1:]), sep="\n")
