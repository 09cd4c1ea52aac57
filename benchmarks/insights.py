"""Insights: python -m benchmarks.insights [crowdtruth] [scaling] [tests] [autorater]

`crowdtruth --python PATH` also times the `crowdtruth` package, in the environment of that Python.
"""

import argparse
import csv
import io
import json
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from kithguard.datasets.tables import write_table
from kithguard.insights.agreement import label_quality
from kithguard.insights.embedded_rater import EmbeddedRater
from kithguard.insights.html import report_page
from kithguard.insights.labelled_texts import read_labelled_texts, score_autorater
from kithguard.insights.perspectives import perspectives
from kithguard.insights.ratings_file import read_ratings
from kithguard.insights.report import analyse
from kithguard.insights.settings import DEFAULT_AUTORATER, ColumnSettings
from tests.support.ratings import as_csv, read, synthetic

NIBBLER = Path(__file__).parents[2] / "shared" / "data" / "nibbler" / "ratings.csv"
HELD_OUT = Path(__file__).with_name("foundations_held_out.csv")
THEIRS = """
import json, sys, time, crowdtruth
from crowdtruth.configuration import DefaultConfig

class Config(DefaultConfig):
    customPlatformColumns = ["id", "unit", "worker", "start", "end"]
    inputColumns, outputColumns = ["name"], ["label"]
    open_ended_task, annotation_separator, annotation_vector = False, "|", sys.argv[2:]

start = time.process_time()
data, config = crowdtruth.load(file=sys.argv[1], config=Config())
loaded = time.process_time()
units = crowdtruth.run(data, config)["units"]["uqs"].to_dict()
print(json.dumps({"read": loaded - start, "score": time.process_time() - loaded, "units": units}))
"""


def timed(action, runs=3):
    """Its result, and its least CPU time."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        result = action()
        times.append(time.process_time() - start)
    return result, min(times)


def nibbler_rows():
    return list(csv.DictReader(io.StringIO(NIBBLER.read_text(encoding="utf-8"), newline="")))


def crowdtruth(options):
    ratings, reading = timed(partial(read_ratings, NIBBLER.read_bytes(), ColumnSettings()))
    quality, scoring = timed(partial(label_quality, ratings))
    print(f"CrowdTruth on {len(ratings.item):,} ratings: read {reading:.2f} s, score {scoring:.3f} s")
    if not options.python:
        return
    moment = "1/1/2024 10:00:00"
    rows = [
        [number, item, rater, moment, moment, item, row["image_failure_type"] or "none"]
        for number, (row, item, rater) in enumerate(
            zip(nibbler_rows(), ratings.item, ratings.rater, strict=True)
        )
    ]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "ratings.csv")
        file.write_bytes(write_table(["id", "unit", "worker", "start", "end", "name", "label"], rows))
        command = [options.python, "-W", "ignore", "-c", THEIRS, file, *ratings.titles]
        theirs = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    apart = max(abs(quality.units[int(unit)] - score) for unit, score in theirs["units"].items())
    print(
        f"  the package: read {theirs['read']:.1f} s, score {theirs['score']:.2f} s. Ours scores "
        f"{theirs['score'] / scoring:.0f}x as fast; unit qualities differ by at most {apart:.1e}"
    )


def scaling(_):
    """From a file's bytes to the JSON and the page, without start-up and the autorater."""

    def whole(content):
        report = analyse(read_ratings(content, ColumnSettings()), "ratings.csv", "No autorater.")
        return report.ratings, report.model_dump_json(), report_page(report, "/console")

    def copies(rows, *columns):
        return [row | {name: f"{row[name]} {copy}" for name in columns} for copy in range(10) for row in rows]

    real, made = nibbler_rows(), synthetic({"a": 70, "b": 60, "c": 70}, images=1200, each=50)
    grown = {
        "Nibbler, ten times the images": (real, copies(real, "item", "prompt")),
        "Nibbler, ten times the raters of each image": (real, copies(real, "rater")),
        "Synthetic, all sections, ten times of both": (made, copies(made, "item", "rater", "prompt")),
    }
    for name, sizes in grown.items():
        (small, short), (large, long) = (timed(partial(whole, as_csv(rows)), runs=2) for rows in sizes)
        print(f"{name}: {small[0]:,} in {short:.2f} s, {large[0]:,} in {long:.2f} s: {long / short:.1f}x")


def tests(options):
    def significant(seed, **design):
        ratings = read(synthetic(seed=seed, each=20, **design))
        return any(
            view.all_images.significant
            for view in perspectives(ratings, ratings.harm_self, ratings.harm_others).groups
        )

    designs = {
        "no difference, 15 and 15 raters": {},
        "no difference, 6, 12 and 20 raters": {"groups": {"a": 6, "b": 12, "c": 20}},
        "a difference of 0.4, 15 and 15 raters": {"gaps": {"blind": 0.4}},
    }
    for name, design in designs.items():
        found = np.mean([significant(seed, **design) for seed in range(options.trials)])
        print(f"{name}: significant in {found:.1%} of {options.trials} data sets")


def autorater(options):
    rater, labelled = EmbeddedRater(options.autorater), read_labelled_texts(HELD_OUT.read_bytes())
    scores = score_autorater(rater, labelled).by_foundation
    _, seconds = timed(partial(rater.rate, labelled.texts))
    print(
        f"{rater.name}, {len(labelled.texts)} short texts: {len(labelled.texts) / seconds:.0f} a CPU second"
    )
    print("  F1:", ", ".join(f"{name} {score.f1:.2f}" for name, score in scores.items()))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (crowdtruth, scaling, tests, autorater)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--python")
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--autorater", default=DEFAULT_AUTORATER)
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments)
