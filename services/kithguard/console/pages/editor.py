"""Writing a guideline in a form."""

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from kithguard.console import guideline_form, places
from kithguard.console.forms import Mistakes, whole_number
from kithguard.console.guard import COMMUNITY, Pages
from kithguard.console.guideline_form import Draft
from kithguard.console.visit import Visit
from kithguard.core import limits
from kithguard.core.errors import Conflict
from kithguard.core.guideline_file import GuidelineFile
from kithguard.registry import versions
from kithguard.registry.api.guard import STEWARDS
from kithguard.registry.models import Version

PAGES = Pages()

# A form spells each byte with up to three.
FORM_BYTES = 4 * limits.GUIDELINE_BYTES
_FIRST_FIELDS = {"harms": "title", "questions": "ask", "ambiguous": "phrases", "thresholds": "question"}


@PAGES.get("/new", roles=["admin"])
async def new_community(visit: Visit) -> Response:
    return await _editor(visit, guideline_form.blank(), opened={"harms.0"})


@PAGES.get(COMMUNITY + "/edit", roles=STEWARDS)
async def edit(visit: Visit) -> Response:
    """`?from=` names the version to start from. `?harm=` opens one harm, and `?new_harm=` adds one."""
    source = await _source(visit, visit.query("from"))
    draft = guideline_form.from_guideline(source.guideline)
    rows = [f"harms.{at}" for at, harm in enumerate(draft["harms"]) if harm["id"] == visit.query("harm")]
    if title := visit.query("new_harm").strip():
        rows = [str(guideline_form.add_row(draft, "harms"))]
        draft["harms"][-1]["title"] = title
    # A draft stays on its own base, so that it cannot erase what was published after it was written.
    base = source.base if source.state == "draft" else visit.place.status.version
    focus = f"{rows[0]}.title" if rows else None
    return await _editor(visit, draft, source=source.version, base=base, focus=focus)


async def again(visit: Visit) -> Response:
    """The form as it was sent, with a row more or less if one of those buttons sent it."""
    form = visit.form
    draft, focus = guideline_form.from_form(form), None
    if row := guideline_form.add_row(draft, form.text("add")):
        focus = f"{row}.{_FIRST_FIELDS[row.split('.')[-2]]}"
        if row.startswith("thresholds") and len(draft["thresholds"]) > 1:
            draft["thresholds"][-1]["model"] = draft["thresholds"][-2]["model"]
    elif "remove" in form:
        focus = guideline_form.remove_row(draft, form.text("remove"))
    return await _editor(visit, draft, source=form.text("from"), base=form.text("base"), focus=focus)


@PAGES.post("/new", roles=["admin"], back=again, limit=FORM_BYTES)
async def create(visit: Visit) -> Response:
    if "add" in visit.form or "remove" in visit.form:
        return await again(visit)
    draft = guideline_form.from_form(visit.form)
    draft["id"] = draft["id"] or guideline_form.id_from(draft["title"], "community", ())
    guideline = await run_in_threadpool(guideline_form.to_guideline, draft, None)
    if any(place.id == guideline.id for place in await visit.read(places.own)):
        raise Mistakes({"id": f"A community has the short name {guideline.id} already. Choose another."})
    await visit.write(versions.draft, guideline.id, GuidelineFile(guideline, None), None, visit.reason)
    done = "The community is created, with its guideline as a draft. Next, invite its first maintainer."
    return visit.go(f"{places.address(guideline.id)}/people", done)


@PAGES.post(COMMUNITY + "/edit", roles=STEWARDS, back=again, limit=FORM_BYTES)
async def save(visit: Visit) -> Response:
    if "add" in visit.form or "remove" in visit.form:
        return await again(visit)
    place, source = visit.place, await _source(visit, visit.form.text("from"))
    draft = guideline_form.from_form(visit.form) | {"id": place.id}
    guideline = await run_in_threadpool(guideline_form.to_guideline, draft, source.guideline)
    base = whole_number(visit.form.text("base"))
    if base is None and place.status.version:
        # The registry takes no base to mean the published version, which this form has not seen.
        raise Conflict(f"Version {place.version} was published after you began. Make your changes to that.")
    saved = await visit.write(versions.draft, place.id, GuidelineFile(guideline, base), None, visit.reason)
    done = f"Saved as version {saved.version}. It is a draft, and changes nothing until it is published."
    return visit.go(f"{place.url}/versions/{saved.version}", done)


async def _source(visit: Visit, number: str) -> Version:
    return await visit.read(versions.show, visit.place.id, whole_number(number) or visit.place.version)


async def _editor(
    visit: Visit,
    draft: Draft,
    *,
    source: int | str = "",
    base: int | str | None = None,
    focus: str | None = None,
    opened: set[str] | None = None,
) -> Response:
    """Each folded part that holds the focus or a mistake is shown open."""
    fields = [*(visit.problem.fields if isinstance(visit.problem, Mistakes) else ()), focus or ""]
    paths = [field.split(".") for field in fields]
    holding = {".".join(path[:depth]) for path in paths for depth in range(1, len(path) + 1)}
    # In a thread, since a large guideline makes a long page.
    return await run_in_threadpool(
        visit.page,
        "editor",
        draft=draft,
        source=source,
        base=base or "",
        focus=focus,
        opened=holding | (opened or set()),
    )
