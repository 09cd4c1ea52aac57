"""The sender's side of the queue: adding a moderation, following it and erasing it."""

import hashlib
import io
from collections.abc import Iterator
from typing import Any

from PIL import Image
from sqlalchemy import Connection, delete, insert, select

from kithguard.core import limits
from kithguard.core.access import Caller
from kithguard.core.decision import decide
from kithguard.core.errors import Forbidden, Overloaded
from kithguard.core.settings import ReviewSettings
from kithguard.core.verdict import Verdict
from kithguard.registry import versions
from kithguard.registry.blobs import features_key
from kithguard.registry.store import Store, View, short_id
from kithguard.registry.tables import Record, examples
from kithguard.review import keeping, ledger, rules
from kithguard.review.desk import Submission, unknown_moderation
from kithguard.review.models import Moderation, Traces
from kithguard.review.tables import entries, items, ratings, totals

DAY = 24 * 3600


def add(store: Store, settings: ReviewSettings, submission: Submission) -> None:
    now = store.clock()
    item = item_row(submission, now, settings)
    with ledger.writing(store) as sql:
        if _is_queued(sql, item["id"]):
            return
        held = sql.execute(select(totals)).one()
        _check_room(settings, submission, held.pending + 1, held.size + item["size"])
        ledger.stage(sql, [item["file"]], now)
    # Outside the lock, since a file store can be slow.
    store.blobs.put(item["file"], submission.image)
    with ledger.writing(store) as sql:
        if _is_queued(sql, item["id"]):
            return
        held = ledger.tally(sql, pending=1, size=item["size"])
        _check_room(settings, submission, held.pending, held.size)
        sql.execute(insert(items), item)
        for entry in entry_rows(submission.verdict, now):
            sql.execute(insert(entries), entry)
            ledger.count(sql, entry["community"], entry["shelf"], 1)
        ledger.adopt(sql, item["file"])


def item_row(submission: Submission, now: float, settings: ReviewSettings) -> dict[str, Any]:
    verdict = submission.verdict.model_copy(update={"queued": True}).model_dump_json()
    expires_at = now + settings.retention_days * DAY
    with Image.open(io.BytesIO(submission.image), formats=["JPEG", "WEBP"]) as image:
        frames = getattr(image, "n_frames", 1)
    return {
        "id": submission.verdict.id,
        "sender": submission.sender,
        "outcome": "pending",
        "queued_at": now,
        "expires_at": expires_at,
        "due": expires_at,
        # Not named for the item, so that a second attempt cannot erase the first one's file.
        "file": f"review/{short_id('img')}",
        "file_sha256": hashlib.sha256(submission.image).hexdigest(),
        "frames": frames,
        "size": len(submission.image) + len((submission.prompt or "").encode()) + len(verdict),
        "digests": submission.digests,
        "prompt": submission.prompt,
        "verdict": verdict,
    }


def entry_rows(verdict: Verdict, now: float) -> Iterator[dict[str, Any]]:
    standings = rules.audience(verdict)
    for community, shelf in rules.shelves(standings).items():
        standing = standings[community]
        yield {
            "item": verdict.id,
            "community": community,
            "shelf": shelf,
            "cause": standing.cause,
            "deciding": standing.deciding,
            "wants_sighted": False,
            "keep_waits": False,
            "raters": 0,
            "queued_at": now,
            "certainty": rules.certainty(standing.result),
            "result": standing.result and standing.result.model_dump_json(),
        }


def show(store: Store, caller: Caller, item_id: str) -> Moderation:
    with store.view(caller) as view:
        item, entry = _find(view.sql, caller, item_id)
        verdict, prompt = Verdict.model_validate_json(item.verdict), item.prompt
        if item.file is None:
            kept = select(examples.c.prompt).join(ratings, ratings.c.example == examples.c.id)
            kept = kept.where(ratings.c.item == item_id)
            prompt = view.sql.scalar(kept.where(ratings.c.community == entry.community) if entry else kept)
        return Moderation(
            **dict(_own_part(view, verdict, entry) if entry else verdict),
            prompt=prompt,
            outcome=item.outcome,
            queued_at=item.queued_at,
            expires_at=item.expires_at,
            decided_at=item.decided_at,
        )


def erase(store: Store, caller: Caller, item_id: str) -> Traces:
    """Everything: the image and prompt, the description, the ratings, and the examples made of them."""
    with store.view(caller) as view:
        if _find(view.sql, caller, item_id)[1]:
            raise Forbidden("Only its sender or an admin can erase a moderation.")
    with store.change(caller, None) as change:
        sql = change.sql
        ledger.lock(sql)
        item, _ = _find(sql, caller, item_id)
        files = [features_key(item.file_sha256), *filter(None, [item.file])]
        for file in files:
            ledger.discard(sql, file, change.now)
        made = ratings.c.item == item_id
        files += keeping.erase_examples(change, made, "the moderation that it came from was erased")
        remove(sql, item)
    ledger.clear_litter(store, only=files)
    return Traces(sha256=Verdict.model_validate_json(item.verdict).image.sha256, digests=item.digests)


def remove(sql: Connection, item: Record) -> None:
    for entry in ledger.entries_of(sql, item.id):
        ledger.count(sql, entry.community, entry.shelf, -1)
    ledger.tally(sql, pending=-(item.outcome == "pending"), size=-item.size)
    sql.execute(delete(items).filter_by(id=item.id))


def bare(verdict: Verdict) -> Verdict:
    """Only these fields, since any other may tell of the image, the prompt or another community."""
    kept = ("id", "decision", "rationale", "queued", "model", "image", "communities")
    return Verdict(**{field: getattr(verdict, field) for field in kept})


def _is_queued(sql: Connection, item_id: str) -> bool:
    return sql.scalar(select(items.c.id).filter_by(id=item_id)) is not None


def _check_room(settings: ReviewSettings, submission: Submission, pending: int, size: int) -> None:
    # Sampled allows may fill only half, so that they do not take the room of flagged images.
    share = 0.5 if submission.verdict.decision == "allow" else 1
    if pending > share * settings.review_max_items or size > share * settings.review_max_size * limits.MIB:
        raise Overloaded("The review queue is full.")


def _find(sql: Connection, caller: Caller, item_id: str) -> tuple[Record, Record | None]:
    """The item and, if the caller sees it only as a member of a community, that community's entry."""
    item = sql.execute(select(items).filter_by(id=item_id)).first()
    if item and (caller.role == "admin" or caller.token_id == item.sender):
        return item, None
    own = select(entries).filter_by(item=item_id, community=caller.community)
    if item and (entry := sql.execute(own.where(entries.c.shelf != "held")).first()):
        return item, entry
    raise unknown_moderation()


def _own_part(view: View, verdict: Verdict, entry: Record) -> Verdict:
    """A community learns nothing of what the others found."""
    result = ledger.result_of(entry)
    checked = []
    if result:
        title = versions.parse(versions.load(view, result.id, result.version)).title
        checked.append((title, result.model_copy(update={"shadow": False})))
    decision, rationale = decide(checked, sampled=entry.cause == "unchecked-frames")
    own = {"decision": decision, "rationale": rationale, "communities": [result] if result else []}
    return bare(verdict).model_copy(update=own)
