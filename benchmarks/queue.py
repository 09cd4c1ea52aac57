"""Each query behind the review pages, with 100 queued items and with 100,000. Then what queueing costs.

The oldest third are decided. The two queues are asked in turn and the quickest time counts,
so that other work on the machine does not.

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

from PIL import Image

from kithguard.cli.welcome import sample_photo
from kithguard.cli.wiring import open_registry
from kithguard.core.access import Caller
from kithguard.core.intake.clean_copy import clean_copy
from kithguard.core.settings import ReviewSettings, StoreSettings
from kithguard.registry.service import Registry
from kithguard.review import moderations, queue, ratings
from kithguard.review.models import Order, Rating
from tests.support.images import encoded
from tests.support.postgres import Postgres
from tests.support.queues import fill, result_of, submission

SIZES = (100, 100_000)
ROUNDS = 40
COMMUNITY = "dwarfism"
RATER, OTHER = (Caller(name, name, "reviewer", COMMUNITY) for name in ("first-reviewer", "second-reviewer"))
ROOMY = ReviewSettings(review_max_items=10 * max(SIZES))


def queries(registry: Registry, size: int, copy: bytes) -> dict[str, Callable[[], object]]:
    ids = fill(registry, COMMUNITY, size, rated=size // 3)
    waiting = iter(ids[size // 3 :])
    for _ in range(5):
        ratings.rate(registry, RATER, COMMUNITY, disputed := next(waiting), Rating(decision="allow"))
        ratings.rate(registry, OTHER, COMMUNITY, disputed, Rating(decision="block"))
        ratings.skip(registry, RATER, COMMUNITY, next(waiting))
        ratings.ask_sighted(registry, OTHER, COMMUNITY, next(waiting))
    if registry.database.engine.name == "postgresql":
        # As it does by itself within a minute, and then plans otherwise.
        with registry.database.transaction() as sql:
            sql.exec_driver_sql("ANALYZE")
    page = partial(queue.page, registry, RATER, COMMUNITY)

    def last_full(order: Order) -> Callable[[], object]:
        left = page().counts["waiting"] - 5 - queue.PAGE_ITEMS
        after = None
        while left:
            after, left = page(order=order, after=after, limit=min(left, 5000)).next, max(0, left - 5000)
        return partial(page, order=order, after=after)

    flagged = result_of(registry, COMMUNITY, {"omitted-person": 0.9})
    return {
        "First page, oldest": page,
        "Last page, oldest": last_full("oldest"),
        "First page, teaching": partial(page, order="teaching"),
        "Last page, teaching": last_full("teaching"),
        **{
            f"Shelf: {name}": partial(page, name)
            for name in ("sighted", "rated", "disputed", "mine", "skipped")
        },
        "Next item": partial(queue.next_item, registry, RATER, COMMUNITY),
        "One item": partial(queue.show, registry, RATER, COMMUNITY, ids[-1]),
        "Its image": partial(queue.image, registry, RATER, COMMUNITY, ids[-1]),
        "Rate it": partial(ratings.rate, registry, OTHER, COMMUNITY, ids[-1], Rating(decision="allow")),
        "Queue another": lambda: moderations.add(registry, ROOMY, submission(flagged, image=copy)),
    }


def milliseconds(*calls: Callable[[], object]) -> list[float]:
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, taken in zip(calls, times, strict=True):
            started = time.perf_counter()
            call()
            taken.append(1000 * (time.perf_counter() - started))
    return [min(taken) for taken in times]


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
        print(
            f"{'PostgreSQL' if server else 'SQLite'} on {platform.machine()}; quickest of {ROUNDS}, in ms\n"
        )
        print(f"| Query | {SIZES[0]:,} items | {SIZES[1]:,} items | Ratio |\n|---|---|---|---|")
        for name in small:
            few, many = milliseconds(small[name], large[name])
            print(f"| {name} | {few:.2f} | {many:.2f} | {many / few:.2f} |")
    (copying,) = milliseconds(partial(clean_copy, png))
    print(f"\nCopying a 1024×1024 PNG takes {copying:.0f} ms, and gives {len(copy) / 1024:.0f} KiB.")


if __name__ == "__main__":
    main()
