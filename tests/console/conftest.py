import pytest

from kithguard.core.settings import StoreSettings
from tests.console.visitors import Console
from tests.registry.harness import ADMIN, guideline
from tests.support.moderators import ScriptedEngine


@pytest.fixture
def engine():
    return ScriptedEngine(yes=[guideline()["harms"][0]["questions"][0]["ask"]])


@pytest.fixture
def site(tmp_path, engine):
    with Console(StoreSettings(data_dir=tmp_path, admin_token=ADMIN), engine) as site:
        yield site


@pytest.fixture
def person(site):
    """The only maintainer of `deaf`, which has published version 1."""
    return site.with_maintainers(1)[0]


@pytest.fixture
def maintainer(site, person):
    return site.visitor(person)


@pytest.fixture
def reviewer(site, person):
    return site.visitor(person.invite("first-reviewer", "reviewer"))
