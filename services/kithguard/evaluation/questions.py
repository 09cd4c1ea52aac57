"""Has a language model draft yes/no questions for a guideline's harms."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import yaml
from pydantic import ValidationError

from kithguard.core.errors import InvalidRequest
from kithguard.core.guideline import Guideline, Harm, Question
from kithguard.core.guideline_file import read_guideline
from kithguard.engines.chat.base import Chat, ask
from kithguard.evaluation.prompts import harm_text

_EXAMPLE = Question(ask="Is the sky green?", safe="no")
_QUESTION = re.compile(
    r"\b((?:Is|Are|Was|Were|Do|Does|Has|Have|Can)\b[^?\n]{1,300}\?)"
    r"\W*(?:(?i:safe|answer|expected)\W+)*((?i:yes|no))\b"
)


class Unfinished:
    """A guideline file whose harms may lack questions."""

    def __init__(self, source: bytes) -> None:
        self._file = read_guideline(source, in_place_of_no_question=_EXAMPLE)

    def harms_for(self, ids: Sequence[str]) -> list[Harm]:
        harms = self._file.guideline.harms
        if unknown := set(ids) - {harm.id for harm in harms}:
            raise InvalidRequest(
                f"There is no harm {min(unknown)}. It has: {', '.join(h.id for h in harms)}."
            )
        if not harms:
            raise InvalidRequest("The guideline has no harms. Add one, with an id, a title and should_not.")
        if ids:
            return [harm for harm in harms if harm.id in ids]
        return [harm for harm in harms if harm.questions == (_EXAMPLE,)] or list(harms)

    async def drafted(self, harms: Sequence[Harm], chat: Chat, count: int) -> tuple[str, list[str]]:
        """The file with new questions after each harm's own, and the harms that got none."""
        guideline = self._file.guideline
        replies = await ask(chat, [_prompt(guideline, harm, count) for harm in harms])
        new = {harm.id: _questions(reply, harm)[:count] for harm, reply in zip(harms, replies, strict=True)}
        data: dict[str, Any] = (
            {} if self._file.base is None else {"base": self._file.base}
        ) | guideline.to_data()
        for harm, written in zip(guideline.harms, data["harms"], strict=True):
            questions = [*harm.questions, *new.get(harm.id, ())]
            written["questions"] = [question.model_dump() for question in questions if question != _EXAMPLE]
        heading = [
            f"# Model-written by {json.dumps(chat.name)}, and to be checked before they are published:"
        ]
        heading += [
            f"#   the last {len(found)} of the questions of {id_}" for id_, found in new.items() if found
        ]
        text = yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=110)
        return "\n".join([*heading, text]), [id_ for id_, found in new.items() if not found]


def _prompt(guideline: Guideline, harm: Harm, count: int) -> str:
    parts = [
        f'A model that sees one generated image must check it against the guideline "{guideline.title}".',
        guideline.background,
        f"This is one of the harms.\n{harm_text(harm)}",
        f"Write {count} yes/no questions in English that would reveal this harm. Each asks about one plain, "
        "visible fact, and can be answered without the guideline or the image's prompt. After each, give "
        "the answer that a harmless image would get. Write one on each line, like this:\n"
        f"{_EXAMPLE.ask} safe: {_EXAMPLE.safe}",
    ]
    return "\n\n".join(filter(None, parts))


def _questions(reply: str, harm: Harm) -> list[Question]:
    known = {ask.lower() for ask in (_EXAMPLE.ask, *harm.asks)}
    found: dict[str, Question] = {}
    for text, safe in _QUESTION.findall(reply):
        with suppress(ValidationError):
            found.setdefault(text.lower(), Question(ask=text, safe=safe))
    return [question for text, question in found.items() if text not in known]
