"""What models have already said, kept on disk so that a run resumes. No entry ever goes stale."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

import orjson

from kithguard.core.errors import InvalidRequest
from kithguard.engines.chat.base import Chat, Conversation
from kithguard.trainer.base import Progress


class Journal:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self.folder = folder
        self.progress = progress
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(folder / "journal.sqlite", isolation_level=None, timeout=60)
            self._database.execute("PRAGMA journal_mode = WAL")
            self._database.execute("PRAGMA synchronous = NORMAL")
            self._database.execute("CREATE TABLE IF NOT EXISTS said (key TEXT PRIMARY KEY, value BLOB)")
        except (OSError, sqlite3.Error) as error:
            raise InvalidRequest(f"Results cannot be kept in {folder}: {error}") from None

    def get(self, key: str) -> bytes | None:
        row = self._database.execute("SELECT value FROM said WHERE key = ?", (key,)).fetchone()
        return bytes(row[0]) if row else None

    def put(self, key: str, value: bytes) -> None:
        self._database.execute("INSERT OR REPLACE INTO said VALUES (?, ?)", (key, value))

    def missing(self, keys: Sequence[str]) -> list[int]:
        return [index for index, key in enumerate(keys) if self.get(key) is None]

    def read(self, keys: Sequence[str]) -> list[bytes]:
        return [self.get(key) or b"" for key in keys]

    async def replies(
        self, stage: str, chat: Chat, conversations: Sequence[Conversation], max_tokens: int | None
    ) -> list[str]:
        keys = [key_of(chat.identity, max_tokens, spelled(conversation)) for conversation in conversations]
        if missing := self.missing(keys):
            done = len(keys) - len(missing)
            self.progress(stage, done, len(keys))
            async with aclosing(chat.replies([conversations[at] for at in missing], max_tokens)) as coming:
                async for index, reply in coming:
                    self.put(keys[missing[index]], reply.encode())
                    self.progress(stage, done := done + 1, len(keys))
        return [reply.decode() for reply in self.read(keys)]

    def close(self) -> None:
        self._database.close()


def key_of(*all_that_it_depends_on: object) -> str:
    return hashlib.sha256(orjson.dumps(all_that_it_depends_on)).hexdigest()


def spelled(conversation: Conversation) -> object:
    return [
        (turn.role, [part if isinstance(part, str) else [part.sha256] for part in turn.parts])
        for turn in conversation
    ]
