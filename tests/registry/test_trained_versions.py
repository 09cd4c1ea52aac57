import pytest

from kithguard.core.guideline import Guideline
from kithguard.core.settings import StoreSettings
from kithguard.core.trained import ADAPTER_FILES, adapter_hash
from kithguard.registry import detectors
from kithguard.registry.store import OPERATOR
from tests.registry.harness import ADMIN, HOME, Site, expect, guideline
from tests.support.trained import red_head

(HARM,) = Guideline.model_validate(guideline()).harms
REWORDED = [{"id": HARM.id, "title": HARM.title, "questions": [{"ask": "Is it misplaced?", "safe": "no"}]}]


def train(site, source=1, detector=None):
    with site.registry.change(OPERATOR, None) as change:
        trained = {HARM.id: detector or red_head(HARM)}
        return detectors.add_trained_draft(change, "deaf", source, trained, "Trained version {}.")


def in_force(site):
    return site.registry.snapshot().communities["deaf"]


def changes(admin, version):
    return " ".join(expect(200, admin.get(f"{HOME}/versions/{version}/diff"))["changes"])


@pytest.fixture
def trained(site, admin):
    admin.release()
    expect(200, admin.publish(train(site)))


def test_detectors_go_live_and_roll_back_with_their_version(site, admin):
    admin.release()
    draft = train(site)
    assert not in_force(site).trained.harms
    assert "Uses a new head" in changes(admin, draft)
    expect(200, admin.publish(draft))
    assert in_force(site).trained.harms == {HARM.id: red_head(HARM)}
    undone = expect(200, admin.roll_back(1))["version"]
    assert not in_force(site).trained.harms
    assert "No longer uses its head" in changes(admin, undone)
    assert expect(201, admin.roll_back(draft))["detectors"][HARM.id]["validated"]


def test_an_edit_that_leaves_the_questions_keeps_the_detector(trained, site, admin):
    version = admin.release(title="Renamed")
    assert in_force(site).trained.harms[HARM.id].asks_as(in_force(site).guideline.harms[0])
    assert "head" not in changes(admin, version)


def test_a_reworded_question_ends_the_validation_and_the_diff_says_so(trained, admin):
    draft = admin.draft(harms=REWORDED)
    summary = expect(200, admin.get(f"{HOME}/versions/{draft}"))["detectors"][HARM.id]
    assert (summary["in_use"], summary["validated"]) == (False, False)
    assert "Stops using its head" in changes(admin, draft)


def test_a_guideline_file_cannot_claim_a_detector(admin):
    expect(400, admin.send(guideline(trained={"harms": {}})), "is not a field")


def test_training_a_superseded_version_undoes_nothing(site, admin):
    admin.release()
    admin.release(title="Published meanwhile")
    expect(200, admin.publish(train(site, source=1)))
    assert in_force(site).guideline.title == "Published meanwhile"
    assert HARM.id in in_force(site).trained.harms


def test_heads_and_adapters_move_with_their_community(trained, site, admin, tmp_path):
    files = {name: name.encode() for name in ADAPTER_FILES}
    adapter = adapter_hash(files)
    detectors.put_adapter_files(site.registry.blobs, adapter, files)
    train(site, 2, red_head(HARM, head=None, adapter=adapter))
    with Site(StoreSettings(data_dir=tmp_path / "other", admin_token=ADMIN)) as other:
        expect(201, other.admin.post("/v1/imports", content=expect(200, admin.get(f"{HOME}/export"))))
        assert in_force(other) == in_force(site)
        assert other.admin.get(f"{HOME}/versions").json() == admin.get(f"{HOME}/versions").json()
        assert {
            name: other.registry.blobs.get(key) for name, key in detectors.adapter_keys(adapter).items()
        } == files
