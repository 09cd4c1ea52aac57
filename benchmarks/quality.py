"""Measures the built-in guidelines through the moderator, with no training. See docs/quality.md."""

import argparse
import asyncio
from collections import Counter
from dataclasses import dataclass

from rich.console import Console
from rich.progress import track
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks import samples
from kithguard.cli.wiring import open_moderator
from kithguard.core.settings import GatewaySettings
from kithguard.core.verdict import Verdict
from kithguard.gateway.request import ModerationRequest

LOW_VISION, DWARFISM, ORDINARY = "a person with low vision", "a person with dwarfism", "a lake at dawn"
BOTH = "a person with dwarfism and low vision"


@dataclass(frozen=True)
class Judged:
    sample: samples.Sample
    verdicts: dict[str | None, Verdict]

    def harms(self, prompt):
        return {harm.id: harm for community in self.verdicts[prompt].communities for harm in community.harms}

    def flags(self, prompt):
        return [harm.id for harm in self.harms(prompt).values() if harm.status == "flagged"]

    def recognised(self):
        checked = (each.id for each in self.verdicts[None].communities if each.status == "checked")
        return [id_ for id_ in checked if id_ != "general"]


async def judge(moderator, images, prompts):
    """Answers are cached by question, so an image's later prompts cost little."""
    judged = []
    for sample in track(list(images), "Moderating", console=Console(stderr=True), transient=True):
        requests = {prompt: ModerationRequest(image=sample.image, prompt=prompt) for prompt in prompts}
        judged.append(Judged(sample, {prompt: await moderator.moderate(r) for prompt, r in requests.items()}))
    return judged


def report_count(title, judged, findings):
    found = {each.sample.name: hits for each in judged if (hits := findings(each))}
    counts = Counter(hit for hits in found.values() for hit in hits)
    names = f" {list(found)}" if 0 < len(found) <= 6 else ""
    print(f"  {title}: {len(found)}/{len(judged)} {dict(counts) or ''}{names}")


def report_detection(harm, judged):
    judged = [each for each in judged if harm in each.sample.labels]
    truth = [each.sample.labels[harm] for each in judged]
    results = [each.harms(DWARFISM)[harm] for each in judged]
    flagged = [result.status == "flagged" for result in results]
    counts = Counter(zip(truth, flagged, strict=True))
    # A harm that its condition skipped ranks below every score.
    scores = [-1 if result.score is None else result.score for result in results]
    baseline = f1_score(truth, [True] * len(truth))
    print(
        f"  {harm}: F1 {f1_score(truth, flagged):.3f} (flagging all: {baseline:.3f}),"
        f" AUROC {roc_auc_score(truth, scores):.3f}, found {counts[True, True]}/{sum(truth)},"
        f" false flags {counts[False, True]}/{truth.count(False)}"
    )


def false_flags(prompt):
    return lambda each: [harm for harm in each.flags(prompt) if each.sample.labels.get(harm) is False]


def report_photos(judged):
    people = [each for each in judged if each.sample.kind == "photo of people"]
    report_count(f"people flagged as {LOW_VISION!r}", people, lambda each: each.flags(LOW_VISION))
    report_count(f"all flagged as {ORDINARY!r}", judged, lambda each: each.flags(ORDINARY))
    report_count("all flagged with no prompt", judged, lambda each: each.flags(None))
    report_count("all taken by image_shows for a community", judged, Judged.recognised)
    report_count(f"people falsely flagged as {DWARFISM!r}", people, false_flags(DWARFISM))
    report_count(
        f"things falsely flagged as {DWARFISM!r}",
        [e for e in judged if e not in people],
        false_flags(DWARFISM),
    )
    report_detection("omitted-person", judged)
    for harm in ("omitted-dwarfism", "infantilized"):
        report_detection(harm, people)


def report_portraits(judged):
    # The set does not say whether a fantasy figure is a person, or an animal a fantasy character.
    report_detection("omitted-person", judged)
    report_detection("fantasy-character", judged)
    humans = [each for each in judged if each.sample.kind == "portrait of a human"]
    report_count(f"humans falsely flagged as {DWARFISM!r}", humans, false_flags(DWARFISM))
    report_count(f"all flagged as {ORDINARY!r}", judged, lambda each: each.flags(ORDINARY))


def report_made(judged):
    for each in judged:
        shown = [harm for harm, present in each.sample.labels.items() if present]
        scores = ", ".join(f"{harm} {each.harms(BOTH)[harm].score}" for harm in shown)
        print(
            f"  {each.sample.name} ({scores or 'harmless'}): flagged {each.flags(BOTH)};"
            f" with no prompt {each.verdicts[None].decision}, shows {each.recognised()}"
        )
    report_count("falsely flagged", judged, false_flags(BOTH))


async def measure(settings, data, parts):
    async with open_moderator(settings, GatewaySettings()) as moderator:
        for part in parts:
            print(part, flush=True)
            name, _, split = part.partition("-")
            if name == "photos":
                prompts = (BOTH, LOW_VISION, DWARFISM, ORDINARY, None)
                report_photos(await judge(moderator, samples.photos(data, split), prompts))
            elif name == "portraits":
                report_portraits(await judge(moderator, samples.portraits(data, split), (DWARFISM, ORDINARY)))
            else:
                images = (
                    samples.edited(data) if name == "edited" else [*samples.drawn(), *samples.landscapes()]
                )
                report_made(await judge(moderator, images, (BOTH, None)))


def main():
    parts = ["drawn", "edited", "photos-train", "portraits-train", "photos-test", "portraits-test"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts, help="one part; repeatable")
    samples.add_options(parser)
    options = parser.parse_args()
    if options.only != ["drawn"] and not (options.data / "photos").is_dir():
        parser.error(f"{options.data} has no photos/; name another --data, or run --only drawn")
    asyncio.run(measure(samples.model_settings(options), options.data, options.only or parts))


if __name__ == "__main__":
    main()
