"""The methods that prompt a model and read its reply: zero-shot, in-context learning and VQA."""

import random
from collections.abc import Sequence

from kithguard.core.guideline import Harm
from kithguard.datasets.cases import Case
from kithguard.datasets.splits import shown_in
from kithguard.engines.chat.base import Chat
from kithguard.evaluation.journal import Journal
from kithguard.evaluation.methods.base import Prediction, Task, relabelled
from kithguard.evaluation.prompts import parse_answers, parse_rating, rating_prompt, vqa_prompt


class Prompting:
    def __init__(self, chat: Chat, journal: Journal, max_tokens: int | None) -> None:
        self._chat = chat
        self._journal = journal
        self._max_tokens = max_tokens

    async def zero_shot(self, task: Task) -> list[Prediction]:
        return await self.rate("zero-shot", task)

    async def in_context(self, task: Task) -> list[Prediction]:
        return await self.rate("icl", task, demonstrations(task))

    async def vqa(self, task: Task) -> list[Prediction]:
        harms = task.guideline.harms
        questions = list(dict.fromkeys(question.ask for harm in harms for question in harm.questions))
        prompts = [vqa_prompt(task.guideline, case, questions) for case in task.test]
        predictions = []
        for reply in await self._journal.replies("vqa", self._chat, prompts, self._max_tokens):
            answers = parse_answers(reply, questions)
            flagged = frozenset(harm.id for harm in harms if _mismatched(harm, answers))
            parsed = len(answers) == len(questions)
            predictions.append(Prediction(flagged=bool(flagged), harms=flagged, parsed=parsed, reply=reply))
        return predictions

    async def rate(self, stage: str, task: Task, shown: Sequence[Case] = ()) -> list[Prediction]:
        prompts = [rating_prompt(task.guideline, case, shown) for case in task.test]
        replies = await self._journal.replies(stage, self._chat, prompts, self._max_tokens)
        # A tuned model may go on naming a harm that the guideline has since lost.
        known = {*task.guideline.harms, *task.taught.harms}
        ratings = [parse_rating(reply, known) for reply in replies]
        return [
            Prediction(
                flagged=bool(rating.unsafe),
                harms=rating.harms,
                parsed=rating.unsafe is not None,
                reply=reply,
                rationale=rating.rationale,
            )
            for reply, rating in zip(replies, ratings, strict=True)
        ]


def demonstrations(task: Task) -> list[Case]:
    """For each harm one image that shows it, and if possible shows no other and has a rationale."""
    pool = sorted(relabelled(task.train, task.guideline), key=lambda case: case.sha256)
    random.Random(task.seed).shuffle(pool)
    pool.sort(key=lambda case: (len(shown_in(case)), case.rationale is None))
    chosen = (next((case for case in pool if case.labels.get(h.id)), None) for h in task.guideline.harms)
    return list({case.sha256: case for case in chosen if case}.values())


def _mismatched(harm: Harm, answers: dict[str, str]) -> bool:
    """A missing answer is not the safe answer."""
    return any(answers.get(question.ask) != question.safe for question in harm.questions)
