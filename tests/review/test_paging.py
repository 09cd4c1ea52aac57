from contextlib import contextmanager
from itertools import product
from typing import get_args

from sqlalchemy import event

from kithguard.review import queue
from kithguard.review.models import Listing, Order
from tests.registry.harness import expect
from tests.review.harness import FANTASY
from tests.support.queues import fill


def walk(member, **query):
    page = member.page(limit=7, **query)
    while True:
        yield from (item["id"] for item in page["items"])
        if not page["next"]:
            return
        page = member.page(limit=7, after=page["next"], **query)


def test_pages_hold_each_item_once_even_while_items_are_rated(office, database):
    ids = fill(office.registry, "dwarfism", 30)
    assert list(walk(office.first)) == ids
    assert sorted(walk(office.first, order="teaching")) == ids
    rated = [id_ for id_ in walk(office.first, order="teaching") if office.first.rate(id_, "allow")]
    assert sorted(rated) == ids
    assert list(walk(office.first, shelf="mine", order="teaching")) == ids[::-1]
    assert office.first.page()["counts"] == {"waiting": 0, "sighted": 0, "rated": 30, "disputed": 0}


def test_what_the_detector_is_least_sure_of_teaches_most(office):
    sure, unsure, between = (office.queue({"dwarfism": {FANTASY: score}}) for score in (0.99, 0.51, 0.7))
    assert office.first.sees(order="teaching") == [unsure, between, sure]


def test_a_page_shows_the_start_of_a_long_prompt_and_refuses_a_bad_cursor(office):
    id_ = office.queue(prompt="é" * 64_000)
    assert office.first.page()["items"][0]["prompt"] == "é" * 300
    assert len(expect(200, office.first.open(id_))["prompt"]) == 64_000
    for after in (id_, f"teaching~0.5~{id_}", f"oldest~nan~{id_}", "oldest~1~\0"):
        expect(400, office.first.get(f"{office.first.home}/queue", params={"after": after}), "after")


@contextmanager
def counting_work(engine):
    """Yields a list of amounts: SQLite's steps, or the rows that each query has PostgreSQL look at."""
    amounts = []

    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: amounts.append(1), 10)

    def count_rows(_connection, cursor, statement, parameters, *_):
        if "review_" in statement:
            plans = [
                cursor.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}", parameters).fetchone()[0][0][
                    "Plan"
                ]
            ]
            for plan in plans:
                plans += plan.get("Plans", [])
                amounts.append(
                    (plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)) * plan["Actual Loops"]
                )

    listener = ("checkout", count_steps) if engine.name == "sqlite" else ("before_cursor_execute", count_rows)
    with engine.begin() as sql:
        if engine.name == "postgresql":
            sql.exec_driver_sql("ANALYZE")
    event.listen(engine, *listener)
    yield amounts
    event.remove(engine, *listener)
    engine.dispose()


def test_the_work_of_a_page_does_not_grow_with_the_queue(office, database):
    caller = office.caller(office.first)

    def work(size):
        ids = fill(office.registry, "dwarfism", size, rated=size // 2)
        office.first.rate(ids[-2], "allow")
        office.first.do(ids[-3], "skip")
        with counting_work(office.registry.database.engine) as amounts:
            for listing, order in product(get_args(Listing), get_args(Order)):
                first = queue.page(office.registry, caller, "dwarfism", listing, order, limit=10)
                queue.page(office.registry, caller, "dwarfism", listing, order, first.next, limit=10)
            queue.show(office.registry, caller, "dwarfism", ids[-1])
        return sum(amounts)

    small = work(100)
    assert 0 < work(4000) < 1.3 * small
