import json
import subprocess
import sys

import pytest

from tests.support.colour_server import BLUE, GREY, PROMPT, painted
from tests.support.needs import ROOT, program

# What a shell, curl or JSON would otherwise take for syntax.
AWKWARD = f'@missing.txt; "$HOME" \\ é\n{PROMPT}'

GENERATED_CLIENT = """
import json, os, sys, grpc
from kithguard.v1 import moderation_pb2 as messages, moderation_pb2_grpc as services

stub = services.ModerationStub(grpc.insecure_channel(os.environ["KITHGUARD_GRPC"]))
token = [("authorization", "Bearer " + os.environ["KITHGUARD_TOKEN"])]
request = messages.ModerateRequest(image=sys.stdin.buffer.read(), prompt=sys.argv[1])
replies = [stub.Moderate(request, metadata=token)]
replies += stub.ModerateStream(iter([messages.ModerateRequest(), request]), metadata=token)
print(json.dumps([messages.__file__, *(reply.decision or reply.error.code for reply in replies)]))
"""


@pytest.fixture
def run(environment, tmp_path):
    def run(runner, example, file):
        (path := tmp_path / 'an "image"; 1,2.png').write_bytes(file)
        return subprocess.run(
            [*runner, ROOT / "examples" / example, path, AWKWARD], capture_output=True, text=True
        )

    return run


@pytest.mark.parametrize(("example", "programs"), [("curl.sh", ["curl"]), ("grpcurl.sh", ["grpcurl", "jq"])])
def test_the_shell_examples_print_the_verdict_or_fail(run, example, programs, monkeypatch):
    for name in programs:
        program(name)
    # Larger than a command line can be.
    file = painted(BLUE, (400, 400), format="BMP")
    assert "No person shown" in json.loads(run([], example, file).stdout)["rationale"]
    monkeypatch.setenv("KITHGUARD_TOKEN", "wrong")
    assert run([], example, file).returncode != 0
    monkeypatch.delenv("KITHGUARD_TOKEN")
    assert json.loads(run([], example, painted(GREY)).stdout)["decision"] == "allow"


@pytest.mark.parametrize("example", ["moderate.py", "moderate.mjs"])
def test_the_programs_exit_with_0_only_if_the_image_may_be_shown(run, example):
    runner = [program("node") if example.endswith(".mjs") else sys.executable]
    allowed, flagged, failed = (
        run(runner, example, file) for file in (painted(GREY), painted(BLUE), b"text")
    )
    assert [each.returncode for each in (allowed, flagged, failed)] == [0, 1, 2]
    assert "No person shown" in flagged.stdout and "PNG" in failed.stderr


def test_the_openai_example_names_our_harm(run):
    done = run([sys.executable], "moderate_openai.py", painted(BLUE))
    assert (done.returncode, done.stdout) == (1, "flagged: dwarfism/omitted-person\n")


def test_a_grpc_client_needs_only_the_proto_files(environment, tmp_path):
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'proto'}"]
    subprocess.run(
        [*protoc, "--python_out=.", "--grpc_python_out=.", "kithguard/v1/moderation.proto"],
        cwd=tmp_path,
        check=True,
    )
    # Otherwise the installed package of the same name would win.
    (tmp_path / "kithguard/__init__.py").touch()
    command = [sys.executable, "-c", GENERATED_CLIENT, PROMPT]
    module, *answers = json.loads(subprocess.check_output(command, cwd=tmp_path, input=painted(BLUE)))
    assert module.startswith(str(tmp_path)) and answers == ["review", "invalid_image", "review"]
