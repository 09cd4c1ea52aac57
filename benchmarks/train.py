"""Training heads against moderating the same images once, and a refit, each as a command from the shell.

python -m benchmarks.train [SET] [--community dwarfism] [--rounds 1]
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kithguard.datasets.labelled_set import read_set
from kithguard.guidelines import built_in

KITHGUARD = Path(sys.executable).with_name("kithguard")
PORTRAITS = Path(__file__).parents[2] / "shared" / "data" / "portraits" / "train-small.jsonl"


def timed(folder: str, *words: str | Path) -> tuple[float, float, str]:
    """Seconds on the clock and on the processor, and what it printed."""
    env = {name: value for name, value in os.environ.items() if name != "KITHGUARD_SERVER"}
    used, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    done = subprocess.run(
        [KITHGUARD, *words, "--json", "--data-dir", folder], env=env, capture_output=True, text=True
    )
    if done.returncode > 1:
        sys.exit(done.stderr or done.stdout)
    processor = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    return time.perf_counter() - started, processor, done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", type=Path, default=PORTRAITS)
    parser.add_argument("--community", default="dwarfism", help="A built-in one.")
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    guideline = next(each for each in built_in() if each.id == options.community)
    root = options.set if options.set.is_dir() else options.set.parent
    images = [root / case.name for case in read_set(options.set, guideline) if case.split != "test"]
    train = ("train", options.set, "--community", options.community)
    commands = {
        "moderate": ("check", *images, "--community", options.community),
        "train": train,
        "refit": train,
    }

    runs: dict[str, list[tuple[float, float, str]]] = {name: [] for name in commands}
    for _ in range(options.rounds):
        with tempfile.TemporaryDirectory() as folder:
            # The database is made first, so that neither side pays for it.
            timed(folder, "guideline", "list")
            for name, words in commands.items():
                runs[name].append(timed(folder, *words))
    clock, processor = (
        {name: statistics.median(r[at] for r in runs[name]) for name in runs} for at in (0, 1)
    )

    kept = [report["id"] for report in json.loads(runs["train"][0][2])["reports"] if report["kept"]]
    print(f"{len(images)} images, {os.cpu_count()} cores. Heads kept: {', '.join(kept) or 'none'}.")
    print(f"{'Seconds, start-up included':28}{'clock':>8}{'processor':>11}")
    for name in commands:
        print(f"{name:28}{clock[name]:8.1f}{processor[name]:11.1f}")
    ratios = [each["train"] / each["moderate"] for each in (clock, processor)]
    print(f"{'train / moderate':28}{ratios[0]:8.2f}{ratios[1]:11.2f}")


if __name__ == "__main__":
    main()
