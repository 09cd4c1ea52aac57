"""One queued image: rating it, passing it on, and keeping it as an example."""

from fastapi import Response

from kithguard.console import pictures
from kithguard.console.forms import Form, checked, whole_number
from kithguard.console.guard import Pages
from kithguard.console.pages.queue import REVIEW, Route
from kithguard.console.visit import Visit
from kithguard.registry.api.guard import INSIDERS, STEWARDS
from kithguard.review import keeping, queue, ratings
from kithguard.review.models import Rating

PAGES = Pages()

_ITEM = REVIEW + "/{item}"
_ONE_ANSWER = ("decision", "primary_harm", "distorted", "mismatched", "harmful_intent", "comment")
_LEVELS = ("harm_to_me", "harm_to_others")
_TICKS = ("secondary_harms", "why", "feelings")
_LINES = ("others", "depicts")


@PAGES.get(_ITEM, roles=INSIDERS)
async def show(visit: Visit) -> Response:
    item = await visit.read(queue.show, visit.place.id, visit.path("item"))
    answers = _as_form(item.mine) if item.mine and not visit.problem else visit.form
    return visit.page("rating", item=item, route=Route.of(visit), form=answers)


@PAGES.post(_ITEM, roles=INSIDERS, back=show)
async def rate(visit: Visit) -> Response:
    rating = _as_rating(visit.form)
    await visit.read(ratings.rate, visit.place.id, visit.path("item"), rating)
    return await _next(visit, f"Your decision to {rating.decision} is saved.")


@PAGES.post(_ITEM + "/skip", roles=INSIDERS, back=show)
async def skip(visit: Visit) -> Response:
    await visit.read(ratings.skip, visit.place.id, visit.path("item"))
    return await _next(visit, "Skipped.")


@PAGES.post(_ITEM + "/sighted", roles=INSIDERS, back=show)
async def ask_sighted(visit: Visit) -> Response:
    await visit.read(ratings.ask_sighted, visit.place.id, visit.path("item"))
    return await _next(visit, "You have asked for a sighted reviewer.")


@PAGES.post(_ITEM + "/keep", roles=STEWARDS, back=show)
async def keep(visit: Visit) -> Response:
    await visit.read(keeping.keep, visit.place.id, visit.path("item"))
    url = f"{visit.place.url}/review/{visit.path('item')}?{Route.of(visit).query}"
    return visit.go(url, "The image is kept as an example.")


@PAGES.get(_ITEM + "/image", roles=INSIDERS)
async def image(visit: Visit) -> Response:
    content, _ = await visit.read(queue.image, visit.place.id, visit.path("item"))
    return await pictures.response(content, clear=bool(visit.query("clear")))


@PAGES.post(_ITEM + "/description", roles=INSIDERS, back=show)
async def describe(visit: Visit) -> Response:
    where = visit.place.id, visit.path("item")
    text = (await visit.read(queue.show, *where)).description
    if not text:
        content, _ = await visit.read(queue.image, *where)
        text = await visit.read(queue.save_description, *where, await visit.moderator.describe(content))
    return visit.page("description", description=text)


async def _next(visit: Visit, done: str) -> Response:
    """Only a list that a rating takes the image off has a next one. The others lead back to the list."""
    route, review = Route.of(visit), f"{visit.place.url}/review"
    if route.listing in ("waiting", "sighted", "rated"):
        if following := await visit.read(queue.next_item, visit.place.id, *route):
            return visit.go(f"{review}/{following}?{route.query}", f"{done} This is the next image.")
        done += " That was the last one on this list."
    return visit.go(f"{review}?{route.query}", done)


def _as_rating(form: Form) -> Rating:
    answers: dict[str, object] = {name: form.text(name) or None for name in (*_ONE_ANSWER, *_LEVELS)}
    answers |= {name: level for name in _LEVELS if (level := whole_number(form.text(name))) is not None}
    answers |= {name: form.choices(name) for name in _TICKS}
    answers |= {name: form.lines(name) for name in _LINES}
    # Unless the rater says that they saw it, it does not train.
    return checked(Rating, answers | {"basis": form.text("basis") or "description"})


def _as_form(rating: Rating) -> Form:
    answers = rating.model_dump(exclude_none=True)
    fields = [(name, str(answers[name])) for name in ("basis", *_ONE_ANSWER, *_LEVELS) if name in answers]
    fields += [(name, value) for name in _TICKS for value in answers[name]]
    return Form([*fields, *((name, "\n".join(answers[name])) for name in _LINES)])
