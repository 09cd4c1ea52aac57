"""Collects a teacher model's rationales, and keeps those that agree with every label."""

from collections.abc import Sequence

from kithguard.core.guideline import Guideline
from kithguard.datasets.cases import Case
from kithguard.datasets.labelled_set_rows import DETAILS
from kithguard.engines.chat.base import Chat
from kithguard.evaluation.journal import Journal
from kithguard.evaluation.methods.base import with_harms
from kithguard.evaluation.prompts import harm_prompt, parse_rating, rating_prompt, rationale_in


async def collect(
    guideline: Guideline, cases: Sequence[Case], teacher: Chat, journal: Journal, max_tokens: int | None
) -> dict[str, str]:
    """By image hash. The teacher is never told a label."""
    guideline = with_harms(guideline, {harm for case in cases for harm in case.labels})
    prompts = [rating_prompt(guideline, case) for case in cases]
    replies = await journal.replies("rating", teacher, prompts, max_tokens)
    parts: dict[str, list[str | None]] = {}
    to_confirm = []
    for case, reply in zip(cases, replies, strict=True):
        rating = parse_rating(reply, guideline.harms)
        if rating.unsafe == case.unsafe and all(case.labels.get(harm, True) for harm in rating.harms):
            parts[case.sha256] = [] if case.unsafe else [rationale_in(reply)]
            to_confirm += [(case, harm) for harm in guideline.harms if case.labels.get(harm.id)]

    prompts = [harm_prompt(guideline, harm, case) for case, harm in to_confirm]
    replies = await journal.replies("each harm", teacher, prompts, max_tokens)
    for (case, _), reply in zip(to_confirm, replies, strict=True):
        parts[case.sha256].append(rationale_in(reply) if parse_rating(reply, ()).unsafe else None)
    joined = {image: " ".join(filter(None, found)) for image, found in parts.items() if all(found)}
    return {image: text for image, text in joined.items() if len(text) <= DETAILS["rationale"]}
