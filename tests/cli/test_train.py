"""`kithguard train` on a data folder, and against `kithguard serve` with real models at toy sizes."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from kithguard.cli import wiring
from kithguard.cli.main import app
from kithguard.core.errors import KithguardError
from kithguard.datasets.labelled_set import write_set
from kithguard.detector.batching import BatchingDetector
from tests.registry.harness import guideline
from tests.support.cluster import ADMIN_TOKEN, bearer
from tests.support.labelled_sets import case
from tests.support.moderators import ScriptedEngine
from tests.support.processes import PATIENCE, Service, wait_for

KITHGUARD = Path(sys.executable).with_name("kithguard")
TRAIN = "train set --community deaf"


class Terminal:
    def __init__(self, **settings):
        unset = dict.fromkeys(name for name in os.environ if name.startswith("KITHGUARD_"))
        self.variables = {f"KITHGUARD_{name.upper()}": str(value) for name, value in settings.items()}
        self._runner = CliRunner(env=unset | self.variables)

    def run(self, command, exit_code=0):
        result = self._runner.invoke(app, command.split(), catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return json.loads(result.stdout) if "--json" in command else result.output

    def start(self, command, **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("KITHGUARD_")}
        env = inherited | self.variables | variables
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([KITHGUARD, *command.split()], env=env, text=True, **pipes)

    def found_community(self):
        Path("deaf.yaml").write_text(yaml.safe_dump(guideline()))
        self.run("guideline draft deaf.yaml")
        self.run("guideline publish deaf 1")
        return self


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_set(Path("set"), map(case, range(24)))


@pytest.fixture(scope="module")
def toys(tmp_path_factory):
    from tests.support.tiny_models import tiny_qwen, tiny_siglip

    model, embedder = (tmp_path_factory.mktemp(name) for name in ("model", "embedder"))
    return {"model": tiny_qwen(model), "embedder": tiny_siglip(embedder), "resolution": 56}


@pytest.fixture
def direct(tmp_path, toys):
    return Terminal(data_dir=tmp_path / "data", **toys).found_community()


@pytest.fixture
def engine(monkeypatch):
    engine = ScriptedEngine()
    monkeypatch.setattr(wiring, "open_detector", lambda *_: BatchingDetector(engine, 4))
    return engine


def test_a_set_becomes_a_draft_and_leaves_the_examples_alone(direct, engine):
    said = direct.run(TRAIN)
    assert "misplaced-aid (12 harmful, 12 safe)\n  F1 1.00; its questions alone, 0.00." in said
    assert "kithguard guideline publish deaf 2" in said
    assert direct.run("guideline example list deaf --json") == []
    (job,) = direct.run("job list deaf --json")
    assert "Version 2 is a draft" in direct.run(f"job show deaf {job['id']}")

    assert direct.run(f"{TRAIN} --publish --json --seed 1")["published"]
    assert direct.run("guideline show deaf --json")["version"] == 3
    assert len(engine.looks) == 24


def test_the_stored_examples_are_used_when_no_set_is_named(direct, engine):
    with pytest.raises(KithguardError, match="no examples"):
        direct.run("train --community deaf")
    assert "Added 24 examples" in direct.run("guideline example add-set deaf set")
    assert "Added 0 examples; 24 were there" in direct.run("guideline example add-set deaf set")
    assert direct.run("train --community deaf --json")["source"] == "examples"


def test_adding_a_set_keeps_every_vote_and_overwrites_nothing(direct):
    unsafe = case(0, labels={"misplaced-aid": True})
    write_set(Path("rated"), [case(0), unsafe, unsafe, case(0, rater="one")])
    direct.run("guideline example add-set deaf rated")
    with pytest.raises(KithguardError, match="with other labels"):
        direct.run("guideline example add-set deaf set")
    stored = direct.run("guideline example list deaf --json")
    assert {each["rater"]: each["labels"]["misplaced-aid"] for each in stored} == {None: True, "one": False}


def test_no_draft_is_exit_1_and_too_few_examples_an_error_before_the_model_loads(direct, engine):
    write_set(Path("few"), map(case, range(4)))
    for method in ("head", "lora"):
        with pytest.raises(KithguardError, match="Add at least 3 more"):
            direct.run(f"train few --community deaf --method {method}")
    assert not engine.looks
    engine.answer = lambda frame, question: 30.0 if frame.rgb[0] > 100 else -30.0
    assert "no draft" in direct.run(f"{TRAIN} --publish", exit_code=1)


def test_publishing_still_needs_a_second_maintainer(direct, engine, tmp_path, toys):
    invite = "token create --role maintainer --community deaf --name "
    token = next(word for word in direct.run(invite + "first-maintainer").split() if word.startswith("kg_"))
    first = Terminal(data_dir=tmp_path / "data", token=token, **toys)
    first.run(invite + "second-maintainer")
    with pytest.raises(KithguardError, match="has maintainers"):
        direct.run(TRAIN)
    with pytest.raises(KithguardError, match=r"Version 2 .* second maintainer"):
        first.run(f"{TRAIN} --publish")


@pytest.fixture(autouse=True)
def interruptible():
    """A shell's background job ignores Ctrl-C, and so would the commands that it starts."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_ctrl_c_cancels_a_job_on_the_data_folder(direct, engine):
    def interrupt(frame, question):
        signal.raise_signal(signal.SIGINT)
        return 0.0

    engine.answer = interrupt
    assert "Cancelled the job" in direct.run(TRAIN, exit_code=130)
    assert [job["state"] for job in direct.run("job list deaf --json")] == ["cancelled"]


def test_a_refit_does_not_import_torch(direct):
    first = direct.run(f"{TRAIN} --json")
    out, imports = direct.start(f"{TRAIN} --json", PYTHONPROFILEIMPORTTIME="1").communicate(timeout=PATIENCE)
    assert json.loads(out)["reports"] == first["reports"]
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "numpy" in loaded and not loaded & {"torch", "transformers"}


def children(process):
    tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
    return [int(pid) for task in tasks for pid in task.read_text().split()]


def test_a_server_trains_while_it_moderates(tmp_path, toys):
    own = {"data_dir": tmp_path / "data", "adapter_dir": tmp_path / "adapters", "admin_token": ADMIN_TOKEN}
    with Service("serve", tmp_path / "serve.log", **own, **toys) as server:
        remote = Terminal(server=server.url, token=ADMIN_TOKEN).found_community()

        def moderate():
            upload = {"files": {"image": case(31).read()}, "data": {"communities": "deaf"}}
            reply = server.http.post("/v1/moderate", **upload, headers=bearer(ADMIN_TOKEN))
            return next(each for each in reply.json()["communities"] if each["id"] == "deaf")

        assert remote.run(f"{TRAIN} --publish --json")["version"] == 2
        assert (moderate()["version"], moderate()["decision"]) == (2, "review")

        with remote.start(f"{TRAIN} --method lora") as command:
            (child,) = wait_for(lambda: children(server), PATIENCE)
            wait_for(lambda: os.getpriority(os.PRIO_PROCESS, child) == 19)
            assert moderate()["status"] == "checked"
            command.send_signal(signal.SIGINT)
            assert "Cancelled the job" in command.communicate(timeout=PATIENCE)[1]
        wait_for(lambda: not children(server) and not list(tmp_path.glob("data/training/*")))

        with remote.start(f"{TRAIN} --method lora") as command:
            os.kill(wait_for(lambda: children(server), PATIENCE)[0], signal.SIGKILL)
            assert "lack of memory" in command.communicate(timeout=PATIENCE)[1]
        assert (command.returncode, moderate()["version"]) == (2, 2)


def test_an_adapter_is_trained_in_a_child_process_and_published(direct):
    job = direct.run(f"{TRAIN} --method lora --trials 4 --epochs 15 --publish --json")
    assert job["reports"][0]["trained"]["f1"] > job["reports"][0]["untrained"]["f1"]
    assert len(list(Path("data/blobs/adapters").iterdir())) == 1
    assert job["published"] and not list(Path("data/training").iterdir())
