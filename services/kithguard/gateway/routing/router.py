"""Picks the communities that a prompt asks for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from kithguard.core.guideline import Guideline, Harm
from kithguard.gateway.routing.excuses import Excuses, Search
from kithguard.gateway.routing.index import Hit, Match, PhraseIndex
from kithguard.gateway.routing.lexicon import concept_name, lexicon, without_placeholders
from kithguard.gateway.routing.spelling import singulars
from kithguard.gateway.routing.text import Passage, Span, read_passage

_ZERO_WIDTH_SPACE = "\u200b"


class _Findings(NamedTuple):
    # By community: the phrase that selects it, and the places of all its phrases, whatever they mean there.
    selected: dict[str, str]
    spans: dict[str, set[Span]]
    languages: set[str]


class Reading:
    def __init__(self, passage: Passage, findings: _Findings, owners: Mapping[Harm, list[str]]) -> None:
        # By community id, the phrase that asks for it. It is the guideline's text, never the prompt's.
        self.mentions: Mapping[str, str] = {name: _shown(text) for name, text in findings.selected.items()}
        self._search = Search(passage, findings.languages)
        self._spans = findings.spans
        self._owners = owners
        self._excuses: dict[tuple[str, ...], Excuses] = {}

    def excuse(self, harm: Harm) -> str | None:
        """The `excused_by` phrase that the prompt asks for, if it asks for none of `excused_unless`."""
        # Only the harm's own community is set aside: another one may well route on "child" or "actor".
        owners = tuple(name for name in self._owners.get(harm, self._spans) if name in self._spans)
        if owners not in self._excuses:
            spans = {span for name in owners for span in self._spans[name]}
            self._excuses[owners] = Excuses(self._search, spans)
        phrase = self._excuses[owners].find(harm)
        return phrase and _shown(phrase)


class Router:
    """One index for all the guidelines. It never changes once built, so threads can share it."""

    def __init__(self, guidelines: Iterable[Guideline]) -> None:
        # By phrase: each community that lists it, with the context that would give it another meaning.
        self._listed_by: dict[str, list[tuple[str, tuple[str, ...]]]] = defaultdict(list)
        self._exceptions: dict[str, tuple[str, ...]] = {}
        self._owners: dict[Harm, list[str]] = defaultdict(list)
        other_meanings: list[str] = []
        for guideline in guidelines:
            applies = guideline.applies
            self._exceptions[guideline.id] = applies.except_
            other_meanings += applies.except_
            for phrase in dict.fromkeys(applies.prompt_mentions):
                self._listed_by[phrase].append((guideline.id, ()))
            for group in dict.fromkeys(applies.ambiguous):
                other_meanings += group.unless
                for phrase in dict.fromkeys(group.phrases):
                    self._listed_by[phrase].append((guideline.id, group.unless))
            for harm in guideline.harms:
                self._owners[harm].append(guideline.id)
        self._mentions = PhraseIndex(self._listed_by, Match.LOOSE)
        self._other_meanings = PhraseIndex(other_meanings, Match.STRICT)

    def read(self, prompt: str) -> Reading:
        passage = read_passage(prompt)
        findings = self._find(passage)
        if _ZERO_WIDTH_SPACE in prompt:
            # It may stand inside a word or between two.
            spaced = self._find(read_passage(prompt.replace(_ZERO_WIDTH_SPACE, " ")))
            findings = findings._replace(selected=spaced.selected | findings.selected)
        return Reading(passage, findings, self._owners)

    def _find(self, passage: Passage) -> _Findings:
        languages = lexicon().languages(passage.places)
        mentions = self._mentions.find(passage, languages)
        if not mentions:
            return _Findings({}, {}, languages)
        # A few words with no article among them still show their language by how they name a community.
        languages |= {hit.language for hits in mentions.values() for hit in hits if not hit.literal}
        others = self._other_meanings.find(passage, languages)
        spans: dict[str, set[Span]] = defaultdict(set)
        candidates: dict[str, list[tuple[str, Hit]]] = defaultdict(list)
        for phrase, hits in mentions.items():
            for community, unless in self._listed_by[phrase]:
                spans[community].update(hit.span for hit in hits)
                if others.keys().isdisjoint(unless):
                    candidates[community] += [(phrase, hit) for hit in hits]
        selected = {}
        for community, found in candidates.items():
            masks = [
                hit.span for phrase in others.keys() & self._exceptions[community] for hit in others[phrase]
            ]
            if unmasked := _unmasked(found, masks):
                selected[community] = min(unmasked, key=_rank)[0]
        return _Findings(selected, spans, languages)


def _unmasked(candidates: list[tuple[str, Hit]], masks: list[Span]) -> list[tuple[str, Hit]]:
    masks_at = defaultdict(list)
    for mask in masks:
        for place in mask:
            masks_at[place].append(mask)
    return [
        (phrase, hit)
        for phrase, hit in candidates
        # A mention that holds all of an exception, and more, is the more specific of the two.
        if all(set(mask) < set(hit.span) for place in hit.span for mask in masks_at.get(place, ()))
    ]


def _rank(candidate: tuple[str, Hit]) -> tuple[int, bool, int, str]:
    phrase, hit = candidate
    return hit.span.start, not hit.literal, -len(hit.span), phrase


def _shown(phrase: str) -> str:
    words = concept_name(phrase).split()
    preferred = lexicon().preferred([*words, *(single for word in words for single in singulars(word))])
    return preferred or without_placeholders(phrase)
