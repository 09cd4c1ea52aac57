"""A real server that may not outgrow its memory, and requests that may not outlast their time."""

import re
import resource
import sys
from pathlib import Path

import pytest

from kithguard.core.limits import MIB
from kithguard.core.settings import GatewaySettings
from tests.support.colour_server import ColourServer

# What --max-memory allows by default, and room for the program itself.
MEMORY = (GatewaySettings.max_memory + 512) * MIB
# Processor time, which a busy machine does not stretch.
CPU_SECONDS = 30


def _status(server, name):
    return int(re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) * 1024


@pytest.fixture(scope="package")
def _server(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("caps another process, which needs Linux")
    with ColourServer(tmp_path_factory.mktemp("limits"), resolution=512) as server:
        # The kernel counts address space that was only reserved too, such as threads' stacks.
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (_status(server, "VmData") + MEMORY,) * 2)
        yield server


@pytest.fixture
def server(_server):
    """The kernel ends it if one test takes more than its share of the processor."""
    allowed = int(_server.metric("process_cpu_seconds_total")) + CPU_SECONDS
    resource.prlimit(_server.pid, resource.RLIMIT_CPU, (allowed, resource.RLIM_INFINITY))
    yield _server
    assert _server.ready() and _status(_server, "VmHWM") < MEMORY
    assert "Traceback" not in _server.log()
