"""The deployments say only what the programs understand."""

import json
import re
import shlex
from contextlib import suppress

import pytest
import typer.main
from typer.testing import CliRunner

from kithguard.cli.main import app
from tests.deploy.rendering import DEPLOY, chart_containers, compose, compose_containers, render

COMMANDS = typer.main.get_command(app).commands


def variables_of(command):
    return {parameter.envvar for parameter in COMMANDS[command].params}


@pytest.mark.parametrize("variant", ["default", "cpu", "full", "compose-cpu", "compose-gpu"])
def test_every_variable_and_flag_is_one_of_its_command(charts, variant):
    if variant in charts:
        containers = chart_containers(charts[variant])
    else:
        containers = compose_containers(compose(gpu=variant == "compose-gpu"))
    ours = [each for each in containers.values() if each.command[:1] == ["kithguard"]]
    assert {each.command[1] for each in ours} == {"gateway", "detector", "registry", "trainer"}
    for container in ours:
        _, command, *flags = container.command
        assert {name for name in container.env if name.startswith("KITHGUARD_")} <= variables_of(command)
        known = {flag for parameter in COMMANDS[command].params for flag in parameter.opts}
        assert {flag.partition("=")[0] for flag in flags} <= known


def test_the_image_and_the_docs_name_real_variables():
    pages = [DEPLOY.parent / "docs" / f"{name}.md" for name in ("deploy", "monitoring", "runbook")]
    text = "".join(file.read_text() for file in [DEPLOY / "Dockerfile", *pages])
    assert set(re.findall(r"KITHGUARD_\w+", text)) <= set().union(*map(variables_of, COMMANDS))


def meaning(words):
    """A command without regard to the order of its flags, `=`, or the layout of JSON."""
    program, *flags = " ".join(words).split(" --")
    options = {}
    for flag in flags:
        name, value = re.fullmatch(r"([\w-]+)[ =]?(.*)", flag).groups()
        with suppress(ValueError):
            value = json.loads(value)
        options[name] = value
    return program, options


def assert_same_as_kithguard_vllm(container, *flags):
    revision = next(word for word in container.command if word.startswith("--revision="))
    gpu = ["--print", "--device=cuda", "--host=0.0.0.0", "--engine-key=any", revision]
    printed = CliRunner().invoke(app, ["vllm", *gpu, *flags], catch_exceptions=False).stdout
    words = shlex.split(printed.replace("\\\n", ""))
    start = words.index("vllm")
    assert meaning(container.command) == meaning(words[start:])
    expected = dict(word.split("=") for word in words[:start]) | {"GLOO_SOCKET_IFNAME": "lo"}
    given = {name: value for name, value in container.env.items() if name not in ("HOME", "HF_HOME")}
    assert given == expected | {"VLLM_API_KEY": given["VLLM_API_KEY"]}


def test_by_default_both_start_vllm_as_kithguard_vllm_does(charts):
    in_chart = chart_containers(charts["default"])["kithguard-vllm"]
    in_compose = compose_containers(compose(gpu=True))["vllm"]
    assert_same_as_kithguard_vllm(in_chart)
    assert_same_as_kithguard_vllm(in_compose)
    assert meaning(in_chart.command) == meaning(in_compose.command)


@pytest.mark.parametrize(
    ("name", "resolution"),
    [
        ("Qwen/Qwen2.5-VL-3B-Instruct", 1008),
        ("HuggingFaceTB/SmolVLM-500M-Instruct", 0),
        ("HuggingFaceTB/SmolVLM-256M-Instruct", 256),
        ("llava-hf/llava-onevision-qwen2-7b-ov-hf", 0),
    ],
)
def test_the_chart_starts_other_models_as_kithguard_vllm_does(name, resolution):
    values = {"model": {"name": name, "revision": "abcdef0", "resolution": resolution}}
    containers = chart_containers(render(values))
    detector = containers["kithguard-detector-default"].env
    assert detector.get("KITHGUARD_RESOLUTION") == (str(resolution) if resolution else None)
    flags = [
        f"--model={detector['KITHGUARD_MODEL']}",
        *([f"--resolution={resolution}"] if resolution else []),
    ]
    assert_same_as_kithguard_vllm(containers["kithguard-vllm"], *flags)
