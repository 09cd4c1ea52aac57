"""Keeps the adapters that a detector is asked for in a folder that its engine can read."""

import asyncio
import re
import shutil
import tempfile
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path

from kithguard.core.errors import InvalidRequest, KithguardError, Unavailable
from kithguard.core.trained import ADAPTER_FILES
from kithguard.engines.base import Adapter

# An adapter's files, by name, from its content hash.
FetchAdapter = Callable[[str], Awaitable[Mapping[str, bytes]]]


class AdapterShelf:
    def __init__(self, folder: Path, fetch: FetchAdapter) -> None:
        self._folder = folder.expanduser().absolute()
        self._fetch = fetch
        self._opening: dict[str, asyncio.Task[Adapter]] = {}

    async def take(self, content_hash: str) -> Adapter:
        if not re.fullmatch(r"[0-9a-f]{64}", content_hash):
            raise InvalidRequest("An adapter is named by its SHA-256.")
        task = self._opening.get(content_hash)
        # A cache folder may be emptied at any time.
        if task is None or (task.done() and (task.exception() or not task.result().folder.exists())):
            task = self._opening[content_hash] = asyncio.create_task(self._open(content_hash))
        # One caller's deadline must not undo a download that others wait for.
        return await asyncio.shield(task)

    async def _open(self, content_hash: str) -> Adapter:
        with suppress(InvalidRequest):
            return await asyncio.to_thread(self._checked, content_hash)
        try:
            await asyncio.to_thread(self._save, content_hash, await self._fetch(content_hash))
            return await asyncio.to_thread(self._checked, content_hash)
        except (KithguardError, OSError) as error:
            raise Unavailable(f"Cannot load the adapter {content_hash[:12]}: {error}") from None

    def _checked(self, content_hash: str) -> Adapter:
        from kithguard.engines.adapters import open_adapter

        adapter = open_adapter(self._folder / content_hash)
        if adapter.content_hash != content_hash:
            raise InvalidRequest("Its files do not match its hash.")
        return adapter

    def _save(self, content_hash: str, files: Mapping[str, bytes]) -> None:
        """File by file, each whole, since several detectors may share the folder."""
        folder = self._folder / content_hash
        folder.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(dir=self._folder))
        try:
            for name in ADAPTER_FILES:
                (scratch / name).write_bytes(files[name])
                (scratch / name).replace(folder / name)
        finally:
            shutil.rmtree(scratch)
