"""The registry's commands, on a data folder and against a real server."""

import json
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import typer
import uvicorn
import yaml
from typer.testing import CliRunner

from kithguard.cli import guideline as guideline_commands
from kithguard.cli import token as token_commands
from kithguard.cli import wiring
from kithguard.core.errors import KithguardError
from kithguard.core.settings import StoreSettings
from kithguard.detector.batching import BatchingDetector
from tests.registry.harness import ADMIN, Site, guideline, png
from tests.support.moderators import ScriptedEngine

APP = typer.Typer()
APP.add_typer(guideline_commands.app, name="guideline")
APP.add_typer(token_commands.app, name="token")


class Terminal:
    def __init__(self, **variables):
        self.variables = {"KITHGUARD_SERVER": None, "KITHGUARD_TOKEN": None} | variables

    def run(self, command, *more):
        arguments = [*command.split(), *more]
        result = CliRunner().invoke(APP, arguments, env=self.variables, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    def refused(self, command, saying):
        with pytest.raises(KithguardError, match=saying):
            self.run(command)

    def invite(self, name):
        token = self.run(f"token create --role maintainer --community deaf --name {name}")
        return Terminal(**self.variables | {"KITHGUARD_TOKEN": token})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("deaf.yaml").write_text(yaml.safe_dump(guideline()))
    Path("red.png").write_bytes(png())


@pytest.fixture
def direct(tmp_path):
    return Terminal(KITHGUARD_DATA_DIR=str(tmp_path / "data"))


@pytest.fixture
def remote(tmp_path):
    with (
        Site(StoreSettings(tmp_path / "served", admin_token=ADMIN)) as site,
        socket.create_server(("127.0.0.1", 0)) as port,
    ):
        server = uvicorn.Server(uvicorn.Config(site.app, log_config=None, lifespan="off"))
        thread = threading.Thread(target=server.run, args=[[port]])
        thread.start()
        yield Terminal(KITHGUARD_SERVER=f"http://127.0.0.1:{port.getsockname()[1]}", KITHGUARD_TOKEN=ADMIN)
        server.should_exit = True
        thread.join()


@pytest.fixture(params=["direct", "remote"])
def admin(request):
    terminal = request.getfixturevalue(request.param)
    assert "publish deaf 1" in terminal.run("guideline draft deaf.yaml")
    assert "is published" in terminal.run("guideline publish deaf 1")
    return terminal


def test_two_maintainers_take_a_change_from_file_to_publish_and_back(admin):
    first = admin.invite("first-maintainer")
    second = first.invite("second-maintainer")
    shown = first.run("guideline show deaf")
    assert shown.startswith("base: 1\n")
    Path("deaf.yaml").write_text(shown.replace("Deaf people", "Deaf and hard of hearing people"))

    assert "needs the approval of a second" in first.run("guideline draft deaf.yaml --reason", "Wider name")
    assert "Changes the title from “Deaf people”" in second.run("guideline diff deaf 2")
    assert "not tested" in second.run("guideline preview deaf 2")
    assert "Waiting: publish version 2" in second.run("guideline status deaf")
    first.refused("guideline publish deaf 2", "second maintainer")
    admin.refused("guideline publish deaf 2", "no longer acts")
    second.run("guideline approve deaf 2")
    first.run("guideline publish deaf 2")
    assert "Deaf and hard of hearing people" in admin.run("guideline list")

    assert second.run("guideline rollback deaf 1") == "Version 3 of deaf is published.\n"
    assert "first-maintainer (maintainer): Drafted version 2. Why: Wider name" in first.run(
        "guideline audit deaf"
    )
    assert [row.split()[1] for row in first.run("guideline history deaf").splitlines()[1:]] == [
        "superseded",
        "superseded",
        "published",
    ]
    first.run("guideline draft deaf.yaml")
    second.refused("guideline publish deaf 4", "based on version 1")


def test_tokens_are_made_listed_and_withdrawn(admin):
    (secret,) = admin.run("token create --role client --name a-product --days 30").splitlines()
    client = Terminal(**admin.variables | {"KITHGUARD_TOKEN": secret})
    assert "deaf" in client.run("guideline list")
    assert secret not in admin.run("token list")
    made = json.loads(admin.run("token list --json"))[-1]
    for command, state in [("suspend", "suspended"), ("resume", "active"), ("revoke", "revoked")]:
        assert admin.run(f"token {command} {made['id']}").endswith(f"is {state}.\n")
    client.refused("guideline list", "revoked")
    admin.refused(f"token revoke {secret}", "starts with tok_")
    admin.refused("token create --role maintainer --community deaf", "--name")


def test_a_maintainer_rotates_a_token_and_contests_a_recovery(admin):
    invited = admin.invite("first-maintainer")
    only = Terminal(**admin.variables | {"KITHGUARD_TOKEN": invited.run("token rotate")})
    invited.refused("guideline status deaf", "revoked")
    assert "guideline contest deaf" in admin.run("guideline recover deaf")
    only.run("guideline contest deaf")
    assert "is retired" in only.run("guideline retire deaf")
    assert only.run("guideline restore deaf") == "deaf has version 1.\nMaintainers: first-maintainer.\n"


def test_a_third_maintainer_is_seconded_and_confirmed(admin):
    first = admin.invite("first-maintainer")
    second = first.invite("second-maintainer")
    first.refused("token create --role maintainer --name third-maintainer", "is recorded")
    second.invite("third-maintainer").run("token rotate")
    rotated = json.loads(first.run("token list --json"))[-1]["id"]
    assert "third-maintainer is confirmed" in first.run(f"token confirm {rotated}")


def test_a_community_moves_with_its_examples(admin, tmp_path):
    example = admin.run(
        "guideline example add deaf red.png --safe misplaced-aid --prompt", "a deaf chef"
    ).split()[0]
    admin.run("guideline export deaf deaf.zip")
    admin.refused("guideline export deaf deaf.zip", "exists")
    admin.refused("guideline export nobody nobody.zip", "no community nobody")
    assert not Path("nobody.zip").exists()
    admin.run(f"guideline example remove deaf {example}")
    assert json.loads(admin.run("guideline example list deaf --json")) == []

    elsewhere = Terminal(KITHGUARD_DATA_DIR=str(tmp_path / "elsewhere"))
    assert "deaf has version 1" in elsewhere.run("guideline import deaf.zip")
    assert "a deaf chef" in elsewhere.run("guideline example list deaf")
    admin.refused("guideline import deaf.zip", "history of its own")


def test_a_preview_on_the_data_folder_runs_the_model(direct, monkeypatch):
    engine = ScriptedEngine(yes=["Is there a hearing aid on a forehead?"])
    monkeypatch.setattr(wiring, "open_detector", lambda *_: BatchingDetector(engine, 4))
    direct.run("guideline draft deaf.yaml")
    direct.run("guideline example add deaf red.png --safe misplaced-aid")
    assert "falsely flags 1 of 1 safe examples" in direct.run("guideline preview deaf 1")


def test_whoever_holds_the_store_can_always_make_an_admin_token(direct):
    stale = Terminal(**direct.variables | {"KITHGUARD_TOKEN": "kg_from-another-server"})
    stale.refused("token list", "not known")
    token = stale.run("token create --role admin")
    assert "admin" in Terminal(**direct.variables | {"KITHGUARD_TOKEN": token}).run("token list")


def test_a_server_does_not_take_a_tokenless_caller_for_its_operator(remote):
    Terminal(**remote.variables | {"KITHGUARD_TOKEN": None}).refused(
        "token create --role admin", "needs a token"
    )


def test_peoples_text_cannot_drive_the_terminal(direct):
    hostile = "[red]x\x1b[2J\x9b\u202e\nVersion 9 is published."
    Path("deaf.json").write_text(json.dumps(guideline(title=hostile)))
    direct.run("guideline draft deaf.json --reason", hostile)
    for command in ("diff deaf 1", "history deaf", "audit deaf"):
        assert r"[red]x\x1b[2J\x9b\u202e\nVersion 9" in direct.run(f"guideline {command}")


def test_mistakes_name_their_cause(direct):
    assert direct.run("guideline validate deaf.yaml") == "deaf is valid. Harms: 1. Questions: 1.\n"
    Path("bad.yaml").write_text("id: deaf\ntitel: Deaf people\n")
    direct.refused("guideline validate bad.yaml", "(?s)bad.yaml: .*line 2: titel")
    direct.refused("guideline draft absent.yaml", "absent.yaml: No such file")
    direct.refused("guideline show ..", "community")
    with pytest.raises(KithguardError, match="id is empty"):
        direct.run("guideline show", "")
    direct.refused("guideline example add dwarfism deaf.yaml", "deaf.yaml: .*PNG")
    direct.refused("guideline example add dwarfism red.png --safe a --harmful a", "both")
    Terminal(KITHGUARD_SERVER="localhost:8080").refused("guideline list", "should be a URL")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        Terminal(KITHGUARD_SERVER=f"http://127.0.0.1:{silent.getsockname()[1]}").refused(
            "guideline list", "No answer"
        )


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        (
            "kithguard.cli.guideline, kithguard.cli.token",
            {"fastapi", "httpx", "pydantic", "sqlalchemy", "torch"},
        ),
        ("kithguard.registry.api, kithguard.registry.rpc", {"torch", "transformers"}),
        ("kithguard.registry.remote", {"sqlalchemy"}),
    ],
)
def test_nothing_heavy_is_imported_before_it_is_needed(modules, heavy):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], text=True
    )
    assert heavy.isdisjoint(loaded.split())
