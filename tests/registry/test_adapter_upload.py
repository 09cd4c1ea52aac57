"""Uploads to a registry whose detector runs a toy Qwen2.5-VL."""

import json
from functools import partial

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from kithguard.cli import adapter as adapter_commands
from kithguard.core import limits
from kithguard.core.errors import InvalidRequest, Unavailable
from kithguard.core.published import Published
from kithguard.core.settings import GatewaySettings, ModelSettings, StoreSettings
from kithguard.core.trained import ADAPTER_FILES, Trained
from kithguard.detector.batching import BatchingDetector
from kithguard.detector.shelf import AdapterShelf
from kithguard.engines.local import LocalEngine
from kithguard.evaluation.preview import ModelPreviewer
from kithguard.gateway.catalog import Catalog
from kithguard.gateway.moderator import Moderator
from kithguard.registry.detectors import fetch_adapter
from tests.registry.harness import ADMIN, HOME, Site, expect, guideline, png
from tests.support.tiny_models import tiny_qwen
from tests.support.vllm_inputs import write_adapter

HARMS = [
    {"id": id_, "title": id_, "questions": [{"ask": f"Is it {id_}?", "safe": "no"}]} for id_ in ("one", "two")
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "Qwen2.5-VL-toy"
    return ModelSettings(model=tiny_qwen(folder), resolution=56, device="cpu", dtype="float32")


@pytest.fixture
def site(model, tmp_path, monkeypatch):
    async def start():
        shelf = AdapterShelf(tmp_path / "shelf", partial(fetch_adapter, site.registry.blobs))
        return Moderator(Catalog(), GatewaySettings(), BatchingDetector(LocalEngine(model), 8, shelf))

    with Site(StoreSettings(tmp_path / "data", admin_token=ADMIN)) as site:
        site.moderator = site.http.portal.call(start)
        monkeypatch.setattr(ModelPreviewer, "probe", site.moderator.probe)
        site.admin.release(harms=HARMS)
        yield site
        site.http.portal.call(site.moderator.aclose)


@pytest.fixture
def adapter(tmp_path):
    def write(layer=1, width=64, **config):
        random, module = (
            np.random.default_rng(0),
            f"base_model.model.model.language_model.layers.{layer}.self_attn.q_proj",
        )
        shapes = {"A": (4, width), "B": (width, 4)}
        weights = {
            f"{module}.lora_{m}.weight": random.normal(0, 0.5, s).astype("f") for m, s in shapes.items()
        }
        return write_adapter(
            tmp_path / "adapter", weights, **{"base_model_name_or_path": "Qwen/Qwen2.5-VL-toy"} | config
        )

    return write


def upload(person, folder, **query):
    files = {
        field: (folder / name).read_bytes()
        for field, name in zip(("config", "weights"), ADAPTER_FILES, strict=True)
    }
    return person.post(f"{HOME}/adapters", files=files, params=query)


def trained(site, version):
    return Trained.model_validate(expect(200, site.admin.get(f"{HOME}/versions/{version}/detectors")))


def judged(site, published):
    return site.http.portal.call(site.moderator.judge, published, png(), None).harms


def in_force(site):
    return site.registry.snapshot().communities["deaf"]


def test_an_upload_is_an_unmeasured_draft_that_moves_only_its_harms(site, adapter):
    before = judged(site, in_force(site))
    draft = expect(201, upload(site.admin, adapter(), harm="two"), "has not been measured")
    assert (draft["version"], draft["state"], in_force(site).version) == (2, "draft", 1)
    expect(200, site.admin.publish(2))
    one, two = judged(site, in_force(site))
    assert one.score == pytest.approx(before[0].score, abs=1e-4)
    assert two.score != pytest.approx(before[1].score, abs=1e-3)
    assert (two.detector, two.validated) == ("adapter", False)


def test_all_harms_use_it_by_default_and_it_can_go_onto_a_draft(site, adapter):
    expect(201, upload(site.admin, adapter(base_model_name_or_path=None)))
    assert set(trained(site, 2).harms) == {"one", "two"}
    expect(201, upload(site.admin, adapter(), version=site.admin.draft()))
    assert set(trained(site, 4).harms) == {guideline()["harms"][0]["id"]}


@pytest.mark.parametrize(
    ("wrong", "status", "cause"),
    [
        ({"base_model_name_or_path": "Qwen/Qwen2.5-VL-7B-Instruct"}, 400, "the model in service is"),
        ({"base_model_name_or_path": "SmolVLM"}, 400, "not a LoRA weight"),
        ({"init_lora_weights": "pissa"}, 400, "only plain LoRA"),
        ({"width": 32}, 503, "has the shape (32, 32), not (64, 64)"),
        ({"layer": 2}, 503, "has no layer 2.self_attn.q_proj"),
        ({"padding": " " * limits.MIB}, 413, "adapter_config.json is over"),
    ],
)
def test_a_wrong_adapter_is_refused_with_its_cause(site, adapter, wrong, status, cause):
    expect(status, upload(site.admin, adapter(**wrong)), cause)
    expect(404, site.admin.get(f"{HOME}/versions/2"))


def test_a_wrong_request_is_refused_with_its_cause(site, adapter, monkeypatch):
    folder, path = adapter(), f"{HOME}/adapters"
    expect(400, upload(site.admin, folder, harm="three"), "Its harms are one, two")
    expect(404, upload(site.admin, folder, version=9), "no version 9")
    expect(400, site.admin.post(path, json={}), "Send multipart/form-data")
    expect(400, site.admin.post(path, files={"config": b"{}"}), "two files")
    expect(400, site.admin.post(path, files={"config": b"{}"}, data={"harm": "one"}), "two files")
    (folder / ADAPTER_FILES[1]).write_bytes(b"PK\x03\x04 as torch.save begins")
    expect(400, upload(site.admin, folder), "safetensors is damaged")
    monkeypatch.setattr(limits, "ADAPTER_BYTES", 100)
    expect(413, upload(site.admin, folder))


def test_a_version_whose_adapter_is_lost_gives_no_verdict(site, adapter):
    expect(201, upload(site.admin, adapter()))
    lost = {
        id_: each.model_copy(update={"adapter": "0" * 64}) for id_, each in trained(site, 2).harms.items()
    }
    with pytest.raises(Unavailable, match="Cannot load the adapter 000"):
        judged(site, Published(2, in_force(site).guideline, Trained(harms=lost)))


def test_the_command_uploads_a_folder_and_never_reads_pickles(model, adapter, tmp_path):
    app = typer.Typer()
    app.add_typer(adapter_commands.app, name="adapter")
    folder = adapter()
    flags = {
        "data-dir": tmp_path / "data",
        "adapter-dir": tmp_path / "shelf",
        "model": model.model,
        "resolution": 56,
    }
    arguments = [
        "adapter",
        "upload",
        "dwarfism",
        str(folder),
        "--json",
        *(f"--{k}={v}" for k, v in flags.items()),
    ]
    run = partial(CliRunner().invoke, app, env={"KITHGUARD_SERVER": None}, catch_exceptions=False)
    draft = json.loads(run([*arguments, "--harm=infantilized", "--harm=omitted-person"]).stdout)
    assert (draft["state"], len(draft["detectors"])) == ("draft", 2)

    (folder / ADAPTER_FILES[1]).rename(folder / "adapter_model.bin")
    with pytest.raises(InvalidRequest, match="pickled weights are never loaded"):
        run(arguments)
