"""Says in sentences how one version of a guideline differs from another."""

from collections.abc import Iterator, Sequence

from kithguard.core.guideline import Applies, Guideline, Harm

_APPLIES_LISTS = {
    "prompt_mentions": "the phrases that select the community",
    "except_": "the phrases that do not count",
}
_HARM_TEXTS = {"title": "title", "code": "code", "advice": "advice"}
_HARM_LISTS = {
    "should_not": "what an image should not do",
    "can": "what an image can do",
    "only_if": "the questions that must be answered yes first",
    "excused_by": "the phrases that excuse it",
    "excused_unless": "the phrases that cancel an excuse",
}


def describe_changes(before: Guideline | None, after: Guideline) -> list[str]:
    """Empty only when the two are the same. With no `before`, all of the guideline is new."""
    if before is None:
        before = Guideline.model_construct(title=None, applies=Applies.model_construct())  # type: ignore[call-arg, arg-type]
    return [
        *_text("the title", before.title, after.title),
        *_text("the background", before.background, after.background),
        *_applies(before.applies, after.applies),
        *_harms(before.harms, after.harms),
        *_thresholds(before, after),
    ]


def _applies(before: Applies, after: Applies) -> Iterator[str]:
    if before.always != after.always:
        yield "Checks every image." if after.always else "No longer checks every image."
    for field, name in _APPLIES_LISTS.items():
        yield from _items(name, getattr(before, field), getattr(after, field))
    old, new = (
        [
            f"{_either(entry.phrases)} (unless the prompt says {_either(entry.unless)})"
            for entry in applies.ambiguous
        ]
        for applies in (before, after)
    )
    yield from _items("the ambiguous phrases that select the community", old, new, written="{}")
    yield from _text("the question for an image with no prompt", before.image_shows, after.image_shows)


def _harms(before: Sequence[Harm], after: Sequence[Harm]) -> Iterator[str]:
    old, new = ({harm.id: harm for harm in harms} for harms in (before, after))
    for harm in before:
        if harm.id not in new:
            yield f"Removes the harm “{harm.title}” ({harm.id})."
    for harm in after:
        if harm.id not in old:
            yield f"Adds the harm “{harm.title}” ({harm.id})."
        earlier = old.get(harm.id) or Harm.model_construct(id=harm.id, title=harm.title, questions=())
        yield from (f"{harm.id}: {sentence}" for sentence in _harm(earlier, harm))
    if [name for name in old if name in new] != [name for name in new if name in old]:
        yield "Puts the harms in another order."


def _harm(before: Harm, after: Harm) -> Iterator[str]:
    for field, name in _HARM_TEXTS.items():
        yield from _text(f"the {name}", getattr(before, field), getattr(after, field))
    old, new = (
        [f"“{question.ask}” (safe answer: {question.safe})" for question in harm.questions]
        for harm in (before, after)
    )
    yield from _items("the questions", old, new, written="{}")
    for field, name in _HARM_LISTS.items():
        yield from _items(name, getattr(before, field), getattr(after, field))
    if before.needs_prompt != after.needs_prompt:
        when = "only when" if after.needs_prompt else "whether or not"
        yield f"Checks it {when} the prompt asks for the community."
    if before.action != after.action:
        yield (
            "Blocks a flagged image, once the harm is validated."
            if after.action == "block"
            else ("Sends a flagged image to review, and no longer blocks it.")
        )


def _thresholds(before: Guideline, after: Guideline) -> Iterator[str]:
    for model in before.thresholds | after.thresholds:
        old, new = (guideline.thresholds.get(model, {}) for guideline in (before, after))
        for question in old | new:
            name = f"the threshold of “{question}” on {model}"
            yield from _text(name, old.get(question), new.get(question), written="{}")


def _either(phrases: Sequence[str]) -> str:
    return " or ".join(f"“{phrase}”" for phrase in phrases)


def _text(name: str, before: object, after: object, written: str = "“{}”") -> Iterator[str]:
    if before == after:
        return
    old, new = written.format(before), written.format(after)
    if before is None:
        yield f"Sets {name} to {new}."
    elif after is None:
        yield f"Removes {name}, which was {old}."
    else:
        yield f"Changes {name} from {old} to {new}."


def _items(name: str, before: Sequence[str], after: Sequence[str], written: str = "“{}”") -> Iterator[str]:
    old, new = set(before), set(after)
    if removed := [written.format(item) for item in before if item not in new]:
        yield f"Removes {', '.join(removed)} from {name}."
    if added := [written.format(item) for item in after if item not in old]:
        yield f"Adds {', '.join(added)} to {name}."
    if old == new and tuple(before) != tuple(after):
        yield f"Rearranges {name}."
