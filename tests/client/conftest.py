import os

import pytest

from kithguard_client import Client
from tests.support.colour_server import ColourServer


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with ColourServer(tmp_path_factory.mktemp("server")) as server:
        server.token = server.new_token("product")
        yield server


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in list(os.environ):
        if name.startswith("KITHGUARD_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def client(server):
    with Client(server.url, server.token) as client:
        yield client


@pytest.fixture
def environment(server, monkeypatch):
    monkeypatch.setenv("KITHGUARD_SERVER", server.url)
    monkeypatch.setenv("KITHGUARD_GRPC", server.grpc_address)
    monkeypatch.setenv("KITHGUARD_TOKEN", server.token)
