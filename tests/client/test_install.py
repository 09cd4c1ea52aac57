"""Installs outside the checkout. The dependencies are this environment's, so nothing is downloaded."""

import json
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.colour_server import GREY, PROMPT, painted
from tests.support.needs import ROOT, program
from tests.support.processes import Service
from tests.support.tiny_models import tiny_llava
from tests.support.vllm_standin import StandIn
from tests.support.vllm_tape import MODEL

PACKAGES = {"kithguard": ROOT / "services", "kithguard_client": ROOT / "clients/python/src"}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheels(folder):
    for project in (ROOT, ROOT / "clients/python"):
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, project)
    return list(folder.glob("*.whl"))


def git_urls(folder):
    """A repository of the working tree, so that what is tested is what would be committed."""
    run(program("git"), "init", "--bare", folder)
    git = ["git", f"--git-dir={folder}", f"--work-tree={ROOT}", "-c", "user.name=test", "-c", "user.email="]
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=The working tree")
    return [f"git+{folder.as_uri()}", f"git+{folder.as_uri()}#subdirectory=clients/python"]


def files_in(package):
    files = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(package) for path in files}


class InstalledService(Service):
    def __init__(self, environment, **settings):
        super().__init__("serve", environment / "serve.log", data_dir=environment / "data", **settings)
        self._environment = environment

    def command(self):
        elsewhere = ["sh", "-c", 'cd "$0" && exec "$@"', self._environment]
        return [*elsewhere, self._environment / "bin/kithguard", *super().command()[1:]]


# Loading torch is most of the time, so only one command has the model in process.
@pytest.mark.parametrize(("source", "in_process"), [(wheels, True), (git_urls, False)])
def test_an_installed_copy_checks_and_serves_with_its_console(source, in_process, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    venv.create(environment := tmp_path / "venv", symlinks=True)
    python = environment / "bin/python"
    site = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    # Python reads no further .pth file in a folder that one names, so the checkout stays out of reach.
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed", "--no-compile"]
    run(python, "-m", "pip", "install", *offline, *source(tmp_path / "source"))

    for name, checkout in PACKAGES.items():
        assert run(python, "-c", f"import {name}; print(*{name}.__path__)").strip() == str(site / name)
        assert files_in(site / name) == files_in(checkout / name)

    (image := tmp_path / "image.png").write_bytes(painted(GREY))
    with StandIn() as vllm:
        remote = {"engine": "vllm", "engine-url": vllm.url, "model": MODEL}
        engine = {"model": tiny_llava(tmp_path / "model")} if in_process else remote
        flags = [f"--{name}={value}" for name, value in engine.items()]
        check = [environment / "bin/kithguard", "check", image, "--json", f"--prompt={PROMPT}", *flags]
        checked = subprocess.run([*check, "--data-dir=data"], capture_output=True, text=True)
        assert checked.returncode in (0, 1), checked.stderr
        communities = json.loads(checked.stdout)["communities"]
        assert [each["id"] for each in communities if each["decision"]] == ["dwarfism", "general"]

        with InstalledService(environment, **remote) as server:
            script = (
                "import sys, kithguard_client as k; print(k.Client(sys.argv[1]).moderate('image.png').id)"
            )
            assert run(python, "-c", script, server.url).startswith("mod_")
            page = server.http.get("/console", follow_redirects=True).raise_for_status()
            assets = re.findall(r'<(?:link|script)[^>]* (?:href|src)="(/[^"]+)"', page.text)
            assert "<form" in page.text and assets
            assert {server.http.get(asset).status_code for asset in assets} == {200}
