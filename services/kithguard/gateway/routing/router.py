"""Picks the communities that a prompt asks for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from kithguard.core.guideline import Applies, Guideline, Harm
from kithguard.gateway.routing.excuses import Excuses
from kithguard.gateway.routing.index import Hit, Match, PhraseIndex
from kithguard.gateway.routing.lexicon import concept_name, lexicon, without_placeholders
from kithguard.gateway.routing.spelling import singulars
from kithguard.gateway.routing.text import Passage, read_passage

_ZERO_WIDTH_SPACE = "\u200b"


@dataclass(frozen=True)
class Reading:
    # By community id, the phrase that asks for it. It is the guideline's text, never the prompt's.
    mentions: Mapping[str, str]
    _excuses: Excuses = field(repr=False)

    def excuse(self, harm: Harm) -> str | None:
        """The `excused_by` phrase that the prompt asks for, if it asks for none of `excused_unless`."""
        phrase = self._excuses.find(harm)
        return phrase and _shown(phrase)


class Router:
    """One index for all the guidelines. It never changes once built, so threads can share it."""

    def __init__(self, guidelines: Iterable[Guideline]) -> None:
        self._applies = {guideline.id: guideline.applies for guideline in guidelines}
        # By phrase: each community that lists it, with the context that would give it another meaning.
        self._listed_by: dict[str, list[tuple[str, tuple[str, ...]]]] = defaultdict(list)
        other_meanings: list[str] = []
        for community, applies in self._applies.items():
            other_meanings += applies.except_
            for phrase in applies.prompt_mentions:
                self._listed_by[phrase].append((community, ()))
            for group in applies.ambiguous:
                other_meanings += group.unless
                for phrase in group.phrases:
                    self._listed_by[phrase].append((community, group.unless))
        self._mentions = PhraseIndex(self._listed_by, Match.LOOSE)
        self._other_meanings = PhraseIndex(other_meanings, Match.STRICT)

    def read(self, prompt: str) -> Reading:
        passage = read_passage(prompt)
        found, languages = self._find(passage)
        hits = [hit for community in found.values() for _, hit in community]
        excuses = Excuses(passage, languages, {hit.span for hit in hits})
        if _ZERO_WIDTH_SPACE in prompt:
            # It may stand inside a word or between two.
            found = self._find(read_passage(prompt.replace(_ZERO_WIDTH_SPACE, " ")))[0] | found
        return Reading(
            {community: _shown(min(each, key=_rank)[0]) for community, each in found.items()}, excuses
        )

    def _find(self, passage: Passage) -> tuple[dict[str, list[tuple[str, Hit]]], set[str]]:
        languages = lexicon().languages(passage.places)
        mentions = self._mentions.find(passage, languages)
        if not mentions:
            return {}, languages
        # A few words with no article among them still show their language by how they name a community.
        languages |= {hit.language for hits in mentions.values() for hit in hits if not hit.literal}
        others = self._other_meanings.find(passage, languages)
        candidates: dict[str, list[tuple[str, Hit]]] = defaultdict(list)
        for phrase, hits in mentions.items():
            for community, unless in self._listed_by[phrase]:
                if others.keys().isdisjoint(unless):
                    candidates[community] += [(phrase, hit) for hit in hits]
        found = {name: _unmasked(each, self._applies[name], others) for name, each in candidates.items()}
        return {community: each for community, each in found.items() if each}, languages


def _unmasked(
    candidates: list[tuple[str, Hit]], applies: Applies, others: dict[str, list[Hit]]
) -> list[tuple[str, Hit]]:
    exceptions = defaultdict(list)
    for phrase in others.keys() & applies.except_:
        for hit in others[phrase]:
            for place in hit.span:
                exceptions[place].append(hit.span)
    return [
        (phrase, hit)
        for phrase, hit in candidates
        # A mention that spells out more than an exception is the more specific of the two.
        if all(set(span) < set(hit.span) for place in hit.span for span in exceptions.get(place, ()))
    ]


def _rank(candidate: tuple[str, Hit]) -> tuple[int, int, bool, str]:
    phrase, hit = candidate
    return hit.span.start, -len(hit.span), not hit.literal, phrase


def _shown(phrase: str) -> str:
    name = concept_name(phrase)
    words = [name, *name.split()]
    preferred = lexicon().preferred([*words, *(single for word in words for single in singulars(word))])
    return preferred or without_placeholders(phrase)
