"""Moves a community between servers as one zip file: its versions, adapters, audit trail and examples.

Tokens and approvals stay behind. They vouch for people, and only to the server that issued them.
"""

import hashlib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Literal, Self

from pydantic import AwareDatetime, Field, ValidationError, model_validator
from sqlalchemy import insert, select

from kithguard.core import limits
from kithguard.core.access import Caller
from kithguard.core.errors import Conflict, Forbidden, InvalidRequest, TooLarge, invalid_fields
from kithguard.core.guideline import Guideline, Id
from kithguard.core.published import Published
from kithguard.core.trained import Trained
from kithguard.registry import communities, detectors, examples, versions
from kithguard.registry.models import AuditEntry, Example, Reason, Shape, Status, Tag, VersionNumber
from kithguard.registry.service import FIRST_START
from kithguard.registry.store import Change, Store, View
from kithguard.registry.tables import Record, audit, publications

ARCHIVE_BYTES = 16 * 1024 * limits.MIB
_MANIFEST = "community.json"
_MANIFEST_BYTES = 256 * limits.MIB


class _Version(Shape):
    version: VersionNumber
    base: VersionNumber | None
    author: Tag
    reason: Reason | None
    created_at: AwareDatetime
    published_at: AwareDatetime | None
    guideline: Guideline
    trained: Trained = Field(default_factory=Trained)


class _Manifest(Shape):
    format: Literal[1, 2]
    id: Id
    retired: bool
    versions: list[_Version] = Field(min_length=1)
    audit: list[AuditEntry]
    examples: list[Example]

    @model_validator(mode="after")
    def _check_history(self) -> Self:
        for number, entry in enumerate(self.versions, 1):
            if entry.version != number or entry.guideline.id != self.id or (entry.base or 0) >= number:
                raise ValueError(f"version {number} is missing, out of order or another community's")
        return self

    @property
    def adapters(self) -> set[str]:
        return {adapter for entry in self.versions for adapter in entry.trained.adapters}


def export(store: Store, caller: Caller, community: str, out: IO[bytes]) -> None:
    with store.view(caller) as view:
        current = view.community(community)
        rows = (versions.load(view, community, n + 1) for n in range(versions.latest(view, community)))
        manifest = _Manifest(
            format=2,
            id=community,
            retired=current.retired,
            versions=[_exported(row) for row in rows],
            audit=communities.entries(view, community),
            examples=examples.stored(view, community),
        )
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr(_MANIFEST, manifest.model_dump_json(indent=1), zipfile.ZIP_DEFLATED)
        for example in manifest.examples:
            key = examples.image_key(example.id)
            archive.writestr(key, store.blobs.get(key))
        for adapter in manifest.adapters:
            for key in detectors.adapter_keys(adapter).values():
                archive.writestr(key, store.blobs.get(key))


def _exported(row: Record) -> _Version:
    content = versions.released(row)
    more = {"guideline": content.guideline, "trained": content.trained}
    return _Version.model_validate(row._asdict() | more, extra="ignore")


def import_community(store: Store, caller: Caller, source: IO[bytes], reason: str | None) -> Status:
    """All or nothing. The admin could publish all of this by hand, as the community has no maintainer."""
    if caller.role != "admin":
        raise Forbidden("Only an admin imports a community.")
    with (
        open_zip(source, "`kithguard guideline export`") as archive,
        examples.undone_if_refused(store) as images,
    ):
        try:
            manifest = _Manifest.model_validate_json(read_member(archive, _MANIFEST, _MANIFEST_BYTES))
        except ValidationError as error:
            raise InvalidRequest(f"{_MANIFEST}: {invalid_fields(error.errors()).detail}") from None
        with store.view(caller) as view:
            _starter(view, manifest.id)
        shares = [store.ordinary_share(entry.guideline) for entry in manifest.versions]
        for example in manifest.examples:
            image = read_member(archive, examples.image_key(example.id), limits.IMAGE_BYTES)
            if hashlib.sha256(image).hexdigest() != example.sha256:
                raise InvalidRequest(
                    f"The image of the example {example.id} is not the one that was exported."
                )
            images.append(examples.put_image(store, example, image))
        for adapter in manifest.adapters:
            keys = detectors.adapter_keys(adapter)
            files = {name: read_member(archive, key, limits.ADAPTER_BYTES) for name, key in keys.items()}
            detectors.put_adapter_files(store.blobs, adapter, files)
        with store.change(caller, reason) as change:
            _save_history(change, manifest, shares)
            for example, row in zip(manifest.examples, images, strict=True):
                added = {"added_by": example.added_by, "added_at": example.added_at.timestamp()}
                examples.save(change, manifest.id, **row, **added)
            return communities.describe(change, manifest.id)


def _starter(view: View, community: str) -> Record | None:
    """Nobody's work is overwritten: the id must be new, or a built-in starter that nobody has touched."""
    if view.find(community) is None:
        return None
    others = select(audit.c.id).where(
        audit.c.community == community, audit.c.token_id != FIRST_START.token_id
    )
    if view.sql.scalar(others.limit(1)) is not None:
        raise Conflict(f"{community} exists here and has a history of its own, so it cannot be imported.")
    return versions.load(view, community, 1)


def _save_history(change: Change, manifest: _Manifest, shares: list[float]) -> None:
    community = manifest.id
    starter = _starter(change, community)
    if starter is None:
        versions.found(change, community)
    # The starter stays version 1. Unless the export begins with the same one, its versions follow it.
    first = manifest.versions[0]
    shared = (
        starter is not None
        and first.published_at
        and Published(1, first.guideline, first.trained).content_hash == starter.content_hash
    )
    shift = 1 if starter and not shared else 0
    published = 1 if starter else None
    for entry, share in list(zip(manifest.versions, shares, strict=True))[1 if shared else 0 :]:
        number = entry.version + shift
        about = {"author": entry.author, "reason": entry.reason, "created_at": entry.created_at.timestamp()}
        content = Published(number, entry.guideline, entry.trained)
        versions.save(change, content, share, entry.base and entry.base + shift, **about)
        if entry.published_at:
            published = number
            when = entry.published_at.timestamp()
            change.sql.execute(
                insert(publications).values(community=community, version=number, published_at=when)
            )
    # No undo: this server did not see the earlier versions approved.
    change.set(community, published=published, undo_to=None, retired=manifest.retired)
    for event in manifest.audit:
        ours = {
            "at": event.at.timestamp(),
            "version": event.version and event.version + shift,
            "imported": True,
        }
        change.sql.execute(
            insert(audit).values(event.model_dump(exclude={"id"}) | ours | {"community": community})
        )
    detail = f"Imported {len(manifest.versions)} versions and {len(manifest.examples)} examples."
    change.record(community, "imported", detail + " Each version's number rose by one." * shift, published)


@contextmanager
def open_zip(source: IO[bytes], origin: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(source) as archive:
            if sum(member.file_size for member in archive.infolist()) > ARCHIVE_BYTES:
                raise TooLarge("The zip file unpacks to more than the limit of 16 GiB.")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise InvalidRequest(f"The file is not a whole zip file from {origin}.") from None


def read_member(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    try:
        member = archive.getinfo(name)
    except KeyError:
        raise InvalidRequest(f"The zip file lacks {name}.") from None
    if member.file_size > limit:
        raise TooLarge(f"{name} in the zip file is over the limit of {limit // limits.MIB} MiB.")
    if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InvalidRequest(
            f"{name} in the zip file is encrypted, or compressed by other means than deflate."
        )
    with archive.open(member) as file:
        return file.read(limit)
