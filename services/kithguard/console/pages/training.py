"""Teaching the detector from the examples, and what came of it."""

from fastapi import Response

from kithguard.console.forms import checked, whole_number
from kithguard.console.guard import COMMUNITY, Pages
from kithguard.console.visit import Visit
from kithguard.registry import jobs, versions
from kithguard.registry.api.guard import STEWARDS
from kithguard.registry.job_models import JobRequest
from kithguard.review import keeping

PAGES = Pages()

_TRAINING = COMMUNITY + "/training"
_JOB = _TRAINING + "/{job}"
_LISTED = 10


@PAGES.get(_TRAINING, roles=STEWARDS)
async def training(visit: Visit) -> Response:
    place = visit.place
    history = await visit.read(versions.history, place.id)
    drafts = [each for each in history if place.is_open(each)]
    return visit.page(
        "training",
        version=await visit.read(versions.show, place.id, place.version),
        drafts=[each.version for each in drafts[::-1][:_LISTED] if each.version != place.version],
        jobs=(await visit.read(jobs.listing, place.id))[:_LISTED],
    )


@PAGES.post(_TRAINING, roles=STEWARDS, back=training)
async def start(visit: Visit) -> Response:
    form = visit.form
    if "keep_rated" in form:
        await visit.read(keeping.keep_rated, visit.place.id)
    version = whole_number(form.text("version")) or visit.place.version
    request = {"method": form.text("method") or "head", "version": version}
    job = await visit.write(jobs.start, visit.place.id, checked(JobRequest, request))
    return visit.go(f"{visit.place.url}/training/{job.id}")


@PAGES.get(_JOB, roles=STEWARDS)
async def show(visit: Visit) -> Response:
    job = await visit.read(jobs.show, visit.place.id, visit.path("job"))
    before = await visit.read(versions.show, visit.place.id, job.trained_on)
    return visit.page("job", job=job, earlier=before.detectors)


@PAGES.post(_JOB + "/cancel", roles=STEWARDS, back=show)
async def cancel(visit: Visit) -> Response:
    await visit.write(jobs.cancel, visit.place.id, visit.path("job"), None)
    return visit.go(f"{visit.place.url}/training/{visit.path('job')}", "The training is cancelled.")
