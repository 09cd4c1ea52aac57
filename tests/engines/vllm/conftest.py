import pytest

from kithguard.core.settings import ModelSettings
from kithguard.engines.vllm import VllmEngine
from kithguard.engines.vllm.pool import resolve_host
from kithguard.engines.vllm.replica import Timing
from tests.support.vllm_standin import StandIn


@pytest.fixture
def server():
    with StandIn() as server:
        yield server
        server.running.set()


@pytest.fixture
async def connect():
    """Makes engines for servers or URLs, and closes them afterwards."""
    engines = []

    def connect(
        *servers, check_every=0.02, check_within=10, unload_after=600, resolve=resolve_host, **options
    ):
        settings = ModelSettings(engine_url=[getattr(server, "url", server) for server in servers], **options)
        engines.append(
            VllmEngine(settings, timing=Timing(check_every, check_within, unload_after), resolve=resolve)
        )
        return engines[-1]

    yield connect
    for engine in engines:
        await engine.close()
