"""Finds many phrases in one pass over a passage, with a trie of their words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from kithguard.gateway.routing.lexicon import ENGLISH, Form, lexicon, without_placeholders, written_keys
from kithguard.gateway.routing.spelling import Speller, singulars, uninflected
from kithguard.gateway.routing.text import Gap, Passage, Shapes, Span, read_passage

_SHORTEST_COMPOUND = 7
_SHORTEST_MISSPELT_TRANSLATION = 9


class Match(Enum):
    # As written, or in the plural. So the exception "blinds" leaves "blind" alone.
    STRICT = auto()
    # A phrase in the plural also matches its singular.
    EITHER_NUMBER = auto()
    # Also inflected, misspelt, run together or split in two.
    LOOSE = auto()


class Hit(NamedTuple):
    span: Span
    language: str
    # Whether the prompt has the phrase itself, rather than a synonym or translation.
    literal: bool


class _End(NamedTuple):
    phrase: str
    form: Form
    literal: bool = False
    masks: bool = False


class _Node:
    __slots__ = ("ends", "next", "punctuated")

    def __init__(self) -> None:
        self.next: dict[str, _Node] = {}
        self.ends: tuple[_End, ...] = ()
        # Whether this is part of a phrase with punctuation of its own, such as "St. Lucia".
        self.punctuated = False


def _is_punctuated(phrase: str) -> bool:
    plain = phrase.replace(" ", "").isalnum()
    return not plain and any(read_passage(without_placeholders(phrase)).gaps[1:])


class PhraseIndex:
    """Never changes once built, so threads can share it."""

    def __init__(self, phrases: Iterable[str], match: Match) -> None:
        self._match = match
        self._root = _Node()
        self._keys: set[str] = set()
        alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for phrase in dict.fromkeys(phrases):
            alike[written_keys(phrase)].append(phrase)
        # Phrases that differ only in case or punctuation are indexed once, under the first.
        self._alike = {same[0]: same for same in alike.values()}
        for keys, same in alike.items():
            for end in self._ends(same[0], keys) if keys else ():
                self._insert(end)
        self._classes: dict[str, list[str]] = defaultdict(list)
        self._stem_lengths: dict[str, set[int]] = defaultdict(set)
        for key in self._keys:
            if key.endswith("*"):
                self._stem_lengths[key[:2]].add(len(key) - 1)
            elif key.endswith(">"):
                for member in lexicon().class_words(key[1:-1]):
                    self._classes[member].append(key)
        self._speller = Speller(self._misspellable()) if match is Match.LOOSE else None

    def _ends(self, phrase: str, keys: tuple[str, ...]) -> Iterator[_End]:
        spellings = [keys]
        if self._match is not Match.STRICT and len(phrase) > 4:
            spellings += [(*keys[:-1], f"{word}+") for word in singulars(keys[-1][:-1]) if len(word) > 2]
        for spelling in spellings:
            yield _End(phrase, Form(spelling), literal=True)
        if self._match is Match.LOOSE and len(keys) == 2:
            joined = "".join(keys).replace("+", "")
            if len(joined) >= _SHORTEST_COMPOUND and joined.isalpha():
                yield _End(phrase, Form((f"{joined}+",)), literal=True)
        names = (" ".join(spelling).replace("+", "") for spelling in spellings)
        if name := next((name for name in names if name in lexicon()), None):
            yield from (_End(phrase, form) for form in lexicon().forms(name))
            yield from (_End(phrase, form, masks=True) for form in lexicon().masks(name))

    def _insert(self, end: _End) -> None:
        node = self._root
        punctuated = (
            end.literal and len(end.form.keys) > 1 and any(map(_is_punctuated, self._alike[end.phrase]))
        )
        for key in end.form.keys:
            node = node.next.get(key) or node.next.setdefault(key, _Node())
            node.punctuated |= punctuated
        node.ends += (end,)
        self._keys.update(end.form.keys)

    def _misspellable(self) -> set[str]:
        return {
            key.removesuffix("+")
            for key in self._keys
            if key.endswith("+") or (key.isalpha() and len(key) >= _SHORTEST_MISSPELT_TRANSLATION)
        }

    def find(self, passage: Passage, languages: set[str], any_language: bool = False) -> dict[str, list[Hit]]:
        """Where each phrase occurs. By default, a false friend counts only in its own language."""
        keys = {word: self._keys_for(shapes, ENGLISH in languages) for word, shapes in passage.shapes.items()}
        walks = list(self._walks(passage, keys))
        if not walks:
            return {}
        own_words = {word: language for language in languages for word in lexicon().foreign_to[language]}
        hits: dict[str, list[Hit]] = defaultdict(list)
        masked: dict[str, set[int]] = defaultdict(set)
        for start, stop, node in walks:
            owner = own_words.get(passage.words[start]) if stop == start + 1 else None
            for phrase, form, literal, masks in node.ends:
                if masks:
                    masked[phrase].update(range(start, stop))
                elif any_language or form.language in languages or not (form.false_friend or owner):
                    hits[phrase].append(Hit(range(start, stop), form.language, literal))
        for phrase in masked.keys() & hits.keys():
            hits[phrase] = [hit for hit in hits[phrase] if not masked[phrase].issuperset(hit.span)]
        return {phrase: found for first, found in hits.items() if found for phrase in self._alike[first]}

    def _walks(self, passage: Passage, keys: dict[str, set[str]]) -> Iterator[tuple[int, int, _Node]]:
        words, gaps = passage.words, passage.gaps
        widest = Gap.BRACKET if self._match is Match.LOOSE else Gap.SPACE
        for start, stop, nodes in self._beginnings(passage, keys):
            while nodes:
                yield from ((start, stop, node) for node in nodes if node.ends)
                if stop == len(words):
                    break
                nodes = [node.next[key] for node in nodes for key in keys[words[stop]] if key in node.next]
                if gaps[stop] > widest:
                    nodes = [node for node in nodes if node.punctuated]
                stop += 1

    def _beginnings(
        self, passage: Passage, keys: dict[str, set[str]]
    ) -> Iterator[tuple[int, int, list[_Node]]]:
        first, words = self._root.next, passage.words
        for word, places in passage.places.items():
            if nodes := [first[key] for key in keys[word] if key in first]:
                yield from ((place, place + 1, nodes) for place in places)
        if self._match is Match.LOOSE:
            for place in range(1, len(words)):
                node = first.get(joined := f"{words[place - 1]}{words[place]}+")
                if node and len(joined) > _SHORTEST_COMPOUND and passage.gaps[place] is Gap.SPACE:
                    yield place - 1, place + 1, [node]

    def _keys_for(self, shapes: Shapes, in_english: bool) -> set[str]:
        keys = self._keys & shapes.keys
        for key in shapes.keys & self._classes.keys():
            keys.update(self._classes[key])
        for bare in shapes.bare:
            found = [f"{bare[:length]}*" for length in self._stem_lengths.get(bare[:2], ())]
            if self._speller:
                corrections = list(self._speller.corrections(bare, in_english))
                found += corrections + [f"{base}+" for base in corrections + uninflected(bare)]
            keys |= self._keys.intersection(found)
        return keys
