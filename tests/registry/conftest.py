import pytest

from kithguard.core.settings import StoreSettings
from tests.registry.harness import ADMIN, Site
from tests.support.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    return StoreSettings(data_dir=tmp_path / "data", database_url=url, admin_token=ADMIN)


@pytest.fixture
def site(settings):
    with Site(settings) as site:
        yield site


@pytest.fixture
def admin(site):
    return site.admin
