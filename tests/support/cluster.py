"""The real services as separate processes on loopback, with a stand-in for vLLM.

with Cluster(folder, gateways=2, detectors=2, redis=True, postgres=True) as cluster:
    cluster.gateways[0].http.post("/v1/moderate", files={"image": png}, headers=bearer(ADMIN_TOKEN))
    cluster.detectors[0].kill()
    cluster.detectors[0].start().wait_ready()
"""

import sys
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.postgres import Postgres
from tests.support.processes import Process, Service
from tests.support.redis_server import Redis
from tests.support.vllm_tape import MODEL

ADMIN_TOKEN = "kg_admin_token_for_the_test_cluster_only"
SERVICE_TOKEN = "service-token-for-the-test-cluster-only"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


class Vllm(Process):
    """The stand-in. Options are its flags: `delay`, `slots`, `log_odds` and `max_queue`."""

    def __init__(self, log_file, **options):
        super().__init__(log_file)
        self.options = options
        self.port = self.reserve_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def command(self):
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in self.options.items()]
        return [sys.executable, "-m", "tests.support.vllm_standin", f"--port={self.port}", *flags]

    def ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/health", verify=False, trust_env=False).is_success


def on_vllm(*servers):
    """The settings of a detector, or of `kithguard serve`, that uses these servers."""
    return {"engine": "vllm", "engine_url": [server.url for server in servers], "model": MODEL}


@contextmanager
def serve(folder, *, vllm=None, **settings):
    """A ready `kithguard serve` on the stand-in. `vllm` holds the stand-in's options."""
    with Vllm(folder / "vllm.log", **(vllm or {})) as engine:
        own = {"data_dir": folder / "data", "admin_token": ADMIN_TOKEN, **on_vllm(engine), **settings}
        with Service("serve", folder / "serve.log", **own) as service:
            yield service


class Cluster:
    """Entering starts every part at once and waits until all are ready."""

    def __init__(
        self,
        folder,
        *,
        gateways=1,
        detectors=1,
        registries=1,
        vllms=1,
        own_detectors=(),
        redis=False,
        postgres=False,
        gateway=None,
        detector=None,
        vllm=None,
        every=None,
    ):
        """`own_detectors` names communities. The last four hold settings for each process of that kind."""
        self.folder = Path(folder)
        self.processes = []
        self._every = {"service_token": SERVICE_TOKEN, **(every or {})}
        with ExitStack() as self._stack:
            self.redis = self._own(Redis(self._log("redis"))) if redis else None
            self.postgres = self._stack.enter_context(Postgres()) if postgres else None
            self.vllms = [self._own(Vllm(self._log("vllm"), **(vllm or {}))) for _ in range(vllms)]
            model = (on_vllm(*self.vllms) if vllms else {}) | (detector or {})
            self.detectors = [self.add("detector", **model) for _ in range(detectors)]
            self.own_detectors = {id_: self.add("detector", **model) for id_ in own_detectors}
            pool = [each.grpc_address for each in self.detectors]
            pool += [f"{id_}={each.grpc_address}" for id_, each in self.own_detectors.items()]
            store = {
                "data_dir": self.folder / "data",
                "database_url": self.postgres.url() if postgres else None,
                "admin_token": ADMIN_TOKEN,
            }
            self.registries = [self.add("registry", detector=pool, **store) for _ in range(registries)]
            upstream = {
                "detector": pool,
                "registry": [each.grpc_address for each in self.registries],
                "redis_url": self.redis.url if redis else None,
            }
            self.gateways = [self.add("gateway", **upstream | (gateway or {})) for _ in range(gateways)]
            self._stack = self._stack.pop_all()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    @property
    def services(self):
        """Kithguard's own processes."""
        return [each for each in self.processes if isinstance(each, Service)]

    def add(self, kind, **settings):
        """Another service, not yet started, which ends with the cluster."""
        return self._own(Service(kind, self._log(kind), **self._every | settings))

    def start(self):
        """Starts whatever is not running."""
        for process in self.processes:
            process.start()
        for process in self.processes:
            process.wait_ready()
        return self

    def close(self):
        self._stack.close()

    def _own(self, process):
        self.processes.append(self._stack.enter_context(closing(process)))
        return process

    def _log(self, kind):
        return self.folder / f"{kind}-{len(self.processes)}.log"
