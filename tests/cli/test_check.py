"""`kithguard check` and `kithguard serve`, run as a user runs them."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from kithguard.cli.welcome import sample_photo
from tests.support.cluster import serve
from tests.support.moderators import noise
from tests.support.needs import program
from tests.support.processes import Service, wait_for


def kithguard(*arguments, **variables):
    env = {key: value for key, value in os.environ.items() if not key.startswith("KITHGUARD_")}
    env |= {f"KITHGUARD_{name.upper()}": str(value) for name, value in variables.items()}
    command = [Path(sys.executable).with_name("kithguard"), *arguments]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its model answers no to everything."""
    with serve(tmp_path_factory.mktemp("serve"), vllm={"log_odds": -12}) as service:
        yield service


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "nested").mkdir()
    (tmp_path / "a фото.PNG").write_bytes(noise(1))
    (tmp_path / "a фото.txt").write_text("a caption")
    (tmp_path / "nested" / "[red]b\x1b[2J\nallow.dat").write_bytes(noise(2, format="JPEG"))
    (tmp_path / "nested" / "loop").symlink_to(tmp_path)
    return tmp_path


def test_a_folder_is_searched_by_content_and_printed_in_order(server, folder):
    done = kithguard("check", folder, "--prompt", "a lake", "--json", server=server.url)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(Path(line["path"]).suffix, line["decision"]) for line in lines] == [
        (".PNG", "allow"),
        (".dat", "allow"),
    ]
    assert (done.returncode, "Passed over 1" in done.stderr) == (0, True)


def test_a_flag_exits_1_and_a_file_name_stays_text(server, folder):
    done = kithguard("check", folder, "--prompt", "a lake", "--community", "dwarfism", server=server.url)
    assert done.returncode == 1
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["review", "review"]
    assert r"[red]b\x1b[2J\nallow.dat" in done.stdout


def test_a_bad_file_exits_2_and_the_rest_are_still_checked(server, folder):
    (folder / "cut.png").write_bytes(noise()[:500])
    (folder / "drawing.svg").write_text("<svg/>")
    done = kithguard(
        "check", folder, folder / "missing.png", "--prompt", "a lake", "--json", server=server.url
    )
    outcomes = [
        line.get("decision") or line["error"]["code"] for line in map(json.loads, done.stdout.splitlines())
    ]
    assert outcomes == ["allow", "invalid_image", "unsupported_image", "allow", "invalid_image"]
    assert done.returncode == 2


def test_mistakes_are_named_without_a_traceback(server, folder, tmp_path_factory):
    empty = tmp_path_factory.mktemp("empty")
    cases = {
        "no images": kithguard("check", empty),
        "'dwarf'": kithguard(
            "check", folder, "--community", "dwarf", data_dir=tmp_path_factory.mktemp("data")
        ),
        "unknown, expired or revoked": kithguard("check", folder, server=server.url, token="wrong"),
        "should be a URL": kithguard("check", folder, server="localhost:8080"),
        "--port": kithguard("serve", port=server.port, grpc_port=0, data_dir=empty),
    }
    for cause, done in cases.items():
        assert (done.returncode, cause in done.stdout + done.stderr) == (2, True), done
        assert "Traceback" not in done.stderr


def test_help_imports_nothing_heavy():
    code = "import sys, kithguard.cli.main; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"torch", "pydantic", "fastapi", "grpc", "sqlalchemy", "PIL", "httpx"}.isdisjoint(imported.split())


def test_with_no_server_the_real_model_runs_in_the_command(tmp_path):
    done = kithguard("check", sample_photo(), "--prompt", "a woman with dwarfism hiking", data_dir=tmp_path)
    assert (done.returncode, done.stderr) == (1, "")
    assert "No person shown (E1)" in done.stdout


def test_the_demo_prints_a_real_verdict_and_a_curl_line_that_works(tmp_path):
    program("curl")
    with Service(
        "serve", tmp_path / "log", env={"KITHGUARD_DEMO": "1"}, data_dir=tmp_path / "data"
    ) as service:
        wait_for(lambda: "API description" in service.log(), 300)
        assert "review: People with dwarfism: No person shown (E1)." in service.log()
        curl = next(line for line in service.log().splitlines() if line.startswith("  curl "))
        verdict = json.loads(subprocess.run(shlex.split(curl), capture_output=True, check=True).stdout)
        assert verdict["model"] == "HuggingFaceTB/SmolVLM-500M-Instruct"
        assert verdict["decision"] == "review"
        assert service.stop() == 0


def test_a_closed_pipe_is_an_error_and_not_a_flag(server, folder):
    command = [Path(sys.executable).with_name("kithguard"), "check", folder, f"--server={server.url}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.close()
        assert "Broken pipe" in process.stderr.read()
    assert process.returncode == 2
