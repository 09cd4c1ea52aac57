"""Training jobs and their worker, on SQLite and PostgreSQL."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing

import pytest
from sqlalchemy import select

from kithguard.cli.train_methods import heads_on
from kithguard.core import limits
from kithguard.core.errors import Forbidden, InvalidRequest, Unavailable
from kithguard.core.tasks import in_background
from kithguard.detector.batching import BatchingDetector
from kithguard.registry import examples, job_leases
from kithguard.registry.blobs import features_key
from kithguard.registry.store import OPERATOR
from kithguard.registry.tables import state
from kithguard.registry.tokens import authenticate
from kithguard.trainer import worker_pulse
from kithguard.trainer.worker import Worker
from tests.registry.harness import HOME, expect, guideline
from tests.support.labelled_sets import case, zipped
from tests.support.moderators import ScriptedEngine, eventually
from tests.support.needs import ROOT

JOBS = f"{HOME}/jobs"
TWELVE = [case(number) for number in range(12)]
LAPSE = job_leases.LEASE_SECONDS + 1
any_database = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


class Trainer:
    """Real heads on a scripted model. `meanwhile` runs once they are fitted, before the commit."""

    def __init__(self, site, engine, detector):
        async def detector_for(_):
            return detector

        self.engine, self.lessons, self.meanwhile = engine, [], lambda: None
        self._heads = heads_on(site.registry, detector_for)
        self.worker = Worker(site.registry, {"head": self._train}, site.settings.data_dir / "training")

    async def _train(self, lesson, progress):
        self.lessons.append(lesson)
        self.outcome = await self._heads(lesson, progress)
        self.meanwhile()
        return self.outcome


@pytest.fixture
async def trainer(site, monkeypatch):
    monkeypatch.setattr(worker_pulse, "_BEAT_SECONDS", 0.02)
    engine = ScriptedEngine()
    async with aclosing(BatchingDetector(engine, 4)) as detector:
        yield Trainer(site, engine, detector)


@pytest.fixture
def owner(site):
    return site.with_maintainers(1)[0]


def upload(person, cases=TWELVE, **options):
    return person.post(f"{JOBS}/upload", content=zipped(*cases), params=options)


def start(person, *cases, **options):
    return expect(202, upload(person, *cases, **options))["id"]


def look(person, job):
    return expect(200, person.get(f"{JOBS}/{job}"))


def versions(person):
    return [each["version"] for each in expect(200, person.get(f"{HOME}/versions"))]


def leftovers(site):
    return [*site.settings.data_dir.glob("blobs/jobs/*"), *site.settings.data_dir.glob("training/*")]


def store_examples(person, cases):
    return [expect(201, person.add_example(each.read(), each.labels))["id"] for each in cases]


async def test_a_job_on_the_examples_makes_a_draft_by_whoever_asked(owner, trainer):
    store_examples(owner, TWELVE)
    reply = owner.post(JOBS, json={"reason": "More examples"})
    assert expect(202, reply)["state"] == "queued"
    assert await trainer.worker.take_one()
    assert not await trainer.worker.take_one()

    job = expect(200, owner.get(reply.headers["location"]))
    assert (job["state"], job["version"], job["images"]) == ("done", 2, 12)
    assert [(each["kept"], each["trained"]["f1"]) for each in job["reports"]] == [(True, 1)]
    assert expect(200, owner.get(JOBS)) == [job]
    assert owner.published()["version"] == 1
    draft = expect(200, owner.publish(2))
    assert (draft["author"], draft["reason"]) == ("first-maintainer", "More examples")
    assert set(expect(200, owner.get(f"{HOME}/versions/2/detectors"))["harms"]) == {"misplaced-aid"}


async def test_a_set_is_kept_apart_from_the_examples_and_erased_afterwards(site, owner, trainer):
    stored = store_examples(owner, [case(50), case(0, labels={"misplaced-aid": True})])
    job = expect(202, owner.post(f"{JOBS}/upload", content=zipped(*TWELVE, folder="our set/")))["id"]
    assert leftovers(site)
    await trainer.worker.take_one()
    await trainer.worker.take_one()
    assert [(each.sha256, each.labels) for each in trainer.lessons[0].cases] == [
        (each.sha256, each.labels) for each in TWELVE
    ]
    assert look(owner, job)["version"] == 2
    assert [each["id"] for each in expect(200, owner.get(f"{HOME}/examples"))] == stored
    assert not leftovers(site)


@any_database
async def test_the_test_split_and_the_rest_of_its_groups_are_never_seen(owner, trainer):
    told_apart = case(22, group="held", split="train")
    start(owner, [*TWELVE, case(20, group="held", split="test"), case(21, group="held"), told_apart])
    await trainer.worker.take_one()
    assert {each.sha256 for each in trainer.lessons[0].cases} == {e.sha256 for e in (*TWELVE, told_apart)}


@any_database
def test_a_job_that_cannot_work_is_refused_at_once(site, owner, monkeypatch):
    expect(400, owner.post(JOBS), "has no examples")
    expect(400, owner.post(JOBS, json={"trials": 2}), "only for the method lora")
    expect(400, upload(owner, method="lora", epochs=0), "epochs")
    expect(400, upload(owner, [case(0, split="test")]), "test split")
    expect(400, upload(owner, [case(0, "unheard-of")]), "line 1: There is no harm")
    expect(400, owner.post(f"{JOBS}/upload", content=b"PK"), "not a whole zip")
    expect(404, upload(owner, version=9))
    expect(404, site.admin.get(f"/v1/communities/dwarfism/jobs/{start(owner)}"))
    for _ in range(3):
        start(owner, TWELVE[:1])
    expect(409, upload(owner), "4 jobs waiting")
    monkeypatch.setattr(limits, "TRAINING_IMAGES", 11)
    expect(413, upload(owner), "the limit is 11")
    assert len(leftovers(site)) == 4


@any_database
async def test_a_new_community_trains_its_draft(admin, trainer):
    admin.draft()
    expect(400, upload(admin), "its latest draft is 1")
    start(admin, version=1)
    await trainer.worker.take_one()
    assert expect(200, admin.publish(2))["detectors"]


@any_database
async def test_with_nothing_to_keep_there_is_no_draft_and_the_job_says_why(owner, trainer):
    trainer.engine.answer = lambda frame, question: 30.0 if frame.rgb[0] > 100 else -30.0
    needless, one_sided = start(owner), start(owner, TWELVE[::2])
    await trainer.worker.take_one()
    await trainer.worker.take_one()
    job = look(owner, needless)
    assert (job["state"], job["version"], job["reports"][0]["kept"]) == ("done", None, False)
    assert "No detector was kept" in job["summary"]
    assert look(owner, one_sided)["state"] == "failed"
    assert "5 more labelled true" in look(owner, one_sided)["summary"]
    assert versions(owner) == [1]


@any_database
async def test_work_moves_onto_a_version_that_was_published_meanwhile(owner, trainer):
    job = start(owner)
    trainer.meanwhile = lambda: owner.release(title="Newer")
    await trainer.worker.take_one()
    assert "Version 2 has replaced version 1" in look(owner, job)["summary"]
    published = expect(200, owner.publish(3))
    assert (published["guideline"]["title"], len(published["detectors"])) == ("Newer", 1)


@any_database
async def test_a_detector_for_questions_that_changed_meanwhile_is_not_drafted(owner, trainer):
    harms = [guideline()["harms"][0] | {"questions": [{"ask": "Is it new?", "safe": "no"}]}]
    job = start(owner)
    trainer.meanwhile = lambda: owner.release(harms=harms)
    await trainer.worker.take_one()
    assert "questions of A misplaced hearing aid: train again" in look(owner, job)["summary"]
    assert versions(owner) == [1, 2]


@pytest.mark.parametrize("when", ["queued", "running"])
@any_database
async def test_a_revoked_token_drafts_nothing(owner, trainer, when):
    spare = owner.invite("first-maintainer")
    job = start(spare)
    trainer.meanwhile = lambda: expect(200, owner.revoke(spare))
    if when == "queued":
        trainer.meanwhile()
    await trainer.worker.take_one()
    assert "revoked" in look(owner, job)["summary"]
    assert (look(owner, job)["state"], versions(owner)) == ("failed", [1])
    assert len(trainer.lessons) == (when == "running")


@any_database
async def test_an_admins_job_drafts_nothing_once_there_is_a_maintainer(admin, trainer):
    admin.release()
    job = start(admin)
    trainer.meanwhile = lambda: admin.invite("first-maintainer")
    await trainer.worker.take_one()
    assert (look(admin, job)["state"], look(admin, job)["reports"], versions(admin)) == ("failed", [], [1])


async def test_cancelling_stops_the_work_and_erases_the_set(site, owner, trainer):
    trainer.engine.running.clear()
    job = start(owner)
    working = asyncio.create_task(trainer.worker.take_one())
    await eventually(lambda: look(owner, job)["total"] == 12)
    assert expect(200, site.admin.post(f"{JOBS}/{job}/cancel"))["state"] == "cancelled"
    assert await asyncio.wait_for(working, 20)
    assert (look(owner, job)["state"], versions(owner), leftovers(site)) == ("cancelled", [1], [])


async def test_a_cancel_just_before_the_commit_wins_and_one_after_it_is_a_conflict(owner, trainer):
    early, late = start(owner), start(owner)
    trainer.meanwhile = lambda: expect(200, owner.post(f"{JOBS}/{early}/cancel"))
    await trainer.worker.take_one()
    assert versions(owner) == [1]
    await trainer.worker.take_one()
    expect(409, owner.post(f"{JOBS}/{late}/cancel"), "Version 2 is a draft")


async def test_a_job_survives_kill_9(site, owner, trainer):
    job = start(owner)
    place = [site.settings.data_dir, site.settings.database_url or ""]
    with subprocess.Popen([sys.executable, "-m", "tests.registry.stuck_trainer", *place], cwd=ROOT) as stuck:
        try:
            await eventually(lambda: look(owner, job)["stage"] == "Stuck", 120)
            assert not await trainer.worker.take_one()
        finally:
            stuck.kill()
    site.later += LAPSE
    assert "stopped answering" in look(owner, job)["stage"]
    assert await trainer.worker.take_one()
    assert trainer.lessons[0].workdir.is_dir()
    assert not await trainer.worker.take_one()
    assert (look(owner, job)["state"], versions(owner), leftovers(site)) == ("done", [1, 2], [])


def test_a_job_that_kills_every_trainer_fails(site, owner):
    job = start(owner)
    for _ in range(job_leases.ATTEMPTS):
        assert job_leases.claim(site.registry, ["head"])
        site.later += LAPSE
    assert job_leases.claim(site.registry, ["head"]) is None
    assert "no attempt is left" in look(owner, job)["summary"]


async def test_a_stale_trainer_can_change_nothing(site, owner, trainer):
    job = start(owner)
    stale = job_leases.claim(site.registry, ["head"])
    site.later += LAPSE

    def wake():
        assert not job_leases.renew(site.registry, stale, "Late", 0, 0)
        assert not job_leases.fail(site.registry, stale, "Late")
        assert not job_leases.hand_back(site.registry, stale, 3)
        assert not job_leases.finish(site.registry, stale, trainer.outcome.detectors, [])

    trainer.meanwhile = wake
    await trainer.worker.take_one()
    wake()
    assert (look(owner, job)["state"], versions(owner)) == ("done", [1, 2])


def test_each_job_goes_to_one_trainer_that_takes_its_method(site, owner):
    heads = [start(owner, TWELVE[:1]) for _ in range(3)]
    start(owner, TWELVE[:1], method="lora")
    with ThreadPoolExecutor(8) as pool:
        claims = list(pool.map(lambda _: job_leases.claim(site.registry, ["head"]), range(8)))
    assert sorted(claim.job.id for claim in claims if claim) == sorted(heads)


def test_heartbeats_wake_no_watch(site, owner):
    def revision():
        with site.registry.database.reading() as sql:
            return sql.scalar(select(state.c.revision))

    job = start(owner)
    before = revision()
    assert job_leases.renew(site.registry, job_leases.claim(site.registry, ["head"]), "Looking", 3, 12)
    assert (look(owner, job)["done"], revision()) == (3, before)


async def test_a_restart_hands_the_job_on_at_no_cost(site, owner, trainer):
    trainer.engine.running.clear()
    job = start(owner)
    async with in_background(trainer.worker.run()):
        await eventually(lambda: trainer.engine.batches)
    assert look(owner, job)["state"] == "queued"
    assert job_leases.claim(site.registry, ["head"]).attempts_left == job_leases.ATTEMPTS - 1


@any_database
async def test_an_outage_of_the_model_is_retried_a_few_times(site, owner, trainer):
    trainer.engine.down = True
    job = start(owner)
    for _ in range(job_leases.ATTEMPTS):
        assert not look(owner, job)["finished"]
        assert await trainer.worker.take_one()
        assert not await trainer.worker.take_one()
        site.later += job_leases.RETRY_SECONDS
    assert (look(owner, job)["state"], look(owner, job)["summary"]) == ("failed", "The engine is down.")


@any_database
async def test_a_commit_that_went_through_unheard_makes_one_draft(owner, trainer, monkeypatch):
    finish = job_leases.finish

    def unheard(*arguments):
        if finish(*arguments):
            raise Unavailable("The connection broke.")
        return False

    monkeypatch.setattr(job_leases, "finish", unheard)
    job = start(owner)
    await trainer.worker.take_one()
    assert (look(owner, job)["state"], versions(owner)) == ("done", [1, 2])


@any_database
async def test_a_bug_fails_the_job_without_quoting_anything(owner, trainer):
    trainer.meanwhile = lambda: {}["a private prompt"]
    job = start(owner)
    assert await trainer.worker.take_one()
    assert look(owner, job)["state"] == "failed"
    assert "private" not in str(look(owner, job))


@any_database
async def test_removing_an_example_erases_its_features_even_during_training(site, owner, trainer):
    def remove(number):
        expect(204, owner.call("DELETE", f"{HOME}/examples/{stored[number]}"))

    def cached(number):
        return site.registry.blobs.find(features_key(TWELVE[number].sha256))

    def remove_just_before_it_is_cached():
        features = cached(0)
        remove(0)
        site.registry.blobs.put(features_key(TWELVE[0].sha256), features)

    stored = store_examples(owner, TWELVE)
    expect(202, owner.post(JOBS))
    trainer.meanwhile = remove_just_before_it_is_cached
    await trainer.worker.take_one()
    remove(1)
    assert [bool(cached(number)) for number in range(3)] == [False, False, True]


@any_database
def test_an_example_can_be_labelled_anew(site, owner):
    (example,) = store_examples(owner, [case(0)])
    caller = authenticate(site.registry, owner.token)
    examples.relabel(site.registry, caller, "deaf", example, {"misplaced-aid": True}, None)
    with pytest.raises(InvalidRequest, match="no harm other"):
        examples.relabel(site.registry, caller, "deaf", example, {"other": True}, None)
    with pytest.raises(Forbidden):
        examples.relabel(site.registry, OPERATOR, "deaf", example, {}, None)
    assert examples.show(site.registry, caller, "deaf", example).labels == {"misplaced-aid": True}
