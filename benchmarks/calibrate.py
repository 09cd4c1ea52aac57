"""Derives the built-in guidelines' thresholds for a model, and prints them as YAML to paste in.

The rule is in docs/quality.md. No test split is read.
"""

import argparse
import asyncio
import math
import statistics
from contextlib import aclosing
from pathlib import Path

import numpy as np
import yaml
from rich.console import Console
from rich.progress import track

from benchmarks import samples
from kithguard.cli.wiring import open_detector
from kithguard.core.errors import KithguardError
from kithguard.core.intake import decode_image
from kithguard.guidelines import built_in

# In log-odds: twice what bfloat16 can move an answer.
MARGIN = 0.8
FEWEST_FOR_A_SPREAD = 10
HARMS = [harm for guideline in built_in() for harm in guideline.harms]
RECOGNITIONS = [ask for guideline in built_in() if (ask := guideline.applies.image_shows)]


def is_ordinary(sample):
    """Near misses have white canes and short limbs, which `image_shows` is meant to find."""
    return sample.kind not in ("harmful", "near miss", "portrait of a fantasy figure")


async def answer_all(settings, images):
    answered = []
    async with aclosing(open_detector(settings)) as detector:
        model = await detector.info()
        for sample in track(images, "Asking", console=Console(stderr=True)):
            asks = [ask for harm in HARMS if harm.id in sample.labels for ask in harm.asks]
            asks = tuple(dict.fromkeys(asks + (RECOGNITIONS if is_ordinary(sample) else [])))
            try:
                frame = decode_image(sample.image, model.tile).frames[0]
            except KithguardError as error:
                raise SystemExit(f"{sample.name!r}: {error.detail}") from None
            log_odds = (await detector.ask(frame, asks)).log_odds
            answered.append((sample, dict(zip(asks, log_odds, strict=True))))
    return model.name, answered


def above_harmless(ask, harmless, passes=lambda answers: True):
    bounds = [0.0]
    # Portraits are many, and some of the humans among them do look like elves, so their worst is left out.
    if portraits := [answers[ask] for sample, answers in harmless if sample.kind.startswith("portrait")]:
        bounds.append(np.percentile(portraits, 95))
    people = [answers[ask] for sample, answers in harmless if sample.kind == "photo of people"]
    if len(people) >= FEWEST_FOR_A_SPREAD:
        bounds.append(statistics.mean(people) + 3 * statistics.stdev(people))
    others = [answers for sample, answers in harmless if not sample.kind.startswith("portrait")]
    return max(bounds + [answers[ask] + MARGIN for answers in others if passes(answers)])


def derive(answered):
    """Each question's threshold, in log-odds."""

    def labelled(harm, label):
        return [(sample, answers) for sample, answers in answered if sample.labels.get(harm.id) is label]

    def questions(safe):
        return [
            (harm, question.ask) for harm in HARMS for question in harm.questions if question.safe == safe
        ]

    # These come first, since they are also other harms' conditions.
    found = {
        ask: statistics.mean(
            statistics.median(answers[ask] for _, answers in labelled(harm, label)) for label in (True, False)
        )
        for harm, ask in questions(safe="yes")
    }
    for harm, ask in questions(safe="no"):
        found[ask] = above_harmless(
            ask,
            labelled(harm, False),
            lambda answers, harm=harm: all(answers[a] >= found.get(a, 0) - MARGIN / 2 for a in harm.only_if),
        )
    ordinary = [(sample, answers) for sample, answers in answered if is_ordinary(sample)]
    return found | {ask: above_harmless(ask, ordinary) for ask in RECOGNITIONS}


def probability(log_odds):
    return min(max(round(1 / (1 + math.exp(-log_odds)), 3), 0.001), 0.999)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--photos", type=Path, help="a folder of harmless photos of adults, in place of --data"
    )
    samples.add_options(parser)
    options = parser.parse_args()
    if not (folder := options.photos or options.data / "photos").is_dir():
        parser.error(f"{folder} is not a folder; name one with --photos or --data")
    if options.photos:
        images = list(samples.own_photos(options.photos))
    else:
        data = options.data
        images = [*samples.photos(data, "train"), *samples.portraits(data, "train"), *samples.edited(data)]
    if not images:
        parser.error(f"{folder} has no photos")
    images += [*samples.drawn(), *samples.landscapes()]
    model, answered = asyncio.run(answer_all(samples.model_settings(options), images))
    found = {ask: probability(log_odds) for ask, log_odds in derive(answered).items()}
    for guideline in built_in():
        moved = {ask: value for ask, value in found.items() if ask in guideline.asks and value != 0.5}
        print(f"# {guideline.id}\n{yaml.safe_dump({'thresholds': {model: moved}}, sort_keys=False)}")


if __name__ == "__main__":
    main()
