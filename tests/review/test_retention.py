from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from kithguard.core.errors import NotFound, Overloaded, Unavailable
from kithguard.core.settings import ReviewSettings
from kithguard.registry.blobs import features_key
from kithguard.registry.tables import state
from kithguard.review import moderations, queue
from tests.registry.harness import expect
from tests.review.harness import BLIND, CHILD, DWARFISM, FANTASY

PROMPT, COMMENT, DESCRIPTION = "a private prompt, " * 1000, "a private comment", "a private description"


def rated_and_described(office):
    id_ = office.queue({"dwarfism": {FANTASY: 0.9, CHILD: None}} | BLIND, prompt=PROMPT)
    office.first.rate(id_, "block", primary_harm=FANTASY, comment=COMMENT)
    queue.save_description(office.registry, office.caller(office.first), "dwarfism", id_, DESCRIPTION)
    return id_


def failing(*_):
    raise Unavailable("The disk is gone.")


def test_after_thirty_days_the_image_and_prompt_go_and_the_ratings_stay(office, database):
    pending, rated = office.queue(), rated_and_described(office)
    office.pass_days(29.9)
    assert (office.outcome(pending), len(office.files())) == ("pending", 2)
    office.pass_days(0.2)
    assert (office.outcome(pending), office.outcome(rated), office.files()) == ("expired", "block", [])
    for reader in (office.product, office.first):
        left = office.moderation(rated, reader)
        assert left.prompt is None
        assert '\\"' not in left.model_dump_json(), "a reason still quotes the prompt"
    assert not office.on_disk("a private prompt") and not office.on_disk(DESCRIPTION)
    assert office.blind.sees() == office.first.sees("mine") == []
    expect(404, office.first.send_rating(pending, "allow"))

    office.pass_days(31)
    with pytest.raises(NotFound):
        office.outcome(pending)
    assert [(each["comment"], each["prompt"]) for each in office.maintainer.ratings()] == [(COMMENT, None)]


def test_a_kept_image_lasts_as_long_as_its_example_and_only_for_its_keepers(office):
    id_ = rated_and_described(office)
    (example,) = expect(200, office.maintainer.do(id_, "keep"))["examples"]
    office.pass_days(400)
    assert [path.name for path in office.files()] == [example]
    assert office.moderation(id_).prompt == office.maintainer.ratings()[0]["prompt"] == PROMPT
    assert office.moderation(id_, office.blind).prompt is None
    expect(204, office.maintainer.call("DELETE", f"{office.maintainer.home}/examples/{example}"))
    assert (office.moderation(id_).prompt, office.files()) == (None, [])


@pytest.mark.parametrize("days", [0, 90])
def test_erasing_leaves_nothing_that_was_derived(office, database, days):
    id_ = rated_and_described(office)
    expect(200, office.maintainer.do(id_, "keep"))
    office.registry.blobs.put(features_key(office.maintainer.examples()[0]["sha256"]), b"features")
    office.pass_days(days)
    bystander = office.queue()
    assert office.on_disk(COMMENT) == (database == "sqlite")
    office.erase(id_)
    assert office.maintainer.ratings() == office.maintainer.examples() == []
    assert not any(map(office.on_disk, ["a private prompt", COMMENT, DESCRIPTION]))
    assert [path.read_bytes() for path in office.files()] == [office.first.open(bystander, "/image").content]
    assert "was erased" in office.maintainer.get(f"{office.maintainer.home}/audit").text
    with pytest.raises(NotFound):
        office.erase(id_)


def test_an_erasure_that_was_cut_short_is_finished_later(office, monkeypatch):
    id_ = rated_and_described(office)
    with monkeypatch.context() as patch:
        patch.setattr(office.registry.blobs, "delete", failing)
        with pytest.raises(Unavailable):
            office.erase(id_)
    assert office.files()
    office.pass_days(0)
    assert office.files() == [] and not office.on_disk(COMMENT)


def test_an_image_whose_item_never_arrived_is_erased(office, monkeypatch):
    put = office.registry.blobs.put
    monkeypatch.setattr(office.registry.blobs, "put", lambda *file: failing(put(*file)))
    with pytest.raises(Unavailable):
        office.queue()
    assert (office.first.sees(), len(office.files())) == ([], 1)
    office.pass_days(0.05)
    assert office.files() == []


def test_a_full_queue_refuses_new_items_and_drops_none(office, database):
    capped = ReviewSettings(review_max_items=5)

    def try_to_queue(made):
        try:
            moderations.add(office.registry, capped, made)
        except Overloaded:
            return None
        return made.verdict.id

    # Each twice, as a gateway's retry would send it.
    sent = [made for _ in range(8) for made in [office.prepare()] * 2]
    with ThreadPoolExecutor(6) as threads:
        acknowledged = set(threads.map(try_to_queue, sent)) - {None}
    assert len(acknowledged) == 5
    office.pass_days(0.05)
    assert (set(office.first.sees()), len(office.files())) == (acknowledged, 5)
    office.first.rate(min(acknowledged), "allow")
    assert try_to_queue(office.prepare({})) is None, "a sample took the room of a flagged image"
    assert try_to_queue(office.prepare())


def test_the_cap_on_bytes_counts_prompts_and_decided_items(office):
    options = {"settings": ReviewSettings(review_max_size=1), "prompt": "🙂" * 64_000}
    ids = [office.queue(**options) for _ in range(4)]
    office.first.rate(ids[0], "allow")
    with pytest.raises(Overloaded):
        office.queue(**options)
    office.erase(ids[0])
    assert office.outcome(office.queue(**options)) == "pending"


def test_queueing_and_rating_wake_no_gateway(office):
    def revision():
        with office.registry.database.reading() as sql:
            return sql.scalar(select(state.c.revision))

    before = revision()
    id_ = office.queue(DWARFISM | BLIND)
    office.first.rate(id_, "allow")
    office.blind.do(id_, "ask-sighted")
    office.pass_days(31)
    assert revision() == before
