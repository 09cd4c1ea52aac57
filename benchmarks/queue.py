"""Each query behind the review pages, with 100 queued items and with 100,000. Then what queueing costs.

The two queues are asked in turn, so that a busy machine slows both alike.

Run: python -m benchmarks.queue [--postgres]
"""

import argparse
import platform
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from PIL import Image

from kithguard.cli.welcome import sample_photo
from kithguard.cli.wiring import open_registry
from kithguard.core.access import Caller
from kithguard.core.intake.clean_copy import clean_copy
from kithguard.core.settings import ReviewSettings, StoreSettings
from kithguard.registry.service import Registry
from kithguard.review import moderations, queue, ratings
from kithguard.review.models import Rating
from tests.support.images import encoded
from tests.support.postgres import Postgres
from tests.support.queues import fill, result_of, submission

SIZES = (100, 100_000)
ROUNDS = 40
COMMUNITY = "dwarfism"
RATER, OTHER = (Caller(name, name, "reviewer", COMMUNITY) for name in ("first-reviewer", "second-reviewer"))
ROOMY = ReviewSettings(review_max_items=10 * max(SIZES))


def queries(registry: Registry, size: int, copy: bytes) -> dict[str, Callable[[], object]]:
    ids = fill(registry, COMMUNITY, size)
    for number in range(0, 20, 2):
        ratings.rate(registry, RATER, COMMUNITY, ids[number], Rating(decision="allow"))
        ratings.rate(registry, OTHER, COMMUNITY, ids[number + 1], Rating(decision="block"))
        ratings.skip(registry, RATER, COMMUNITY, ids[20 + number])
    page = partial(queue.page, registry, RATER, COMMUNITY)
    flagged = result_of(registry, COMMUNITY, {"omitted-person": 0.9})
    return {
        "First page, oldest": page,
        "Last page, oldest": partial(page, after=ids[-26]),
        "First page, teaching": partial(page, order="teaching"),
        "A later page, teaching": partial(page, order="teaching", after=f"0.3~{ids[-26]}"),
        **{
            f"Shelf: {name}": partial(page, name)
            for name in ("sighted", "rated", "disputed", "mine", "skipped")
        },
        "Next item": partial(queue.next_item, registry, RATER, COMMUNITY),
        "One item": partial(queue.show, registry, RATER, COMMUNITY, ids[size // 2]),
        "Its image": partial(queue.image, registry, RATER, COMMUNITY, ids[size // 2]),
        "Rate it": partial(
            ratings.rate, registry, OTHER, COMMUNITY, ids[size // 2], Rating(decision="allow")
        ),
        "Queue another": lambda: moderations.add(registry, ROOMY, submission(flagged, image=copy)),
    }


def milliseconds(*calls: Callable[[], object]) -> list[float]:
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, taken in zip(calls, times, strict=True):
            started = time.perf_counter()
            call()
            taken.append(1000 * (time.perf_counter() - started))
    return [median(taken) for taken in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    on_postgres = parser.parse_args().postgres
    png = encoded(Image.open(sample_photo()).resize((1024, 1024)))
    copy = clean_copy(png)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(Postgres()) if on_postgres else None
        stores = [StoreSettings(folder / str(size), server and server.new_database()) for size in SIZES]
        small, large = (
            queries(stack.enter_context(open_registry(store)), size, copy)
            for store, size in zip(stores, SIZES, strict=True)
        )
        print(f"{'PostgreSQL' if server else 'SQLite'} on {platform.machine()}; median of {ROUNDS}, in ms\n")
        print(f"| Query | {SIZES[0]:,} items | {SIZES[1]:,} items | Ratio |\n|---|---|---|---|")
        for name in small:
            few, many = milliseconds(small[name], large[name])
            print(f"| {name} | {few:.2f} | {many:.2f} | {many / few:.2f} |")
    (copying,) = milliseconds(partial(clean_copy, png))
    print(f"\nCopying a 1024×1024 PNG takes {copying:.0f} ms, and gives {len(copy) / 1024:.0f} KiB.")


if __name__ == "__main__":
    main()
