"""Times the console's pages with 100 and with 100,000 images in one community's queue.

In this process, on SQLite. The two queues are asked in turn, so that both meet the
same noise. The reviewer has rated 20 images of each.

Run: python -m benchmarks.console
"""

import argparse
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from kithguard.core.settings import StoreSettings
from kithguard.registry.tokens import authenticate
from kithguard.review import queue
from tests.console.visitors import DEAF, Console, Visitor
from tests.registry.harness import ADMIN
from tests.support.moderators import ScriptedEngine
from tests.support.queues import fill

SMALL = 100
RATED = 20
STEP = 50
REPEATS = 30


class Queue:
    def __init__(self, stack: ExitStack, count: int) -> None:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        site = stack.enter_context(
            Console(StoreSettings(data_dir=folder, admin_token=ADMIN), ScriptedEngine())
        )
        (maintainer,) = site.with_maintainers(1)
        self.visitor: Visitor = site.visitor(maintainer)
        caller = authenticate(site.registry, maintainer.token)
        ids = fill(site.registry, "deaf", count)
        self.rating = {"form_key": self.visitor.form_key(), "decision": "allow", "basis": "image"}
        review = f"{DEAF}/review"
        for id_ in ids[:RATED]:
            self.visitor.post(f"{review}/{id_}", self.rating)
        halfway = None
        for _ in range(count // 2 // STEP):
            halfway = queue.page(site.registry, caller, "deaf", after=halfway, limit=STEP).next
        self.paths = {
            "The queue, oldest first": review,
            "The queue, by what teaches most": f"{review}?order=teaching",
            "The queue, halfway down": f"{review}?after={halfway}",
            "One's own ratings": f"{review}?list=mine",
            "The rating form": f"{review}/{ids[-1]}",
            "Rating, and the next image": f"{review}/{ids[-2]}",
            "The guideline": DEAF,
        }

    def time(self, name: str) -> tuple[float, float]:
        wall, cpu = time.perf_counter(), time.process_time()
        if name.startswith("Rating"):
            response = self.visitor.http.post(self.paths[name], data=self.rating)
        else:
            response = self.visitor.get(self.paths[name])
        response.raise_for_status()
        return time.perf_counter() - wall, time.process_time() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    large = parser.parse_args().items
    with ExitStack() as stack:
        queues = Queue(stack, SMALL), Queue(stack, large)
        print(
            f"| Page, median of {REPEATS} | {SMALL} queued | {large:,} queued | Ratio | Ratio of CPU time |"
        )
        print("|---|---|---|---|---|")
        for name in queues[0].paths:
            rounds = [[each.time(name) for each in queues] for _ in range(REPEATS)]
            (few, many), (few_cpu, many_cpu) = (
                [median(each[size][clock] for each in rounds) for size in (0, 1)] for clock in (0, 1)
            )
            times = f"{few * 1000:.1f} ms | {many * 1000:.1f} ms"
            print(f"| {name} | {times} | {many / few:.2f} | {many_cpu / few_cpu:.2f} |")


if __name__ == "__main__":
    main()
