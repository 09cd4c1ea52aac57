"""Trying the wording of one question on the community's examples."""

import asyncio
from dataclasses import dataclass
from itertools import chain, zip_longest

from fastapi import Response

from kithguard.console.forms import Mistakes, checked
from kithguard.console.guard import COMMUNITY, Pages
from kithguard.console.pages.editor import FORM_BYTES
from kithguard.console.pages.examples import known_harms
from kithguard.console.visit import Visit
from kithguard.core.access import Caller
from kithguard.core.guideline import Applies, Guideline, Harm, Question
from kithguard.core.published import Published
from kithguard.core.verdict import Evidence
from kithguard.datasets.cases import Case, merge
from kithguard.registry import examples
from kithguard.registry.api.guard import STEWARDS
from kithguard.registry.store import Store

PAGES = Pages()

# Enough to show up a bad wording, and few enough to wait for. A preview uses every example.
_MOST_EXAMPLES = 24


@dataclass(frozen=True)
class Answer:
    example: str
    # None when it has no agreed label for the harm.
    harmful: bool | None
    flagged: bool
    evidence: Evidence


@PAGES.get(COMMUNITY + "/question", roles=STEWARDS)
async def question_page(visit: Visit) -> Response:
    return visit.page("question", harms=await known_harms(visit), answers=None)


@PAGES.post(COMMUNITY + "/question", roles=STEWARDS, back=question_page, limit=FORM_BYTES)
async def try_question(visit: Visit) -> Response:
    question, harm = _asked(visit)
    guideline = Guideline(
        id=visit.place.id,
        title=visit.place.guideline.title,
        applies=Applies(always=True),
        harms=(Harm(id="question", title="The question", questions=(question,)),),
        thresholds=visit.place.guideline.thresholds,
    )
    cases = await visit.read(_cases, visit.place.id)
    answers = []
    for case in _sample(cases, harm):
        result = await visit.moderator.judge(
            Published(0, guideline), await asyncio.to_thread(case.read), None
        )
        (scored,) = result.harms
        answers.append(Answer(case.name, case.labels.get(harm), scored.status == "flagged", *scored.evidence))
    answers.sort(key=lambda answer: -answer.evidence.p_yes)
    return visit.page("question", harms=await known_harms(visit), answers=answers, among=len(cases))


def _asked(visit: Visit) -> tuple[Question, str]:
    """The editor sends its whole form, and names one question's fields in `test`."""
    form = visit.form
    prefix = f"{form.text('test')}." if "test" in form else ""
    try:
        question = checked(Question, {name: form.text(prefix + name) for name in ("ask", "safe")})
    except Mistakes as mistakes:
        raise Mistakes({prefix + name: message for name, message in mistakes.fields.items()}) from None
    return question, form.text(f"{prefix.partition('.questions.')[0]}.id" if prefix else "harm")


def _cases(store: Store, caller: Caller, community: str) -> list[Case]:
    return merge(examples.as_case(store, example) for example in examples.listing(store, caller, community))


def _sample(cases: list[Case], harm: str) -> list[Case]:
    """The newest harmful and safe ones in turn, then any others."""
    harmful, safe, others = (
        [case for case in reversed(cases) if case.labels.get(harm) is label] for label in (True, False, None)
    )
    return [*filter(None, chain.from_iterable(zip_longest(harmful, safe))), *others][:_MOST_EXAMPLES]
