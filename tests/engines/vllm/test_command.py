"""`kithguard vllm`."""

import json
import os
import subprocess
import sys

import pytest

from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import ModelSettings
from kithguard.engines.vllm.launch import plan_launch
from tests.support.vllm_tape import MODEL


def plan(host="127.0.0.1", revision="abc", **settings):
    return plan_launch(ModelSettings(**settings), host=host, port=8000, revision=revision)


def flag(launch, name):
    return launch.arguments[launch.arguments.index(name) + 1]


def run(*arguments, **variables):
    code = "import typer; from kithguard.cli.vllm import vllm; typer.run(vllm)"
    command = [sys.executable, "-c", code, "--revision", "abc", *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@pytest.fixture
def echo(tmp_path):
    """A program that reports how it was started."""
    program = tmp_path / "the program"
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$VLLM_API_KEY" "$@"\n')
    program.chmod(0o755)
    return str(program)


def test_the_printed_command_is_the_one_that_is_started(echo):
    arguments = ["--program", echo, "--model", "my $(models)/SmolVLM it's"]
    extra = ["--", "--tensor-parallel-size", "2"]
    key = {"KITHGUARD_ENGINE_KEY": "a secret"}
    started = run(*arguments, *extra, **key).stdout.splitlines()
    printed = run(*arguments, "--print", *extra, **key).stdout
    assert "secret" not in printed
    assert subprocess.check_output(["/bin/sh", "-c", printed], env=key, text=True).splitlines() == started
    assert started[:3] == ["a secret", "serve", "my $(models)/SmolVLM it's"]
    assert started[-2:] == extra[1:]
    assert "a secret" not in started[1:]


def test_the_gateways_address_does_not_open_vllm():
    printed = run("--print", KITHGUARD_HOST="0.0.0.0").stdout
    assert "--host 127.0.0.1" in printed
    assert "--allowed-media-domains none.invalid" in printed
    assert "serve Qwen/Qwen2.5-VL-7B-Instruct" in printed


def test_a_missing_program_is_named():
    result = run("--program", "no-such-vllm")
    assert result.returncode != 0
    assert "no-such-vllm was not found" in result.stderr


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "gpu-1"])
def test_listening_beyond_loopback_needs_a_key(host):
    with pytest.raises(InvalidRequest, match="--engine-key"):
        plan(host)
    assert plan(host, engine_key="secret").environment["VLLM_API_KEY"] == "secret"


def test_smolvlm_is_told_to_leave_a_frame_as_it_is():
    options = json.loads(flag(plan(model=MODEL, resolution=256), "--mm-processor-kwargs"))
    assert options["do_image_splitting"] is False
    assert options["size"] == options["max_image_size"] == {"longest_edge": 256}


def test_a_cpu_gets_float32_and_a_gpu_the_models_own_format():
    assert [flag(plan(device=device), "--dtype") for device in ("cpu", "cuda")] == ["float32", "auto"]


def test_lora_is_on_only_where_vllm_applies_it_rightly():
    assert "--enable-lora" in plan(device="cuda").arguments
    assert "--enable-lora" not in plan(device="cpu").arguments
    assert (
        "--enable-lora" not in plan(model="llava-hf/llava-onevision-qwen2-7b-ov-hf", device="cuda").arguments
    )


def test_a_folder_is_known_by_its_config_and_its_weights(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "qwen2_5_vl"}')
    before = plan(model=str(tmp_path), revision=None)
    (tmp_path / "model.safetensors").write_bytes(b"new weights")
    assert before.arguments[-3:] == ["--served-model-name", str(tmp_path), "Qwen2.5-VL"]
    assert flag(before, "--revision") != flag(plan(model=str(tmp_path), revision=None), "--revision")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"model": "openai-community/gpt2"}, "supported family"), ({"model": MODEL, "resolution": 500}, "64")],
)
def test_what_could_not_be_served_is_refused_before_vllm_starts(settings, cause):
    with pytest.raises(InvalidRequest, match=cause):
        plan(**settings)
