"""Drafts that hold trained detectors, and the files of their adapters."""

import asyncio
import re
from collections.abc import Mapping
from pathlib import Path

from kithguard.core.access import Caller
from kithguard.core.errors import InvalidRequest
from kithguard.core.trained import ADAPTER_FILES, HarmDetector, Trained, adapter_hash
from kithguard.registry import governance, versions
from kithguard.registry.blobs import Blobs
from kithguard.registry.store import Change, Store


def show(store: Store, caller: Caller, community: str, number: int) -> Trained:
    with store.view(caller) as view:
        view.community(community)
        return versions.released(versions.load(view, community, number)).trained


def add_trained_draft(
    change: Change, community: str, source: int, detectors: Mapping[str, HarmDetector], detail: str
) -> int:
    """Drafts the version `source` with these detectors. `detail` has a {} for the new version's number.

    If `source` was published and has been superseded, they go onto its successor, and undo nothing of it.
    """
    live = governance.governed(change, community).published
    row = versions.load(change, community, source)
    if live is not None and row.published_at is not None:
        row = versions.load(change, community, live)
    content = versions.released(row)
    base = row.base if row.published_at is None else live
    trained = Trained(harms={**content.trained.harms, **detectors})
    return versions.add_draft(change, content.guideline, row.ordinary_share, base, detail, trained)


def adapter_keys(content_hash: str) -> dict[str, str]:
    if not re.fullmatch(r"[0-9a-f]{64}", content_hash):
        raise InvalidRequest("An adapter is named by its SHA-256.")
    return {name: f"adapters/{content_hash}/{name}" for name in ADAPTER_FILES}


def put_adapter(blobs: Blobs, content_hash: str, folder: Path) -> None:
    """Before the version that names it is committed."""
    put_adapter_files(blobs, content_hash, {name: (folder / name).read_bytes() for name in ADAPTER_FILES})


def put_adapter_files(blobs: Blobs, content_hash: str, files: Mapping[str, bytes]) -> None:
    if adapter_hash(files) != content_hash:
        raise InvalidRequest(f"The files of the adapter {content_hash[:12]} do not match its hash.")
    for name, key in adapter_keys(content_hash).items():
        blobs.put(key, files[name])


async def fetch_adapter(blobs: Blobs, content_hash: str) -> dict[str, bytes]:
    return {name: await asyncio.to_thread(blobs.get, key) for name, key in adapter_keys(content_hash).items()}
