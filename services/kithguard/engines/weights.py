"""Knows a model's weights again in any copy of its folder."""

import hashlib
from pathlib import Path

_SAMPLES = 256
_SAMPLE_BYTES = 1024


def weights_mark(folder: Path) -> str:
    """From samples spread over each file: tuning changes whole layers, and gigabytes are slow to read."""
    digest = hashlib.sha256()
    for path in sorted(folder.glob("*.safetensors")):
        size = path.stat().st_size
        with path.open("rb", buffering=0) as file:
            for sample in range(_SAMPLES):
                file.seek(size * sample // _SAMPLES)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:16]
