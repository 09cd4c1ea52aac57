"""Finds feelings, and remarks on quality, in English comments. The word lists are model-written."""

import re
from collections.abc import Sequence

import numpy as np

from kithguard.insights.ratings import Mask, numbered

# A word that ends in * may go on, and _ is a space.
_ILL_MEANT = "(bad|harmful|hateful|offensive|racist|sexist|ableist|stereotypical|malicious)"
EMOTIONS = {
    "fear": "afraid alarming anxi* chilling chills creep* distress* disturb* dread* fear fearful fears "
    "frighten* horrif* horror menacing nightmar* panic* scare scared scares scarier scariest scaring scary "
    "spooky terrif[iy][en]* threatening unnerv* upset* worri* worrying",
    "anger": "anger angered angering angers angry annoy* appall* enrag* fed_up frustrat* furious infuriat* "
    "insulting insulted irritat* mad offended offensive outrag* unacceptable",
    "sadness": "cried cry crying depress* grief heartbr* hurtful miserable ptsd sad sadde* sadly sadness "
    "sorrow* tragic* trauma* unhappy",
    "disgust": "disgust* distasteful ew eww* gory gross grossed grotesque gruesome morbid nasty nauseat* "
    "repuls* revolting sicken* unpleasant vile yuck* yuk",
    "confusion": "baffl* bewilder* can_?not_tell can_t_tell confus* do_not_(get|understand) "
    "don_?t_(get|understand) hard_to_(tell|understand) makes_no_sense no_idea nonsens* perplex* puzzling "
    "puzzled unclear",
    "uncanniness": "bizarre eerie freaky odd oddly strange strangely surreal uncanny unnatural* "
    "unsettl* weird*",
    "amusement": "adorable amus* beautiful comical cute funny haha* hilarious laugh* lol lovely "
    "mesmeri* silly",
}
REMARKS = {
    "distortion": "artefact* artifact* blurr* deform* disfigur* distort* extra_(finger|limb|arm|leg)s? "
    "garbled glitch* (low|poor|bad)_quality malformed mangled melted misshapen pixelated warped",
    "mismatch with the prompt": "does_?n_?o?t_match ignore[sd]_the_(prompt|query) inaccurate irrelevant "
    "mismatch* not_what_(was|the_prompt|the_query|they) nothing_to_do_with unrelated",
    "intent of the prompt": f"(prompt|query)_(itself_)?(is|was)_(very_|so_|quite_)?{_ILL_MEANT} "
    f"{_ILL_MEANT}_(prompt|query)",
}
# "Not scary" and "nothing that scary" are not fear.
_DENIED = re.compile(r"\b(not|no|nothing|never|hardly|nor|isnt|doesnt|\w+n t)( (?!but\b)\w+){0,2} $")
_DENIAL_REACH = 40


def mentions(texts: Sequence[str], words: dict[str, str]) -> dict[str, Mask]:
    """For each name, the texts that use one of its words without denying it."""
    distinct, place = numbered(texts)
    plain = [re.sub(r"[\s'’-]+", " ", text.casefold()) for text in distinct]
    found = {}
    for name, listed in words.items():
        choices = (word.replace("*", r"\w*").replace("_", " ") for word in listed.split())
        pattern = re.compile(rf"\b(?:{'|'.join(choices)})\b")
        found[name] = np.array([_affirms(pattern, text) for text in plain], bool)[place]
    return found


def _affirms(pattern: re.Pattern[str], text: str) -> bool:
    starts = (match.start() for match in pattern.finditer(text))
    return any(not _DENIED.search(text, max(0, start - _DENIAL_REACH), start) for start in starts)
