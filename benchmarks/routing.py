"""Routing quality and speed: python -m benchmarks.routing [PROMPTS.tsv]

The file has a header, then `communities<TAB>prompt` rows; communities are comma-separated, or blank for none.
"""

import argparse
import csv
import random
import statistics
import time
from functools import partial
from pathlib import Path

from kithguard.core import limits
from kithguard.core.guideline import Guideline
from kithguard.gateway.routing import Router
from kithguard.gateway.routing.ordinary import ordinary_prompts
from kithguard.gateway.routing.spelling import english_words
from kithguard.guidelines import built_in

DEFAULT_SET = Path(__file__).parents[2] / "shared" / "data" / "routing.tsv"


def report_quality(path, router):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    wanted = found = negatives = false_routes = extra = 0
    for row in rows:
        expected = set(row["communities"].replace(",", " ").split())
        routed = set(router.read(row["prompt"]).mentions)
        wanted += len(expected)
        found += len(expected & routed)
        negatives += not expected
        false_routes += bool(routed and not expected)
        extra += bool(expected and routed - expected)
        if routed != expected:
            print(f"  expected {sorted(expected)}, routed {sorted(routed)}: {row['prompt']!r}")
    print(f"recall        {found}/{wanted} = {found / max(wanted, 1):.3f}")
    print(f"false routes  {false_routes}/{negatives} = {false_routes / max(negatives, 1):.3f}")
    print(f"prompts routed to one community too many: {extra}")


def communities(count):
    """The built-in guidelines, and others with 20 phrases and 5 exceptions of random English words."""
    words, chance = sorted(english_words()), random.Random(0)

    def phrases(many):
        return [" ".join(chance.sample(words, chance.randint(1, 2))) for _ in range(many)]

    return [
        *built_in(),
        *(
            Guideline(
                id=f"c{n}",
                title="A community",
                applies={"prompt_mentions": phrases(20), "except": phrases(5)},
            )
            for n in range(count - len(built_in()))
        ),
    ]


def milliseconds(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times) * 1000


def read_and_excuse(router, prompt):
    reading = router.read(prompt)
    return [reading.excuse(harm) for guideline in built_in() for harm in guideline.harms]


def report_speed():
    short = "A blind chef and a waiter with dwarfism opening a restaurant, photo, soft light"
    long = (". ".join(ordinary_prompts()) * 20)[: limits.PROMPT_CHARACTERS - len(short) - 1] + " " + short
    print("\nmedian CPU ms  build  read short  + excuses  read 64,000  + excuses")
    for count in (3, 200):
        guidelines = communities(count)
        router = Router(guidelines)
        times = [milliseconds(partial(Router, guidelines), 7)]
        for prompt, repeats in ((short, 201), (long, 7)):
            times.append(milliseconds(partial(router.read, prompt), repeats))
            times.append(milliseconds(partial(read_and_excuse, router, prompt), repeats))
        print("{:3} guidelines {:6.0f} {:11.2f} {:10.2f} {:12.0f} {:10.0f}".format(count, *times))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", nargs="?", type=Path, default=DEFAULT_SET)
    prompts = parser.parse_args().prompts
    if not prompts.is_file():
        parser.error(f"{prompts} is not a file; try tests/gateway/routing_prompts.tsv")
    print(f"first build, with the lexicon: {milliseconds(lambda: Router(built_in()), 1):.0f} CPU ms")
    report_quality(prompts, Router(built_in()))
    report_speed()
