"""Finds a model's files, downloading them with progress if they are not here yet."""

import hashlib
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

from kithguard.core.errors import Unavailable

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"

_NEEDED = ["*.json", "*.jinja", "*.txt", "*.model", "*.safetensors"]


def model_folder(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    try:
        return _cached(name) or Path(snapshot_download(name, allow_patterns=_NEEDED, ignore_patterns="*/*"))
    except (OSError, ValueError, HfHubHTTPError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise Unavailable(f"The model {name} is not a folder and could not be downloaded: {reason}") from None


def _cached(name: str) -> Path | None:
    """A complete copy is used without asking the hub, so a restart needs no network and changes no score."""
    try:
        folder = snapshot_download(name, allow_patterns=_NEEDED, ignore_patterns="*/*", local_files_only=True)
    except LocalEntryNotFoundError:
        return None
    return Path(folder) if any(Path(folder).glob("*.safetensors")) else None


def fingerprint(folder: Path) -> str:
    """Tells one set of weights from another without reading gigabytes."""
    digest = hashlib.sha256()
    for file in sorted(file for pattern in _NEEDED for file in folder.glob(pattern)):
        # The hub's cache links to files named by their content; any other file is known by its date.
        stat = file.stat()
        version = file.resolve().name if file.is_symlink() else stat.st_mtime_ns
        digest.update(f"{file.name}:{stat.st_size}:{version};".encode())
    return digest.hexdigest()[:16]
