"""Turns text into plain words. Prompts and phrases go the same way, so that they compare equal."""

import re
import unicodedata
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from kithguard.gateway.routing.spelling import singulars, without_clitics

ANY_WORD = "<any>"

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul (whose spacing varies): each character is a word.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff"
)
# `\w` leaves out the vowel signs of Indic scripts.
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[\u0900-\u0963\u0980-\u0dff])"
_WORD = rf"[{_UNSPACED}]|{_LETTER}+(?:\d{_LETTER}+)?|\d+(?:\.\d+)?"
_WORDS = re.compile(_WORD)
_TOKENS = re.compile(rf"({_WORD})|([\n()\[\]{{}}<>\"/:–—]| - )|([,|、،])|[.;!?。؟।]")
_WEIGHT = re.compile(r":[ ]?[\d.]{1,8}(?= ?[)\]>,]|$)", re.MULTILINE)
_NOT_REQUESTS = re.compile(
    r"""
      <[a-z]{2,12}:[^<>]{0,200}>                                # <lora:name:0.6>
    | [(\[][^()\[\]]{1,400}:[ ]?(?:-[\d.]+|0(?:\.0*)?)[ ]?[)\]] # (blindfold:-1)
    | (?<![^,:|\n(\[])[^,:|\n()\[\]]{1,400}::?[ ]?-[\d.]+       # blindfold::-1
    | -[\d.]{1,5}::[^:]{1,400}::                                # -1::blindfold::
    | (?:--|—)no\s(?:(?!--).)*                                  # --no blindfold
    | \bnegative(?:[ _]prompts?)?[ ]?:(?s:.*)
    """,
    re.VERBOSE,
)
_COUNT_TAG = re.compile(
    r"(?<![^\W_])\d\+?[a-z]{3,}|(?:^|(?<=[,(\[\n]))[ ]?(?:\d\+?|multiple)[ _][a-z]+(?=[ ]?(?:[,):\]\n]|$))"
)
# Letters that people write for one another, and that Unicode does not decompose.
_PLAIN_LETTERS = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ı": "i", "œ": "oe", "æ": "ae", "ى": "ي", "ة": "ه", "ँ": "ं", "ـ": None}
    | {"ʼ": "'", "−": "-"}
)
_KANA_VOICING = "\u3099\u309a"

Span = range


class Gap(IntEnum):
    """What stands between a word and the one before it."""

    SPACE = 0
    BRACKET = 1
    COMMA = 2
    STOP = 3


class Shapes(NamedTuple):
    """A word without its clitics, and the keys that it has in every index."""

    bare: set[str]
    keys: set[str]


@dataclass
class Passage:
    words: list[str] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    # Positions of words that ask for nothing: file names, negative weights and negative prompts.
    unwanted: set[int] = field(default_factory=set)
    count_tags: set[int] = field(default_factory=set)
    places: dict[str, list[int]] = field(default_factory=dict)

    @cached_property
    def shapes(self) -> dict[str, Shapes]:
        """Worked out once, because each harm's excuses search the same words again."""
        shapes = {}
        for word in self.places:
            bare = without_clitics(word)
            bases = [f"{base}+" for each in bare for base in (each, *singulars(each))]
            shapes[word] = Shapes(bare, {ANY_WORD, *bare, *bases})
        return shapes


def fold(text: str) -> str:
    """Drops letter case, accents, width and invisible characters."""
    if text.isascii():
        return text.lower()
    # One character at a time: normalising a long run of combining marks takes quadratic time.
    plain = text.translate({ord(character): _fold_character(character) for character in set(text)})
    return unicodedata.normalize("NFC", plain)


def _fold_character(character: str) -> str:
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return "".join(part for part in parts if not _is_decoration(part)).translate(_PLAIN_LETTERS)


def _is_decoration(character: str) -> bool:
    if unicodedata.combining(character):
        return character not in _KANA_VOICING
    return unicodedata.category(character) == "Cf" or "\ufe00" <= character <= "\ufe0f"


def split(folded: str) -> list[str]:
    return _WORDS.findall(folded)


def read_passage(prompt: str) -> Passage:
    text = fold(prompt)
    unwanted, count_tags = _covered(_NOT_REQUESTS, text), _covered(_COUNT_TAG, text)
    text = _WEIGHT.sub(lambda weight: " " * len(weight[0]), text)
    passage, gap = Passage(), Gap.STOP
    for token in _TOKENS.finditer(text):
        if not (word := token[1]):
            gap = max(gap, Gap.BRACKET if token[2] else Gap.COMMA if token[3] else Gap.STOP)
            continue
        place = len(passage.words)
        if unwanted[token.start()]:
            passage.unwanted.add(place)
        if count_tags[token.start()]:
            passage.count_tags.add(place)
        passage.places.setdefault(word, []).append(place)
        passage.words.append(word)
        passage.gaps.append(gap)
        gap = Gap.SPACE
    return passage


def _covered(pattern: re.Pattern[str], text: str) -> bytearray:
    covered = bytearray(len(text))
    for match in pattern.finditer(text):
        covered[match.start() : match.end()] = b"\1" * len(match[0])
    return covered
