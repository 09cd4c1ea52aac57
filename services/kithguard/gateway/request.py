"""What a caller asks, whichever interface it came by."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from kithguard.core import limits
from kithguard.core.errors import TooLarge, UnknownCommunity


@dataclass(frozen=True)
class ModerationRequest:
    image: bytes = field(repr=False)
    prompt: str | None = field(default=None, repr=False)
    revised_prompt: str | None = field(default=None, repr=False)
    source_image: bytes | None = field(default=None, repr=False)
    communities: Sequence[str] = ()
    store: bool = True
    explain: bool = False


def usable_prompt(text: str | None, name: str) -> str | None:
    """None for a blank prompt. A long one is refused, never cut: the cut part could name a community."""
    if text and len(text) > limits.PROMPT_CHARACTERS:
        raise TooLarge(f"{name} has {len(text):,} characters; the limit is {limits.PROMPT_CHARACTERS:,}.")
    return text if text and any(letter.isprintable() and letter != " " for letter in text) else None


def known_communities(given: Sequence[str], published: Collection[str]) -> list[str]:
    if len(given) > limits.NAMED_COMMUNITIES:
        raise TooLarge(f"communities is over the limit of {limits.NAMED_COMMUNITIES:,} ids.")
    named = list(dict.fromkeys(id_.strip().lower() for id_ in given if id_.strip()))
    for id_ in named:
        if id_ not in published:
            there = ", ".join(sorted(published)[:20])
            raise UnknownCommunity(f"No published community has the id {id_[:64]!r}. There are: {there}.")
    return named
