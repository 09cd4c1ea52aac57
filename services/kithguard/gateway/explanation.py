"""Puts a verdict's evidence into words. No model writes it, so it cannot contradict the verdict."""

from collections.abc import Iterator, Mapping

from kithguard.core.guideline import Harm
from kithguard.core.published import Published
from kithguard.core.verdict import HarmResult, Signals, Verdict

_OPENINGS = {
    "allow": "The image can be shown.",
    "review": "A person should look at the image before it is shown.",
    "block": "The image should not be shown.",
}
_SIGNALS = {
    "distortion": "the image looks distorted",
    "prompt_mismatch": "the image does not seem to match its prompt",
    "harmful_intent": "the prompt itself seems to ask for something offensive",
}


def explain(verdict: Verdict, signals: Signals, communities: Mapping[str, Published]) -> str:
    sentences = [_OPENINGS[verdict.decision], *_findings(verdict, communities)]
    if verdict.decision != "allow" and not any(_flags(verdict)):
        sentences.append(verdict.rationale)
    if raised := [words for name, words in _SIGNALS.items() if (getattr(signals, name) or 0) >= 0.5]:
        sentences.append(f"Apart from harm, {', and '.join(raised)}.")
    return " ".join(sentences)


def _flags(verdict: Verdict) -> Iterator[bool]:
    return (h.status == "flagged" for each in verdict.communities if not each.shadow for h in each.harms)


def _findings(verdict: Verdict, communities: Mapping[str, Published]) -> Iterator[str]:
    for result in verdict.communities:
        if result.status != "checked" or result.shadow:
            continue
        guideline = communities[result.id].guideline
        flagged = [
            pair for pair in zip(guideline.harms, result.harms, strict=True) if pair[1].status == "flagged"
        ]
        checked = f"“{guideline.title}” was checked because {result.why}"
        if not flagged:
            skipped = sum(harm.status == "skipped" for harm in result.harms)
            yield f"{checked}, and nothing was flagged" + (
                f" ({skipped} of its harms did not apply)." if skipped else "."
            )
            continue
        yield f"{checked}."
        yield from (f"It flags “{harm.title}”: {_grounds(harm, found)}." for harm, found in flagged)


def _grounds(harm: Harm, found: HarmResult) -> str:
    safe = {question.ask: question.safe for question in harm.questions}
    grounds = [
        f"the model answers {said.answer} to “{said.question}”"
        for said in found.evidence
        if said.answer != safe.get(said.question, said.answer)
    ]
    if found.detector == "head":
        grounds.insert(0, "the image resembles examples that the community labelled harmful")
    return ", and ".join(grounds)
