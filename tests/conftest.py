import pytest
from hypothesis import settings

from kithguard.core.settings import ModelSettings
from tests.support.moderators import moderator_on

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_engine():
    """The default model, loaded once."""
    from kithguard.engines.local import LocalEngine

    return LocalEngine(ModelSettings())


@pytest.fixture
async def real_moderator(real_engine, monkeypatch):
    async def stay_open():
        pass

    monkeypatch.setattr(real_engine, "close", stay_open)
    async with moderator_on(real_engine) as moderator:
        yield moderator
