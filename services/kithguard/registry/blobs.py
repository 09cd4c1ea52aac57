"""Files, in a folder or wherever fsspec can put them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import fsspec
from fsspec.implementations.local import LocalFileSystem

from kithguard.core.errors import InvalidRequest, Unavailable
from kithguard.core.settings import StoreSettings
from kithguard.registry.database import data_folder


class Blobs:
    def __init__(self, settings: StoreSettings) -> None:
        try:
            self._files, self._root = fsspec.url_to_fs(settings.blob_url or data_folder(settings) / "blobs")
        except (ImportError, ValueError) as error:
            raise InvalidRequest(f"Cannot use the blob URL: {error}") from None

    def put(self, key: str, content: bytes) -> None:
        """Returns once the file would survive a power cut."""
        with self._path(key) as path:
            if isinstance(self._files, LocalFileSystem):
                write_durably(Path(path), content)
            else:
                self._files.pipe_file(path, content)

    def get(self, key: str) -> bytes:
        with self._path(key) as path:
            return bytes(self._files.cat_file(path))

    def find(self, key: str) -> bytes | None:
        with self._path(key) as path, suppress(FileNotFoundError):
            return bytes(self._files.cat_file(path))
        return None

    def delete(self, key: str) -> None:
        with self._path(key) as path, suppress(FileNotFoundError):
            if isinstance(self._files, LocalFileSystem):
                # What a crash may have left of `write_durably`.
                Path(f"{path}.partial").unlink(missing_ok=True)
            self._files.rm_file(path)

    def delete_folder(self, key: str) -> None:
        with self._path(key) as path, suppress(FileNotFoundError):
            self._files.invalidate_cache(path)
            self._files.rm(path, recursive=True)

    @contextmanager
    def _path(self, key: str) -> Iterator[str]:
        try:
            yield f"{self._root}/{key}"
        except OSError as error:
            cause = error.strerror or type(error).__name__
            raise Unavailable(f"The registry's file store failed on {key}: {cause}.") from error


def features_key(sha256: str) -> str:
    """What the model made of the image with this hash, kept for refits. It goes when the image goes."""
    return f"features/{sha256}"


def write_durably(path: Path, content: bytes) -> None:
    """Write a file that only its owner can read, whole or not at all."""
    new_folders = [folder for folder in path.parents if not folder.exists()]
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
    for entry in (path, *new_folders):
        folder = os.open(entry.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
