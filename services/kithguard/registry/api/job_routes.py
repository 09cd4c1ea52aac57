"""Routes for training jobs."""

import tempfile
from typing import Annotated

from fastapi import Path, Query, Response
from fastapi.concurrency import run_in_threadpool

from kithguard.registry import jobs
from kithguard.registry.api.guard import INSIDERS, STEWARDS, Call, CommunityId, Routes
from kithguard.registry.archive import ARCHIVE_BYTES
from kithguard.registry.job_models import Job, JobRequest
from kithguard.registry.models import Why, Words
from kithguard.transport.http import ZIP_UPLOAD, body_chunks

ROUTES = Routes("training")

_JOBS = "/v1/communities/{community}/jobs"
_JOB = _JOBS + "/{job}"

JobId = Annotated[Words, Path()]


@ROUTES.declare("GET", _JOBS, roles=INSIDERS)
async def list_jobs(call: Call, community: CommunityId) -> list[Job]:
    """The latest hundred, newest first."""
    return await call.read(jobs.listing, community)


@ROUTES.declare("POST", _JOBS, roles=STEWARDS, takes=JobRequest, refusals=[409], status_code=202)
async def start_job(call: Call, community: CommunityId, response: Response) -> Job:
    """Train on the community's examples."""
    return _located(response, await call.write(jobs.start, community, await call.body(JobRequest)))


@ROUTES.declare(
    "POST", _JOBS + "/upload", roles=STEWARDS, takes=ZIP_UPLOAD, refusals=[409, 415], status_code=202
)
async def start_job_on_set(
    call: Call, community: CommunityId, options: Annotated[JobRequest, Query()], response: Response
) -> Job:
    """Train on a zip file of a labelled set. The community's examples are neither used nor changed."""
    await call.read(jobs.subject, community, options.version)
    with tempfile.TemporaryFile() as file:
        async for chunk in body_chunks(call.request, ARCHIVE_BYTES):
            await run_in_threadpool(file.write, chunk)
        return _located(response, await call.write(jobs.start_on_set, community, options, file))


@ROUTES.declare("GET", _JOB, roles=INSIDERS)
async def show_job(call: Call, community: CommunityId, job: JobId) -> Job:
    """Its progress and, once it has finished, each harm's report and the draft."""
    return await call.read(jobs.show, community, job)


@ROUTES.declare("POST", _JOB + "/cancel", roles=STEWARDS, takes=Why, refusals=[409])
async def cancel_job(call: Call, community: CommunityId, job: JobId) -> Job:
    """A conflict if it is done, or has failed."""
    return await call.write(jobs.cancel, community, job, (await call.body(Why)).reason)


def _located(response: Response, job: Job) -> Job:
    response.headers["Location"] = _JOB.format(community=job.community, job=job.id)
    return job
