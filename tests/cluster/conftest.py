import itertools
from contextlib import ExitStack, closing
from functools import partial

import pytest

from tests.cluster.load import publish, reaches, use_one_question, wait_until_seen
from tests.support.cluster import Cluster
from tests.support.processes import Service, wait_for


@pytest.fixture(scope="package")
def shared_cluster(tmp_path_factory):
    with Cluster(
        tmp_path_factory.mktemp("cluster"),
        gateways=2,
        detectors=2,
        registries=2,
        vllms=2,
        own_detectors=["rowers"],
        redis=True,
        postgres=True,
        # Slow enough that a kill finds calls in flight.
        vllm={"delay": 0.1},
    ) as cluster:
        publish(cluster.registries[0], "rowers")
        use_one_question(cluster)
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    """Two of everything, each in touch with all its peers, whatever the last test did to them."""
    cluster = shared_cluster
    cluster.postgres.start()
    cluster.start()
    for detector, vllm in itertools.product(cluster.detectors, cluster.vllms):
        wait_for(partial(_finds_ready, detector, vllm))
    for gateway, detector in itertools.product(cluster.gateways, cluster.detectors):
        wait_for(partial(reaches, gateway, detector))
    wait_until_seen(cluster.gateways, "registry", up=True)
    return cluster


@pytest.fixture
def another(tmp_path):
    """Starts a service like a given one, with some settings changed, until the test ends."""
    numbers = itertools.count()
    with ExitStack() as stack:

        def start(like, **changes):
            service = Service(
                like.kind, tmp_path / f"{like.kind}-{next(numbers)}.log", **like.settings | changes
            )
            return stack.enter_context(closing(service)).start()

        yield start


def _finds_ready(detector, vllm):
    reports = [entry["message"] for entry in detector.entries() if vllm.url in entry["message"]]
    return reports[-1:] == [f"vLLM at {vllm.url} is ready."]
