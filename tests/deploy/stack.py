"""Runs a rendered deployment's containers as processes, with loopback ports in place of its host names.

Kithguard's processes can import only what their image installs. vLLM is the stand-in.
"""

import re
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from importlib import metadata

import httpx
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from deploy.requirements import requirements
from tests.deploy.rendering import DEPLOY
from tests.support.cluster import Vllm
from tests.support.needs import ROOT, program
from tests.support.postgres import Postgres
from tests.support.processes import Process, Service
from tests.support.redis_server import Redis

# Not None in sys.modules, which scipy takes for a library that is loaded.
_HIDE = """
import sys
from importlib.machinery import PathFinder

class Finder(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name in {missing} else super().find_spec(name, path, target)

sys.meta_path[sys.meta_path.index(PathFinder)] = Finder
"""


@cache
def modules_missing_from_the_small_image():
    installed = {("kithguard", "")}
    waiting = list(map(Requirement, requirements(ROOT / "pyproject.toml", "services")))
    while waiting:
        wanted = waiting.pop()
        for extra in ["", *wanted.extras]:
            if (key := (canonicalize_name(wanted.name), extra)) not in installed:
                installed.add(key)
                needs = map(Requirement, metadata.requires(wanted.name) or [])
                waiting += [
                    each for each in needs if not each.marker or each.marker.evaluate({"extra": extra})
                ]
    return sorted(
        module
        for module, packages in metadata.packages_distributions().items()
        if not any((canonicalize_name(package), "") in installed for package in packages)
    )


class _Kithguard(Service):
    def __init__(self, container, folder):
        missing = [] if container.has_torch else modules_missing_from_the_small_image()
        (folder / "sitecustomize.py").write_text(_HIDE.format(missing=missing))
        volumes = {"KITHGUARD_DATA_DIR": "data", "KITHGUARD_ADAPTER_DIR": "adapters"}
        self.env = container.env | {name: str(folder.parent / volume) for name, volume in volumes.items()}
        self.env["PYTHONPATH"] = str(folder)
        _, kind, *self._flags = container.command
        super().__init__(kind, folder / f"{kind}.log", env=self.env)

    def command(self):
        return super().command() + self._flags

    def ready(self):
        """Stricter than /readyz: it also reaches every service that it was told of."""
        down = r"(?m)^kithguard_dependency_up.* 0.0$"
        return super().ready() and not re.search(down, self.http.get("/metrics").text)


class _Redis(Redis):
    def __init__(self, container, folder):
        super().__init__(folder / "redis.log")
        self._flags = container.command[1:]
        password = self._flags[self._flags.index("--requirepass") + 1]
        self.client.get_connection_kwargs()["password"] = password

    def command(self):
        return super().command() + self._flags


class _Proxy(Process):
    def __init__(self, container, folder):
        super().__init__(folder / "proxy.log")
        self._command = [program("nginx"), *container.command[1:], "-c", folder / "nginx.conf"]
        self.port, self.grpc_port = self.reserve_port(), self.reserve_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def configure(self, localised):
        text = (DEPLOY / "nginx.conf").read_text().replace("/tmp/", f"{self.log_file.parent}/")
        text = text.replace("listen 8080", f"listen 127.0.0.1:{self.port}")
        text = text.replace("listen 50051", f"listen 127.0.0.1:{self.grpc_port}")
        # No name is left to look up, and without workers nothing outlives a kill.
        text = re.sub(r"resolver .*", "", text)
        self._command[-1].write_text(f"master_process off;\n{localised(text)}")

    def command(self):
        return self._command

    def ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/readyz", trust_env=False).is_success


@contextmanager
def running(containers, folder):
    """Yields the ready processes, by name."""
    with ExitStack() as stack:
        processes, ports = {}, {}
        for name, container in containers.items():
            (home := folder / name).mkdir()
            match container.command:
                case ["kithguard", *_]:
                    process = _Kithguard(container, home)
                    ports |= {f"{name}:8080": process.port, f"{name}:50051": process.grpc_port}
                case ["vllm", *_]:
                    process = Vllm(home / "vllm.log", key=container.env["VLLM_API_KEY"], log_odds=-4)
                    ports[f"{name}:8000"] = process.port
                case ["redis-server", *_]:
                    process = _Redis(container, home)
                    ports[f"{name}:6379"] = process.port
                case ["nginx", *_]:
                    process = _Proxy(container, home)
                case _:
                    continue
            processes[name] = stack.enter_context(closing(process))
        if "postgres" in containers:
            postgres = stack.enter_context(Postgres())
            database = containers["postgres"].env["POSTGRES_USER"]
            ports[f"postgres:5432/{database}"] = postgres.new_database().rpartition(":")[2]

        def localised(text):
            return re.sub(r"[a-z][\w-]*:\d+(/[a-z]+)?", lambda found: f"127.0.0.1:{ports[found[0]]}", text)

        for process in processes.values():
            if isinstance(process, _Kithguard):
                for name, value in process.env.items():
                    process.env[name] = localised(value)
            elif isinstance(process, _Proxy):
                process.configure(localised)
            process.start()
        yield {name: process.wait_ready() for name, process in processes.items()}
