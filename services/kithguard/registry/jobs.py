"""Training jobs, as their owners see them: start, list, watch and cancel."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

from sqlalchemy import func, insert, select, update

from kithguard.core import limits
from kithguard.core.access import Caller
from kithguard.core.errors import Conflict, InvalidRequest, KithguardError, NotFound, TooLarge, Unavailable
from kithguard.core.published import Published
from kithguard.datasets.cases import Case, for_fitting, merge
from kithguard.registry import examples, governance, job_leases, job_sets, versions
from kithguard.registry.job_leases import Claim
from kithguard.registry.job_models import Job, JobRequest
from kithguard.registry.job_table import UNFINISHED, jobs
from kithguard.registry.store import Change, Store, View, short_id
from kithguard.registry.tables import Record

MOST_WAITING = 4
_LISTED = 100


def listing(store: Store, caller: Caller, community: str) -> list[Job]:
    """The latest, newest first."""
    with store.view(caller) as view:
        view.community(community)
        query = select(jobs).filter_by(community=community).order_by(jobs.c.created_at.desc(), jobs.c.id)
        return [_describe(row, view.now) for row in view.sql.execute(query.limit(_LISTED))]


def show(store: Store, caller: Caller, community: str, job_id: str) -> Job:
    with store.view(caller) as view:
        return _describe(_find(view, community, job_id), view.now)


def subject(store: Store, caller: Caller, community: str, number: int | None) -> Published:
    """The version that a job would train, if the caller may start one."""
    with store.view(caller) as view:
        live = governance.governed(view, community).published
        if not (number or live):
            raise InvalidRequest(
                f"{community} has nothing published. Name the version to train (--version): "
                f"its latest draft is {versions.latest(view, community)}."
            )
        return versions.released(versions.load(view, community, number or live))


def start(store: Store, caller: Caller, community: str, request: JobRequest) -> Job:
    """On the community's examples, as they are when a trainer takes the job."""
    version = subject(store, caller, community, request.version)
    cases = stored_cases(store, caller, version)
    with store.change(caller, request.reason) as change:
        row = _add(change, request, version, cases, source="examples", **job_leases.queued(request.method))
        return Job.model_validate(row)


def start_on_set(store: Store, caller: Caller, community: str, request: JobRequest, file: IO[bytes]) -> Job:
    """On a zip file of a labelled set, and on nothing else."""
    version = subject(store, caller, community, request.version)
    with job_sets.unzipped(file, version.guideline) as everything:
        cases = to_learn_from(everything, version)
        # The row comes first, so that there is a record of the files to erase after a crash.
        with store.change(caller, request.reason) as change:
            held = job_leases.held(change.now, "uploading", "Storing the set")
            claim = Claim.of(_add(change, request, version, cases, source="set", holds_set=True, **held))
        try:
            _store_set(store, claim, cases)
        except KithguardError as error:
            with suppress(Unavailable):
                job_leases.fail(store, claim, error.detail)
                job_sets.erase(store, claim.job.id)
            raise
    return show(store, caller, community, claim.job.id)


def _store_set(store: Store, claim: Claim, cases: Sequence[Case]) -> None:
    job_sets.put_labels(store, claim.job.id, cases)
    for stored, case in enumerate(cases, 1):
        job_sets.put_image(store, claim.job.id, case)
        if not job_leases.renew(store, claim, claim.job.stage, stored, len(cases)):
            break
    if not job_leases.hand_back(store, claim, job_leases.ATTEMPTS):
        raise Conflict(f"The job {claim.job.id} was cancelled while its set was being stored.")


def start_here(
    store: Store, caller: Caller, version: Published, request: JobRequest, labelled: Sequence[Case] | None
) -> tuple[Claim, list[Case]]:
    """A job that the caller's own process runs, so that a set need not be copied. Nobody takes it over."""
    cases = stored_cases(store, caller, version) if labelled is None else to_learn_from(labelled, version)
    with store.change(caller, request.reason) as change:
        held = job_leases.held(change.now, "running", "Starting")
        source = "examples" if labelled is None else "set"
        return Claim.of(_add(change, request, version, cases, source=source, **held)), cases


def cancel(store: Store, caller: Caller, community: str, job_id: str, reason: str | None) -> Job:
    """Once this returns, the job cannot make a draft. An admin may always stop work on their machines."""
    with store.change(caller, reason) as change:
        governance.governed(change, community, admin_has_a_say=True)
        _find(change, community, job_id)
        ended = job_leases.ended(change.now, "cancelled", f"Cancelled by {caller.name}.")
        if change.sql.execute(update(jobs).where(jobs.c.id == job_id, UNFINISHED).values(ended)).rowcount:
            change.record(community, "training-cancelled", f"Cancelled the job {job_id}.")
        job = Job.model_validate(_find(change, community, job_id))
    if job.state != "cancelled":
        raise Conflict(f"The job {job_id} has ended already. {job.summary}")
    # Failing that, a trainer erases it.
    with suppress(Unavailable):
        job_sets.erase_finished(store)
    return job


def stored_cases(store: Store, caller: Caller, version: Published) -> list[Case]:
    community = version.guideline.id
    if not (stored := examples.listing(store, caller, community)):
        raise InvalidRequest(
            f"{community} has no examples to learn from. Add some, or train on a labelled set."
        )
    return to_learn_from(merge(examples.as_case(store, example) for example in stored), version)


def to_learn_from(cases: Sequence[Case], version: Published) -> list[Case]:
    """Leaves out the test split, what its groups put in it, and the labels of other versions' harms."""
    harms = {harm.id for harm in version.guideline.harms}
    usable = [
        replace(case, labels={harm: label for harm, label in case.labels.items() if harm in harms})
        for case in for_fitting(cases)
    ]
    if not usable:
        raise InvalidRequest("Every image is in the test split, which is never fitted to. Add some to train.")
    usable = [case for case in usable if case.labels or case.tied & harms]
    if not any(case.labels for case in usable):
        raise InvalidRequest(
            f"No image has an agreed label for a harm of version {version.version}. "
            f"Label some for: {', '.join(sorted(harms)) or 'a harm, once it has one'}."
        )
    if len(usable) > limits.TRAINING_IMAGES:
        raise TooLarge(
            f"There are {len(usable):,} images to learn from; the limit is {limits.TRAINING_IMAGES:,}. "
            "Train on a labelled set with fewer."
        )
    return usable


def _add(
    change: Change, request: JobRequest, version: Published, cases: Sequence[Case], **values: Any
) -> Record:
    community, caller = version.guideline.id, change.caller
    governance.governed(change, community)
    waiting = select(func.count()).where(jobs.c.community == community, jobs.c.state == "queued")
    if values["state"] != "running" and (change.sql.scalar(waiting) or 0) >= MOST_WAITING:
        raise Conflict(f"{community} has {MOST_WAITING} jobs waiting already. Wait for one, or cancel one.")
    row = insert(jobs).values(
        {
            "id": short_id("job"),
            "community": community,
            "method": request.method,
            "request": request.model_dump(),
            "trained_on": version.version,
            "images": len(cases),
            "author": caller.name,
            "role": caller.role,
            "token_id": caller.token_id,
            "created_at": change.now,
            "holds_set": False,
            "reports": [],
            **values,
        }
    )
    job = change.sql.execute(row.returning(jobs)).one()
    detail = f"Started the job {job.id}: {request.method} training on {len(cases):,} images."
    change.record(community, "training-started", detail, version.version)
    return job


def _describe(row: Record, now: float) -> Job:
    job = Job.model_validate(row)
    if row.lease and row.free_at <= now:
        return job.model_copy(update={"stage": "Its process has stopped answering", "done": 0, "total": 0})
    return job


def _find(view: View, community: str, job_id: str) -> Record:
    view.community(community)
    if row := view.sql.execute(select(jobs).filter_by(community=community, id=job_id)).first():
        return row
    raise NotFound(f"{community} has no job {job_id}.")
