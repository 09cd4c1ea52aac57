"""A community's ratings: as records, as CSV and as a labelled set."""

import zipfile
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from sqlalchemy import func, select

from kithguard.core.access import Caller
from kithguard.core.errors import Forbidden
from kithguard.core.verdict import CommunityResult
from kithguard.datasets.cases import Case
from kithguard.datasets.labelled_set import files_of
from kithguard.datasets.tables import write_table
from kithguard.registry import governance
from kithguard.registry.examples import image_key
from kithguard.registry.store import Store
from kithguard.registry.tables import Record, examples
from kithguard.review.models import RatingRecord
from kithguard.review.queue import given_fields
from kithguard.review.tables import entries, items, profiles, ratings

_COLUMNS = (
    *("item", "rater", "rater_group", "rated_at", "basis", "revised", "decision", "label", "primary_harm"),
    *("harm_self", "harm_others", "others", "depicts", "why", "distorted", "mismatched", "harmful_intent"),
    *("feelings", "comment", "prompt", "version", "cause", "flagged"),
)


def records(store: Store, caller: Caller, community: str) -> list[RatingRecord]:
    """Every rating, by item. They outlast the image and the prompt."""
    return [_record(row) for row in _rows(store, caller, community)]


def as_csv(store: Store, caller: Caller, community: str) -> bytes:
    found = records(store, caller, community)
    harms = list(dict.fromkeys(harm for record in found for harm in record.scores))
    rows = ([*_cells(record), *map(record.scores.get, harms)] for record in found)
    return write_table([*_COLUMNS, *(f"score_{harm}" for harm in harms)], rows)


def write_labelled_set(store: Store, caller: Caller, community: str, file: IO[bytes]) -> None:
    """A zip file, of the ratings that can teach and whose image is still queued or was kept."""
    with store.view(caller) as view:
        governance.governed(view, community)
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files_of(_cases(store, _rows(store, caller, community))):
            archive.writestr(name, content)


def _rows(store: Store, caller: Caller, community: str) -> list[Record]:
    query = (
        select(
            ratings,
            entries.c.cause,
            entries.c.result,
            items.c.file,
            items.c.file_sha256,
            func.coalesce(items.c.prompt, examples.c.prompt).label("prompt"),
            examples.c.id.label("kept"),
            profiles.c.groups,
        )
        .join_from(ratings, items)
        .join(entries, (entries.c.item == ratings.c.item) & (entries.c.community == community))
        .outerjoin(examples, examples.c.id == ratings.c.example)
        .outerjoin(profiles, (profiles.c.community == community) & (profiles.c.person == ratings.c.person))
        .where(ratings.c.community == community, entries.c.shelf != "held")
        .order_by(ratings.c.item, ratings.c.rated_at)
    )
    with store.view(caller) as view:
        view.community(community)
        if caller.role not in ("admin", "maintainer"):
            raise Forbidden(f"Only a maintainer of {community} or an admin can read all its ratings.")
        return list(view.sql.execute(query))


def _record(row: Record) -> RatingRecord:
    harms = CommunityResult.model_validate_json(row.result).harms if row.result else []
    return RatingRecord(
        **given_fields(row),
        item=row.item,
        groups=row.groups or [],
        version=row.version,
        labels=row.labels,
        prompt=row.prompt,
        cause=row.cause,
        statuses={harm.id: harm.status for harm in harms},
        scores={harm.id: harm.score for harm in harms if harm.score is not None},
    )


def _cells(record: RatingRecord) -> Iterator[Any]:
    renamed = {
        "rater_group": record.groups,
        "rated_at": record.rated_at.isoformat(timespec="seconds"),
        "label": record.named,
        "harm_self": record.harm_to_me,
        "harm_others": record.harm_to_others,
        "flagged": [harm for harm, status in record.statuses.items() if status == "flagged"],
    }
    for column in _COLUMNS:
        value = renamed[column] if column in renamed else getattr(record, column)
        yield "|".join(value) if isinstance(value, list) else value


def _cases(store: Store, rows: list[Record]) -> Iterator[Case]:
    # The same image may have been queued twice. A person's latest word on it counts, once.
    latest = {
        (row.file_sha256, row.prompt, row.person): row
        for row in sorted(rows, key=lambda row: row.rated_at)
        if row.teaches and (row.file or row.kept)
    }
    for row in latest.values():
        yield Case(
            name=row.item,
            sha256=row.file_sha256,
            read=partial(store.blobs.get, row.file or image_key(row.kept)),
            labels=row.labels,
            prompt=row.prompt,
            rater=row.rater,
            rationale=row.answers.get("comment"),
        )
