"""The other ways to say a phrase, in every language under `languages/`. docs/routing.md has the format."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import resources
from itertools import product
from typing import NamedTuple

import yaml

from kithguard.gateway.routing.spelling import english_words
from kithguard.gateway.routing.text import ANY_WORD, fold, split

ENGLISH = "en"
_PLACEHOLDER = re.compile(r"(<[a-z ]+>)")
_CHOICE = re.compile(r"\(([^()]*)\)")


class Form(NamedTuple):
    """One way to write a phrase.

    A key is `word` (as written), `word+` (inflected too), `stem*` (any ending) or `<concept>`
    (any of its words).
    """

    keys: tuple[str, ...]
    language: str = ENGLISH
    # Whether other languages have this word too, with another meaning.
    false_friend: bool = False


def written_keys(phrase: str) -> tuple[str, ...]:
    """The keys of a phrase from a guideline, where no character but a known `<concept>` is special."""
    keys: list[str] = []
    for piece in _PLACEHOLDER.split(fold(phrase)):
        is_class = piece == ANY_WORD or (piece.startswith("<") and piece[1:-1] in lexicon())
        keys += [piece] if is_class else [f"{word}+" for word in split(piece)]
    return tuple(keys)


def without_placeholders(phrase: str) -> str:
    return " ".join(_PLACEHOLDER.sub("", phrase).split()) or phrase


def concept_name(phrase: str) -> str:
    return " ".join(split(fold(phrase)))


class Lexicon:
    def __init__(self) -> None:
        self._forms: dict[str, list[Form]] = defaultdict(list)
        self._masks: dict[str, list[Form]] = defaultdict(list)
        self._includes: dict[str, list[str]] = defaultdict(list)
        self._markers: dict[str, list[str]] = defaultdict(list)
        self._preferred: dict[str, str] = {}
        self.foreign_to: dict[str, set[str]] = {}
        for file in sorted(
            (resources.files(__package__) / "languages").iterdir(), key=lambda file: file.name
        ):
            self._add(file.name.split(".")[0], yaml.load(file.read_bytes(), Loader=yaml.CBaseLoader))

    def _add(self, language: str, entries: dict[str, str]) -> None:
        for word in set(split(fold(entries.pop("_markers", "")))):
            self._markers[word].append(language)
        self.foreign_to.setdefault(language, set()).update(split(fold(entries.pop("_own words", ""))))
        for heading, patterns in entries.items():
            name = concept_name(heading.removeprefix("except ").removeprefix("slurs for "))
            table = self._masks if heading.startswith("except ") else self._forms
            forms = table[name]
            for pattern in map(str.strip, fold(patterns).split(";")):
                if pattern.startswith("="):
                    pattern = concept_name(pattern)
                    self._includes[name].append(pattern)
                forms += (added := [_form(text, language) for text in _expand(pattern)])
                if heading.startswith("slurs for "):
                    self._preferred |= {_bare(form.keys): name for form in added}

    def __contains__(self, name: str) -> bool:
        return name in self._forms

    def forms(self, name: str) -> list[Form]:
        return [form for concept in self._family(name) for form in self._forms.get(concept, ())]

    def masks(self, name: str) -> list[Form]:
        """Phrases that hold a form of this concept and mean something else."""
        return [form for concept in self._family(name) for form in self._masks.get(concept, ())]

    def _family(self, name: str) -> list[str]:
        family = [name]
        for concept in family:
            family += [included for included in self._includes.get(concept, ()) if included not in family]
        return family

    def class_words(self, name: str) -> Iterator[str]:
        """The single English words that `<name>` stands for."""
        for form in self.forms(name):
            if form.language == ENGLISH and len(form.keys) == 1:
                yield form.keys[0]

    def preferred(self, words: Iterable[str]) -> str | None:
        """The term to show in place of any of these that is a slur."""
        return next(filter(None, map(self._preferred.get, words)), None)

    def languages(self, words: Iterable[str]) -> set[str]:
        """The languages whose common words are most frequent among these."""
        votes = Counter(language for word in words for language in self._markers.get(word, ()))
        most = max(votes.values(), default=0)
        return {language for language, count in votes.items() if count == most} or {ENGLISH}


@cache
def lexicon() -> Lexicon:
    return Lexicon()


def _expand(pattern: str) -> Iterator[str]:
    parts = _CHOICE.split(pattern.replace("...", f"(|{ANY_WORD}|{ANY_WORD * 2}|{ANY_WORD * 3})"))
    return map("".join, product(*(part.split("|") for part in parts)))


def _form(text: str, language: str) -> Form:
    keys: list[str] = []
    for piece in re.split(r"(<[a-z ]+>|\*)", text):
        if piece == "*":
            keys[-1] = keys[-1].rstrip("+") + "*"
        elif piece.startswith("<"):
            keys.append(piece)
        else:
            keys += [f"{word}+" if language == ENGLISH else word for word in split(piece)]
    word = keys[0]
    commonplace = len(keys) == 1 and word.isascii() and (len(word) <= 4 or word in english_words())
    presumed = commonplace and language != ENGLISH and not text.endswith("!")
    return Form(tuple(keys), language, false_friend=presumed or text.endswith("?"))


def _bare(keys: tuple[str, ...]) -> str:
    return " ".join(key.rstrip("+*") for key in keys)
