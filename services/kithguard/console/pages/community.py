"""A community as a whole: where it stands, its history, retiring it and recovering it."""

import re
from itertools import groupby

from fastapi import Response

from kithguard.console.guard import COMMUNITY, Pages
from kithguard.console.paging import page_of
from kithguard.console.visit import Visit
from kithguard.registry import communities, versions
from kithguard.registry.api.guard import INSIDERS, STEWARDS
from kithguard.registry.models import AuditEntry

PAGES = Pages()


@PAGES.get(COMMUNITY, roles=INSIDERS)
async def overview(visit: Visit) -> Response:
    place = visit.place
    history = await visit.read(versions.history, place.id)
    drafts = [each for each in history if place.is_open(each)]
    version = await visit.read(versions.show, place.id, place.version)
    return visit.page("overview", drafts=drafts[::-1], version=version)


@PAGES.get(COMMUNITY + "/history", roles=INSIDERS)
async def history(visit: Visit) -> Response:
    entries = await visit.read(communities.trail, visit.place.id)
    runs = [list(run) for _, run in groupby(reversed(entries), _likeness)]
    lines = [(run[0], _in_words(run[0]), len(run)) for run in runs]
    return visit.page("history", entries=page_of(lines, visit.query("page"), 50))


@PAGES.post(COMMUNITY + "/retire", roles=STEWARDS, back=overview)
async def retire(visit: Visit) -> Response:
    await visit.write(communities.set_retired, visit.place.id, True, visit.reason)
    return visit.go(visit.place.url, "The community is retired. Its guideline checks no images.")


@PAGES.post(COMMUNITY + "/restore", roles=STEWARDS, back=overview)
async def restore(visit: Visit) -> Response:
    await visit.write(communities.set_retired, visit.place.id, False, visit.reason)
    return visit.go(visit.place.url, "The community is restored.")


@PAGES.post(COMMUNITY + "/recover", roles=["admin"], back=overview)
async def recover(visit: Visit) -> Response:
    status = await visit.write(communities.recover, visit.place.id, visit.reason)
    done = "Notice is given." if status.recovery_due else "You act for this community now."
    return visit.go(visit.place.url, done)


@PAGES.post(COMMUNITY + "/contest", roles=["maintainer"], back=overview)
async def contest(visit: Visit) -> Response:
    await visit.write(communities.contest, visit.place.id, None)
    return visit.go(visit.place.url, "The takeover is stopped.")


def _in_words(entry: AuditEntry) -> str:
    """Without its id or hash, which a screen reader would spell out."""
    words = re.sub(r" (tok|job)_[0-9a-f]{16}| \([0-9a-f]{64}\)", "", entry.detail, count=1)
    return re.sub(r"the example ex_[0-9a-f]+", "an example", words, count=1)


def _likeness(entry: AuditEntry) -> tuple[object, ...]:
    """A hundred examples that were added together take one line."""
    return entry.at.date(), entry.actor, entry.role, entry.imported, entry.reason, _in_words(entry)
