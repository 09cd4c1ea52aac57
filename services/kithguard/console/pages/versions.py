"""A guideline's versions: what each changes, its preview, and approving, publishing and rolling back."""

from collections import defaultdict
from collections.abc import Sequence

from fastapi import Response

from kithguard.console.guard import COMMUNITY, Pages
from kithguard.console.paging import page_of
from kithguard.console.visit import Visit
from kithguard.core.guideline import Guideline
from kithguard.evaluation.preview import ModelPreviewer
from kithguard.registry import versions
from kithguard.registry.api.guard import INSIDERS, STEWARDS
from kithguard.registry.models import Version
from kithguard.registry.preview import preview

PAGES = Pages()

_VERSION = COMMUNITY + "/versions/{version}"


@PAGES.get(COMMUNITY + "/versions", roles=INSIDERS)
async def listing(visit: Visit) -> Response:
    history = await visit.read(versions.history, visit.place.id)
    return visit.page("versions", versions=page_of(history[::-1], visit.query("page"), 25))


@PAGES.get(_VERSION, roles=INSIDERS)
async def show(visit: Visit) -> Response:
    version = await visit.read(versions.show, visit.place.id, visit.number("version"))
    diff = await visit.read(versions.diff, version.id, version.version, None)
    return visit.page(
        "version", version=version, diff=diff, changes=_by_harm(diff.changes, version.guideline)
    )


@PAGES.post(_VERSION + "/preview", roles=STEWARDS, back=show)
async def preview_version(visit: Visit) -> Response:
    previewer = ModelPreviewer(visit.moderator)
    found = await preview(visit.registry, previewer, visit.caller, visit.place.id, visit.number("version"))
    titles = {harm.id: harm.title for harm in visit.place.guideline.harms}
    titles |= {harm.id: harm.title for harm in found.harms}
    return visit.page("preview", preview=found, titles=titles)


@PAGES.post(_VERSION + "/approve", roles=STEWARDS, back=show)
async def approve(visit: Visit) -> Response:
    version = await visit.write(versions.approve, visit.place.id, visit.number("version"), visit.reason)
    return _to(visit, version, f"You have approved version {version.version}.")


@PAGES.post(_VERSION + "/publish", roles=STEWARDS, back=show)
async def publish(visit: Visit) -> Response:
    version = await visit.write(versions.publish, visit.place.id, visit.number("version"), None, visit.reason)
    return _to(visit, version, f"Version {version.version} is published. It checks images from now on.")


@PAGES.post(_VERSION + "/roll-back", roles=STEWARDS, back=show)
async def roll_back(visit: Visit) -> Response:
    earlier = visit.number("version")
    # As If-Match does: what is undone is the version that the page showed as published.
    seen = [visit.form.text("published")]
    copy = await visit.write(versions.roll_back, visit.place.id, earlier, seen, visit.reason)
    state = "It is published." if copy.state == "published" else "It is a draft, which needs approval."
    return _to(visit, copy, f"Version {copy.version} is a copy of version {earlier}. {state}")


def _to(visit: Visit, version: Version, notice: str) -> Response:
    return visit.go(f"{visit.place.url}/versions/{version.version}", notice)


def _by_harm(changes: Sequence[str], guideline: Guideline) -> dict[str | None, list[str]]:
    """The registry starts a sentence with a harm's id. People know a harm by its title."""
    titles = {harm.id: harm.title for harm in guideline.harms}
    grouped: dict[str | None, list[str]] = defaultdict(list, {None: []})
    for change in changes:
        id_, _, rest = change.partition(": ")
        grouped[titles.get(id_)].append(rest if id_ in titles else change)
    return grouped
