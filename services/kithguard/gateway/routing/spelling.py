"""Which dictionary forms a word may stand for: by inflection, or by a slip of the keyboard."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise

from rapidfuzz import process
from rapidfuzz.distance import OSA
from spellchecker import SpellChecker

_PLURALS = {"s": [""], "es": [""], "ies": ["y"], "ves": ["f", "fe"], "men": ["man"], "people": ["person"]}
_INFLECTIONS = {
    **{ending: ["", "e"] for ending in ("ed", "ing", "er", "en", "em")},
    **{ending: ["o"] for ending in ("a", "as")},
    "e": [""],
    **{
        ending: ["", "а", "я", "ь", "ыи", "ии", "ои"]
        for ending in re.findall(r"\w+", "а я у ю е ы и і ом ои ов ах ами ая ую ые ие ых их ым им ого ому")
    },
    **{ending: [""] for ending in ("ه", "ون", "ين", "ات")},
}
_LONGEST_ENDING = max(map(len, _PLURALS | _INFLECTIONS))
# Arabic joins "and", "with", "for" and "the" to the next word.
_CLITICS = re.compile("^[وف]?(?:[بك]?ال|لل|[بل])?(?=...)")
_SHORTEST_FREELY_MISSPELT = 7
_KEYBOARD_ROWS = ("qwrtp", "sdfghjkl", "zxcvbnm")
_EASILY_SWAPPED = {
    frozenset(pair)
    for pair in (
        *(pair for row in _KEYBOARD_ROWS for pair in pairwise(row)),
        *((first, second) for first in "aeiouy" for second in "aeiouy"),
        *("ck", "cs", "sz", "gj", "fv", "dt", "bp", "il"),
    )
}


@cache
def english_words() -> frozenset[str]:
    return frozenset(SpellChecker(language="en").word_frequency.dictionary)


def singulars(word: str) -> list[str]:
    return _bases(word, _PLURALS, shortest=2)


def uninflected(word: str) -> list[str]:
    return _bases(word, _INFLECTIONS, shortest=4)


def _bases(word: str, endings: dict[str, list[str]], shortest: int) -> list[str]:
    return [
        word[:-size] + base
        for size in range(1, min(_LONGEST_ENDING, len(word) - shortest) + 1)
        for base in endings.get(word[-size:], ())
    ]


def without_clitics(word: str) -> set[str]:
    return {word, _CLITICS.sub("", word)} if "ء" <= word[0] <= "ي" else {word}


class Speller:
    """Finds the known words that a word misspells. A real English word misspells nothing."""

    def __init__(self, known: Iterable[str]) -> None:
        self._real = english_words()
        self._by_start: dict[tuple[str, int], list[str]] = defaultdict(list)
        for word in known:
            for length in range(len(word) - _slips(word), len(word) + _slips(word) + 1):
                self._by_start[word[0], length].append(word)

    def corrections(self, word: str, in_english: bool) -> Iterator[str]:
        if word in self._real or not (near := self._by_start.get((word[0], len(word)))):
            return
        for known, distance, _ in process.extract(
            word, near, scorer=OSA.distance, score_cutoff=2, limit=None
        ):
            # Short words have many neighbours, and we have no dictionary of other languages to rule them out.
            likely = len(known) >= _SHORTEST_FREELY_MISSPELT or (in_english and _is_likely_slip(word, known))
            if distance <= _slips(known) and likely:
                yield known


def _slips(known: str) -> int:
    return 0 if len(known) < 4 else 1 if len(known) < 8 else 2


def _is_likely_slip(word: str, known: str) -> bool:
    if set(word) == set(known):
        return len(word) >= 4
    if len(word) != len(known):
        return len(known) > 4 and known.isascii()
    typed, meant = next(pair for pair in zip(word, known, strict=True) if pair[0] != pair[1])
    look_alike = meant.isascii() and (typed.isdigit() or not typed.isascii())
    return look_alike or (len(known) > 4 and frozenset((typed, meant)) in _EASILY_SWAPPED)
