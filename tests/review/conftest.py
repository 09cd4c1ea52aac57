from contextlib import ExitStack
from functools import cache

import pytest

from kithguard.core.settings import StoreSettings
from tests.registry.harness import ADMIN, Site
from tests.review.harness import Office
from tests.support.postgres import Postgres
from tests.support.queues import Receiver


def pytest_generate_tests(metafunc):
    """A test that names `database` runs on both; the rest, whose subject is not SQL, on SQLite."""
    if "database" in metafunc.fixturenames:
        metafunc.parametrize("database", ["sqlite", "postgresql"])


@pytest.fixture(scope="session")
def office_on(tmp_path_factory):
    """Opening a registry takes longer than most tests, so they share one and empty it."""
    with ExitStack() as stack:

        @cache
        def office_on(database):
            url = stack.enter_context(Postgres()).url() if database == "postgresql" else None
            settings = StoreSettings(tmp_path_factory.mktemp("data"), url, admin_token=ADMIN)
            return Office(stack.enter_context(Site(settings)))

        yield office_on


@pytest.fixture
def office(request, office_on):
    office = office_on(
        request.getfixturevalue("database") if "database" in request.fixturenames else "sqlite"
    )
    office.empty()
    yield office
    office.check_books()


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver
