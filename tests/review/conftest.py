import pytest

from kithguard.core.settings import StoreSettings
from tests.registry.conftest import postgres  # noqa: F401
from tests.registry.harness import ADMIN, Site
from tests.review.harness import Office
from tests.support.queues import Receiver


def pytest_generate_tests(metafunc):
    """A test that names `database` runs on both; the rest, whose subject is not SQL, on SQLite."""
    if "database" in metafunc.fixturenames:
        metafunc.parametrize("database", ["sqlite", "postgresql"])


@pytest.fixture
def office(request, tmp_path):
    on_postgres = "database" in request.fixturenames and request.getfixturevalue("database") == "postgresql"
    url = request.getfixturevalue("postgres").new_database() if on_postgres else None
    with Site(StoreSettings(data_dir=tmp_path / "data", database_url=url, admin_token=ADMIN)) as site:
        office = Office(site)
        yield office
        office.check_books()


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver
