"""A community's labelled examples. Each has its own copy of its image, so removing one erases that."""

import hashlib
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from sqlalchemy import delete, insert, select, update

from kithguard.core import limits
from kithguard.core.access import Caller
from kithguard.core.errors import Conflict, InvalidRequest, KithguardError, NotFound, TooLarge, Unavailable
from kithguard.core.intake import decode_image
from kithguard.core.picture import Tile
from kithguard.datasets.cases import Case
from kithguard.registry import governance
from kithguard.registry.blobs import features_key
from kithguard.registry.models import Example, Labelling
from kithguard.registry.store import Change, Store, View, short_id
from kithguard.registry.tables import examples, versions
from kithguard.registry.versions import parse

# One image at a time, which bounds the memory that decoding takes.
_DECODING = threading.Lock()


def listing(store: Store, caller: Caller, community: str) -> list[Example]:
    with store.view(caller) as view:
        return stored(view, community)


def stored(view: View, community: str) -> list[Example]:
    view.community(community)
    query = select(examples).filter_by(community=community).order_by(examples.c.added_at, examples.c.id)
    return [Example.model_validate(row) for row in view.sql.execute(query)]


def show(store: Store, caller: Caller, community: str, example_id: str) -> Example:
    with store.view(caller) as view:
        return _find(view, community, example_id)


def as_case(store: Store, example: Example) -> Case:
    read = partial(store.blobs.get, image_key(example.id))
    said = example.model_dump(include=set(Labelling.model_fields))
    return Case(name=example.id, sha256=example.sha256, read=read, **said)


def image_key(example_id: str) -> str:
    return f"examples/{example_id}"


def add(
    store: Store, caller: Caller, community: str, labelling: Labelling, image: bytes, reason: str | None
) -> Example:
    with store.view(caller) as view:
        governance.governed(view, community)
        _check_labels(view, community, labelling)
    example = put_image(store, labelling, image)
    with undone_if_refused(store) as images:
        images.append(example)
        with store.change(caller, reason) as change:
            governance.governed(change, community)
            same = {field: example[field] for field in ("sha256", "prompt", "rater")}
            if twin := change.sql.scalar(select(examples.c.id).filter_by(community=community, **same)):
                raise Conflict(
                    f"This image, prompt and rater are example {twin} already. Remove it to label it anew."
                )
            added = save(change, community, **example, added_by=caller.name, added_at=change.now)
            change.record(community, "example-added", f"Added the example {added.id}.")
            return added


@contextmanager
def undone_if_refused(store: Store) -> Iterator[list[dict[str, Any]]]:
    """Yields a list for what `put_image` returns, and erases those images if the block is refused."""
    images: list[dict[str, Any]] = []
    try:
        yield images
    except KithguardError as error:
        # In an outage the commit may have gone through unheard, and then its rows need their images.
        if not isinstance(error, Unavailable):
            for example in images:
                store.blobs.delete(image_key(example["id"]))
        raise


def put_image(store: Store, labelling: Labelling, image: bytes) -> dict[str, Any]:
    """Check and store an image, before its row exists. Returns most of that row."""
    if len(labelling.prompt or "") > limits.PROMPT_CHARACTERS:
        raise TooLarge(f"The prompt is over the limit of {limits.PROMPT_CHARACTERS:,} characters.")
    with _DECODING:
        decode_image(image, Tile(side=32))
    example_id = short_id("ex")
    store.blobs.put(image_key(example_id), image)
    labels = labelling.model_dump(include=set(Labelling.model_fields))
    return {**labels, "id": example_id, "sha256": hashlib.sha256(image).hexdigest()}


def save(change: Change, community: str, **example: Any) -> Example:
    change.sql.execute(insert(examples).values(community=community, **example))
    return Example(**example)


def relabel(
    store: Store,
    caller: Caller,
    community: str,
    example_id: str,
    labels: Mapping[str, bool],
    reason: str | None,
) -> Example:
    with store.change(caller, reason) as change:
        governance.governed(change, community)
        example = _find(change, community, example_id).model_copy(update={"labels": dict(labels)})
        _check_labels(change, community, example)
        change.sql.execute(update(examples).filter_by(id=example.id).values(labels=example.labels))
        change.record(community, "example-relabelled", f"Changed the labels of the example {example.id}.")
        return example


def remove(store: Store, caller: Caller, community: str, example_id: str, reason: str | None) -> None:
    with store.change(caller, reason) as change:
        governance.governed(change, community)
        example = _find(change, community, example_id)
        change.sql.execute(delete(examples).filter_by(id=example.id))
        change.record(community, "example-removed", f"Removed the example {example_id}.")
    store.blobs.delete(image_key(example_id))
    store.blobs.delete(features_key(example.sha256))


def erase_features_if_removed(store: Store, cases: Iterable[Case]) -> None:
    """Training may have cached an example's features just after it was removed."""
    with store.database.reading() as sql:
        kept = set(sql.scalars(select(examples.c.sha256)))
    for removed in {case.sha256 for case in cases} - kept:
        store.blobs.delete(features_key(removed))


def _find(view: View, community: str, example_id: str) -> Example:
    view.community(community)
    if row := view.sql.execute(select(examples).filter_by(community=community, id=example_id)).first():
        return Example.model_validate(row)
    raise NotFound(f"{community} has no example {example_id}.")


def _check_labels(view: View, community: str, labelling: Labelling) -> None:
    """A label may name a harm of any version, so that a draft can be tested before it is published."""
    known: set[str] = set()
    newest_first = (
        select(versions.c.guideline).filter_by(community=community).order_by(versions.c.version.desc())
    )
    with view.sql.execute(newest_first) as rows:
        for row in rows:
            known.update(harm.id for harm in parse(row).harms)
            if labelling.labels.keys() <= known:
                return
    unknown = min(labelling.labels.keys() - known)
    raise InvalidRequest(
        f"labels: {community} has no harm {unknown}. It has: {', '.join(sorted(known)) or 'none'}."
    )
