"""Training jobs, as a trainer sees them: claim one, keep the lease, and finish it.

Every write here names the lease, so a trainer that has lost its job can change nothing. Only the commit of
a draft takes the writers' turn.
"""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import Update, func, select, update

from kithguard.core.access import Caller
from kithguard.core.trained import HarmDetector, HarmReport
from kithguard.registry import governance, versions
from kithguard.registry.detectors import add_trained_draft
from kithguard.registry.job_models import Job, JobRequest
from kithguard.registry.job_table import UNFINISHED, jobs
from kithguard.registry.store import Change, Store
from kithguard.registry.tables import Record

LEASE_SECONDS = 30.0
RETRY_SECONDS = 30.0
ATTEMPTS = 3
_ABANDONED = (
    "The process that worked on it stopped before the end, and no attempt is left. "
    "Start it again. If nobody stopped that process, give it more memory first."
)


@dataclass(frozen=True)
class Claim:
    job: Job
    request: JobRequest
    # Whoever started the job. The draft is theirs.
    caller: Caller
    lease: str
    attempts_left: int

    @classmethod
    def of(cls, row: Record) -> Self:
        caller = Caller(row.token_id, row.author, row.role, None if row.role == "admin" else row.community)
        request = JobRequest.model_validate(row.request)
        return cls(Job.model_validate(row), request, caller, row.lease, row.attempts_left)


def queued(method: str, attempts_left: int = ATTEMPTS) -> dict[str, Any]:
    stage = f"Waiting for a trainer that takes {method} jobs"
    return _state("queued", stage, lease=None, free_at=0.0, attempts_left=attempts_left)


def held(now: float, state: str, stage: str, attempts_left: int = 0) -> dict[str, Any]:
    lease = secrets.token_hex(8)
    return _state(state, stage, lease=lease, free_at=now + LEASE_SECONDS, attempts_left=attempts_left)


def ended(now: float, state: str, summary: str) -> dict[str, Any]:
    return _state(state, state.capitalize(), lease=None, finished_at=now, summary=summary)


def _state(state: str, stage: str, **more: Any) -> dict[str, Any]:
    return {"state": state, "stage": stage, "done": 0, "total": 0, **more}


def claim(store: Store, methods: Collection[str]) -> Claim | None:
    """The oldest job that waits, or whose trainer has stopped renewing its lease."""
    now = store.clock()
    free = UNFINISHED & (jobs.c.free_at <= now)
    with store.database.aside() as sql:
        for row in sql.execute(select(jobs).where(free).order_by(jobs.c.created_at, jobs.c.id)).all():
            unchanged = update(jobs).where(free).filter_by(id=row.id, attempts_left=row.attempts_left)
            if not row.attempts_left:
                sql.execute(unchanged.values(ended(now, "failed", _ABANDONED)))
            elif row.method in methods:
                mine = unchanged.values(held(now, "running", "Starting", row.attempts_left - 1))
                if taken := sql.execute(mine.returning(jobs)).all():
                    return Claim.of(taken[0])
    return None


def renew(store: Store, claim: Claim, stage: str, done: int, total: int) -> bool:
    """False once the job is cancelled or another trainer's."""
    return _set(store, claim, stage=stage, done=done, total=total, free_at=store.clock() + LEASE_SECONDS)


def recount(store: Store, claim: Claim, images: int) -> None:
    _set(store, claim, images=images)


def hand_back(store: Store, claim: Claim, attempts_left: int) -> bool:
    return _set(store, claim, **queued(claim.job.method, attempts_left))


def retry_later(store: Store, claim: Claim, why: str) -> bool:
    later = {"free_at": store.clock() + RETRY_SECONDS, "stage": f"Waiting to try again. {why}"}
    return _set(store, claim, **queued(claim.job.method, claim.attempts_left) | later)


def fail(store: Store, claim: Claim, why: str) -> bool:
    return _set(store, claim, **ended(store.clock(), "failed", why))


def check_standing(store: Store, claim: Claim) -> None:
    """Raises if the draft would be refused now, so that no work is spent on it."""
    with store.change(claim.caller, None) as change:
        governance.governed(change, claim.job.community)


def finish(
    store: Store, claim: Claim, detectors: Mapping[str, HarmDetector], reports: Sequence[HarmReport]
) -> bool:
    """The job and its draft are committed together, or neither is."""
    with store.change(claim.caller, claim.request.reason) as change:
        result = ended(
            change.now, "done", "No detector was kept, so there is no draft. Each harm's report says why."
        )
        result["reports"] = [report.model_dump(mode="json") for report in reports]
        if not change.sql.execute(_own(claim).values(result)).rowcount:
            return False
        if detectors:
            change.sql.execute(
                update(jobs).filter_by(id=claim.job.id).values(_draft(change, claim, detectors))
            )
        return True


def _draft(change: Change, claim: Claim, detectors: Mapping[str, HarmDetector]) -> dict[str, Any]:
    job = claim.job
    live = change.community(job.community).published
    moved = live != job.trained_on and versions.load(change, job.community, job.trained_on).published_at
    harms = versions.parse(versions.load(change, job.community, live if moved else job.trained_on)).harms
    # A detector of the old questions would never be used, and might displace one of the new.
    usable = {h.id: detectors[h.id] for h in harms if h.id in detectors and detectors[h.id].asks_as(h)}
    trained_on = versions.parse(versions.load(change, job.community, job.trained_on)).harms
    titles = {harm.id: harm.title for harm in (*trained_on, *harms)}
    number, summary = None, "There is no draft."
    if usable:
        detail = f"Drafted version {{}} by the job {job.id}, on {job.images:,} images."
        number = add_trained_draft(change, job.community, job.trained_on, usable, detail)
        summary = (
            f"Version {number} is a draft with new detectors for {'; '.join(titles[id_] for id_ in usable)}."
        )
    if moved:
        summary += f" Version {live} has replaced version {job.trained_on}, and none of it is undone."
    if changed := "; ".join(titles[id_] for id_ in detectors if id_ not in usable):
        summary += f" It changed or removed the questions of {changed}: train again to learn the new ones."
    return {"version": number, "summary": summary}


def finished_among(store: Store, ids: Collection[str]) -> Sequence[str]:
    if not ids:
        return []
    with store.database.reading() as sql:
        return sql.scalars(select(jobs.c.id).where(jobs.c.id.in_(ids), ~UNFINISHED)).all()


def longest_wait(store: Store) -> float:
    """Seconds since the oldest job that is still queued was started."""
    with store.database.reading() as sql:
        oldest = sql.scalar(select(func.min(jobs.c.created_at)).filter_by(state="queued"))
    return store.clock() - oldest if oldest else 0.0


def _own(claim: Claim) -> Update:
    return update(jobs).filter_by(id=claim.job.id, lease=claim.lease)


def _set(store: Store, claim: Claim, **values: Any) -> bool:
    with store.database.aside() as sql:
        return bool(sql.execute(_own(claim).values(values)).rowcount)
