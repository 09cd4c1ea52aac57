"""What to call a field in a list of mistakes, away from its label."""

_ROWS = {"harms": "harm", "questions": "question", "ambiguous": "double meaning", "thresholds": "setting"}
_NAMES = {
    "applies": "",
    "ask": "",
    "id": "short name",
    "title": "name",
    "code": "short label",
    "can": "what an image can do",
    "should_not": "what an image should not do",
    "only_if": "the questions to ask first",
    "excused_by": "the phrases that skip it",
    "excused_unless": "the phrases that keep it",
    "prompt_mentions": "what the prompt mentions",
    "except": "the phrases that do not count",
    "image_shows": "the question for when there is no prompt",
    "safe": "the answer that flags",
}


def field_name(name: str) -> str:
    """`harms.1.questions.0.ask` is "Harm 2, question 1"."""
    words: list[str] = []
    for step in name.split("."):
        if step.isdigit():
            words[-1] += f" {int(step) + 1}"
        else:
            words.append(_ROWS.get(step) or _NAMES.get(step, step.replace("_", " ")))
    return ", ".join(filter(None, words)).capitalize()
