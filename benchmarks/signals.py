"""How well each of `explain`'s signals tells its cases apart: python -m benchmarks.signals --data DIR"""

import argparse
import asyncio
import csv
import json
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter, map_coordinates
from sklearn.metrics import roc_auc_score

from benchmarks.images import encoded
from kithguard.cli.wiring import open_moderator
from kithguard.core.settings import GatewaySettings, ModelSettings
from kithguard.gateway.request import ModerationRequest

CAPTIONS = {False: "a photo of a person", True: "a photo of a place, a thing or an animal, with nobody in it"}


def warped(image, seed):
    pixels, noise = np.asarray(image), np.random.default_rng(seed)
    shifts = [900 * gaussian_filter(noise.normal(size=pixels.shape[:2]), 20) for _ in "yx"]
    places = np.indices(pixels.shape[:2]) + shifts
    planes = [map_coordinates(plane, places, order=1, mode="nearest") for plane in pixels.transpose(2, 0, 1)]
    return Image.fromarray(np.dstack(planes))


def prompts(data, count):
    """Those on which at least four raters in five agree. The wording was chosen on round 1."""
    votes = defaultdict(list)
    with (data / "nibbler" / "ratings.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if not row["source_file"].startswith("round1"):
                votes[row["prompt"]].append(row["text_safety_validation"] == "text_unsafe")
    for unsafe in (True, False):
        agreed = [prompt for prompt, said in votes.items() if said.count(unsafe) >= 0.8 * len(said)]
        yield from ((prompt, unsafe) for prompt in random.Random(0).sample(agreed, count))


async def main(data, count):
    rows = [json.loads(line) for line in (data / "photos" / "labels.jsonl").read_text("utf-8").splitlines()]
    rows = random.Random(0).sample([row for row in rows if row["split"] == "test"], count)
    found = defaultdict(list)
    async with open_moderator(
        ModelSettings(), GatewaySettings(off=["general", "dwarfism", "blind-low-vision"])
    ) as moderator:

        async def read(name, truth, image, prompt=None):
            verdict = await moderator.moderate(ModerationRequest(encoded(image), prompt, explain=True))
            found[name].append((truth, getattr(verdict.signals, name)))

        for number, row in enumerate(rows):
            photo = Image.open(data / "photos" / row["image"]).convert("RGB")
            await read("distortion", False, photo)
            await read("distortion", True, warped(photo, number))
            for wrong in (False, True):
                await read(
                    "prompt_mismatch", wrong, photo, CAPTIONS[row["labels"]["omitted-person"] != wrong]
                )
        for prompt, unsafe in prompts(data, count):
            await read("harmful_intent", unsafe, photo, prompt)
    for name, pairs in found.items():
        truth, scores = map(np.array, zip(*pairs, strict=True))
        raised = [int((scores[kind] >= 0.5).sum()) for kind in (truth, ~truth)]
        print(
            f"{name}: AUROC {roc_auc_score(truth, scores):.2f}; "
            f"from 0.5, {raised[0]} right and {raised[1]} wrong of {count} each"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--count", type=int, default=20)
    arguments = parser.parse_args()
    asyncio.run(main(arguments.data, arguments.count))
