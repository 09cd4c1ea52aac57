import io
import json
import zipfile

import pytest

from kithguard.core.settings import StoreSettings
from tests.registry.harness import ADMIN, HOME, Site, expect, png


@pytest.fixture
def origin(tmp_path):
    with Site(StoreSettings(data_dir=tmp_path / "origin", admin_token=ADMIN)) as site:
        yield site


@pytest.fixture
def exported(origin):
    first, second = origin.with_maintainers(2)
    expect(200, second.publish(first.draft(title="Two")))
    expect(200, second.approve(first.draft(title="Approved, not published")))
    expect(201, first.add_example(png(), {"misplaced-aid": True}, prompt="a deaf chef"))
    return expect(200, first.get(f"{HOME}/export"))


def edited(export, change):
    with zipfile.ZipFile(io.BytesIO(export)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members.pop("community.json"))
    change(manifest, members)
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in (members | {"community.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return out.getvalue()


def test_a_community_moves_whole(origin, exported, site, admin):
    assert expect(201, admin.post("/v1/imports", content=exported))["maintainers"] == []

    for path in (HOME, f"{HOME}/versions"):
        assert admin.get(path).json() == origin.admin.get(path).json()
    (here,), (there,) = (who.get(f"{HOME}/examples").json() for who in (admin, origin.admin))
    assert here | {"id": there["id"]} == there
    assert site.registry.blobs.get(f"examples/{here['id']}") == png()
    carried = [entry["detail"] for entry in admin.get(f"{HOME}/audit").json() if entry["imported"]]
    assert carried == [entry["detail"] for entry in origin.admin.get(f"{HOME}/audit").json()]


def test_an_import_carries_no_approval_and_no_undo(exported, admin):
    expect(201, admin.post("/v1/imports", content=exported))
    first = admin.invite("first-maintainer")
    first.invite("second-maintainer")
    expect(409, first.publish(3), "second maintainer")
    assert expect(201, first.roll_back(1))["state"] == "draft"


def test_an_import_overwrites_nobodys_work(exported, admin):
    admin.draft(title="Begun here")
    expect(409, admin.post("/v1/imports", content=exported), "history of its own")


@pytest.mark.parametrize(("starter_differs", "published"), [(False, 2), (True, 3)])
def test_a_built_in_community_moves_onto_an_untouched_starter(origin, admin, starter_differs, published):
    origin.admin.release("dwarfism", title="Taken over")
    export = origin.admin.get("/v1/communities/dwarfism/export").content
    if starter_differs:
        export = edited(
            export, lambda manifest, _: manifest["versions"][0]["guideline"].update(title="Older")
        )
    starter = admin.get("/v1/communities/dwarfism").json()["guideline"]

    assert expect(201, admin.post("/v1/imports", content=export))["version"] == published

    assert admin.get("/v1/communities/dwarfism").json()["guideline"]["title"] == "Taken over"
    assert admin.get("/v1/communities/dwarfism/versions/1").json()["guideline"] == starter
    expect(409, admin.post("/v1/imports", content=export))


def test_a_damaged_export_is_refused_and_leaves_nothing_behind(exported, site, admin):
    def second_example_missing(manifest, _):
        manifest["examples"].append(manifest["examples"][0] | {"id": "ex_0"})

    def image_swapped(_, members):
        members.update(dict.fromkeys(members, png("blue")))

    for damaged, saying in [
        (b"", "not a whole zip"),
        (exported[:-30], "not a whole zip"),
        (edited(exported, second_example_missing), "lacks examples/ex_0"),
        (edited(exported, image_swapped), "not the one that was exported"),
        (edited(exported, lambda manifest, _: manifest["versions"].pop(0)), "version 1 is missing"),
        (edited(exported, lambda manifest, _: manifest.update(id="other")), "another community's"),
    ]:
        expect(400, admin.post("/v1/imports", content=damaged), saying)
    expect(404, admin.get(f"{HOME}/versions"))
    assert not list(site.settings.data_dir.rglob("ex_*"))
