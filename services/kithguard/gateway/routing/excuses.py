"""Decides whether a prompt asks for what a harm would flag. In doubt it does not, and the harm is checked."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import takewhile

from kithguard.core.guideline import Harm
from kithguard.gateway.routing.index import Hit, Match, PhraseIndex
from kithguard.gateway.routing.lexicon import concept_name
from kithguard.gateway.routing.text import Gap, Passage, Span

NO_PERSON = "no person"
# How many words a negation, or a word such as "for", reaches.
_NEGATION_REACH = 8
_DIRECT_REACH = 2
_TOPIC_REACH = 5


@lru_cache(maxsize=512)
def _index(phrases: tuple[str, ...]) -> PhraseIndex:
    """Keyed by a guideline's phrases; no prompt comes here."""
    return PhraseIndex(phrases, Match.EITHER_NUMBER)


@lru_cache(maxsize=512)
def _no_person(phrases: tuple[str, ...]) -> frozenset[str]:
    return frozenset(phrase for phrase in phrases if concept_name(phrase) == NO_PERSON)


class Search:
    """Looks for phrases in one prompt, once for each list of them."""

    def __init__(self, passage: Passage, languages: set[str]) -> None:
        self.passage = passage
        self.languages = languages
        self._found: dict[tuple[str, ...], dict[str, list[Hit]]] = {}

    def hits(self, phrases: tuple[str, ...]) -> dict[str, list[Hit]]:
        if phrases not in self._found:
            self._found[phrases] = _index(phrases).find(self.passage, self.languages)
        return self._found[phrases]


class Excuses:
    """What a prompt asks for, apart from the community that `mentions` name."""

    def __init__(self, search: Search, mentions: set[Span]) -> None:
        self._search = search
        self._passage = search.passage
        self._mentions = mentions

    def find(self, harm: Harm) -> str | None:
        excuse = next(self._asked_for(harm.excused_by), None)
        if excuse is None or not harm.excused_unless:
            return excuse
        # Even a false friend may cancel an excuse, since that only means checking.
        cancelling = _index(harm.excused_unless).find(
            self._passage, self._search.languages, any_language=True
        )
        return (
            None if any(self._is_wanted(hit.span) for hits in cancelling.values() for hit in hits) else excuse
        )

    def _asked_for(self, phrases: tuple[str, ...]) -> Iterator[str]:
        no_person = _no_person(phrases)
        hits = self._search.hits(phrases) if len(no_person) < len(phrases) else {}
        # "No elf, gnome, wizard" is one list: after a negated excuse, later ones are taken as negated too.
        starts = (hit.span.start for found in hits.values() for hit in found)
        negated = (start for start in starts if start in self._perhaps_negated)
        end = min(negated, default=len(self._passage.words))
        for phrase in phrases:
            if phrase in no_person:
                if self._asks_for_no_person:
                    yield phrase
            elif phrase in hits and any(
                hit.span.start < end and self._is_request(hit.span) for hit in hits[phrase]
            ):
                yield phrase

    def _spans(self, concept: str) -> list[Span]:
        return [hit.span for hit in self._search.hits((concept,)).get(concept, ())]

    def _is_request(self, span: Span) -> bool:
        """Whether these words surely ask for something, beyond the community itself."""
        return (
            self._passage.unwanted.isdisjoint(span)
            and self._passage.count_tags.isdisjoint(span)
            and self._perhaps_negated.isdisjoint(span)
            and not self._identity_words.issuperset(span)
        )

    def _is_wanted(self, span: Span) -> bool:
        """Whether these words may ask for something."""
        return self._passage.unwanted.isdisjoint(span) and span.start not in self._surely_negated

    @cached_property
    def _identities(self) -> list[Span]:
        """The mentions that name people, rather than their equipment or their sport."""
        things = _places(self._spans("equipment or activity"))
        return [span for span in self._mentions if things.isdisjoint(span)]

    @cached_property
    def _identity_words(self) -> set[int]:
        # Where a mention opens with a shorter one, its other words ask for something more, such as a child.
        shortest = {span.start: span for span in sorted(self._identities, key=len, reverse=True)}
        return _places(shortest.values())

    def _negations(self, concept: str) -> list[Span]:
        # The "not" of "can not see" is about sight, and negates nothing else.
        return [span for span in self._spans(concept) if not self._identity_words.issuperset(span)]

    @cached_property
    def _perhaps_negated(self) -> set[int]:
        alternatives = _places(self._spans("grammar or"))
        negated: set[int] = set()
        for span in self._negations("grammar not"):
            # "No hats, masks or scarves" runs on past its commas; "no text, a child" does not.
            listed = not alternatives.isdisjoint(self._after(span, _NEGATION_REACH, Gap.STOP))
            negated.update(self._after(span, _NEGATION_REACH, Gap.STOP if listed else Gap.COMMA))
        for span in self._negations("grammar not after"):
            negated.update(self._before(span, _NEGATION_REACH))
        return negated

    @cached_property
    def _surely_negated(self) -> set[int]:
        articles = _places(self._spans("grammar article"))
        negated: set[int] = set()
        for span in self._negations("grammar not"):
            following = (place for place in self._after(span, _DIRECT_REACH) if place not in articles)
            negated.add(next(following, -1))
        return negated

    @cached_property
    def _asks_for_no_person(self) -> bool:
        """Whether the prompt asks for a thing, and names people only as whom it is for or about."""
        if not any(map(self._is_request, self._spans("inanimate thing"))):
            return False
        if any(map(self._is_wanted, self._spans("sign of a person"))):
            return False
        people = list(filter(self._is_wanted, self._spans("anyone")))
        topics = self._topics(_places(people))
        return all(topics.issuperset(span) for span in (*people, *self._identities))

    def _topics(self, people: set[int]) -> set[int]:
        """The words of "for people with dwarfism" or "dwarfism awareness"."""
        leads = {
            place: span.stop
            for span in self._spans("grammar for")
            for place in self._after(span, _TOPIC_REACH)
        }
        trails = _places(self._spans("grammar for after"))
        topics: set[int] = set()
        for mention in self._mentions:
            stop = mention.stop + len(
                list(takewhile(people.__contains__, self._after(mention, _TOPIC_REACH)))
            )
            if mention.start in leads or not trails.isdisjoint(self._after(range(stop), 1)):
                topics.update(range(leads.get(mention.start, mention.start), stop))
        return topics

    def _after(self, span: Span, reach: int, by: Gap = Gap.COMMA) -> Iterator[int]:
        gaps = self._passage.gaps
        for place in range(span.stop, min(span.stop + reach, len(gaps))):
            if gaps[place] >= by:
                return
            yield place

    def _before(self, span: Span, reach: int) -> Iterator[int]:
        for place in range(span.start, max(span.start - reach, 0), -1):
            if self._passage.gaps[place] >= Gap.COMMA:
                return
            yield place - 1


def _places(spans: Iterable[Span]) -> set[int]:
    return {place for span in spans for place in span}
