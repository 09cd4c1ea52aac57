"""A server process of the test's own, which can be killed, frozen and started again on the same ports."""

import json
import os
import signal
import socket
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import grpc
import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support.needs import ROOT

# Generous, because a busy machine is slow to load a model. Nothing waits this long unless it fails.
PATIENCE = 180


def wait_for(check, seconds=60):
    """Polls a function until it gives something true."""
    give_up = time.monotonic() + seconds
    while not (result := check()):
        if time.monotonic() > give_up:
            raise TimeoutError(f"Still false after {seconds} seconds: {check}")
        time.sleep(0.03)
    return result


class Process:
    """Subclasses give `command()` and `ready()`. Entering one starts it and waits until it is ready."""

    def __init__(self, log_file, env=None):
        self.log_file = Path(log_file)
        self.log_file.touch()
        self._env = env or {}
        self._ports = ExitStack()
        self._popen = None

    def __enter__(self):
        try:
            return self.start().wait_ready()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    def reserve_port(self):
        """Bound but not listening, so that nothing else is given the port while the server is down."""
        holder = self._ports.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    @property
    def pid(self):
        return self._popen.pid

    @property
    def running(self):
        return self._popen is not None and self._popen.poll() is None

    def start(self):
        """Does not wait, and does nothing if it is running."""
        if not self.running:
            inherited = {key: value for key, value in os.environ.items() if not key.startswith("KITHGUARD_")}
            with self.log_file.open("ab") as log:
                self._popen = subprocess.Popen(
                    self.command(),
                    env=inherited | self._env,
                    cwd=ROOT,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
        return self

    def wait_ready(self):
        with suppress(TimeoutError):
            if wait_for(lambda: not self.running or self.ready(), PATIENCE) and self.running:
                return self
        raise RuntimeError(f"{self.log_file.stem} did not become ready:\n{self.log()[-4000:]}")

    def send_signal(self, number):
        self._popen.send_signal(number)

    def wait_exit(self, seconds=60):
        return self._popen.wait(seconds)

    def stop(self):
        """SIGTERM. Gives the exit code."""
        self.send_signal(signal.SIGTERM)
        return self.wait_exit()

    def kill(self):
        self.send_signal(signal.SIGKILL)
        self.wait_exit()

    @contextmanager
    def frozen(self):
        """Connections stay open, and nothing answers."""
        self.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.send_signal(signal.SIGCONT)

    def close(self):
        if self.running:
            self.kill()
        self._ports.close()

    def log(self):
        """Standard output and error, over all its runs."""
        return self.log_file.read_text()

    def resident_mib(self):
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


class Service(Process):
    """`kithguard KIND`. Settings are keywords, as in `Service("serve", log, engine_url=[url])`."""

    def __init__(self, kind, log_file, *, env=None, trust=None, **settings):
        """`trust` is the authority that signed its certificate, if it has one."""
        super().__init__(log_file, env)
        self.kind, self.settings, self._trust = kind, settings, trust
        self.port, self.grpc_port = self.reserve_port(), self.reserve_port()
        self.url = f"{'https' if settings.get('tls_cert') else 'http'}://127.0.0.1:{self.port}"
        self.grpc_address = f"127.0.0.1:{self.grpc_port}"
        self.http = httpx.Client(
            base_url=self.url,
            verify=ssl.create_default_context(cafile=trust)
            if trust
            else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            timeout=PATIENCE,
            trust_env=False,
            # A kept connection would not survive a restart.
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    def command(self):
        settings = {"port": self.port, "grpc_port": self.grpc_port, **self.settings}
        flags = [
            f"--{name.replace('_', '-')}={each}"
            for name, value in settings.items()
            for each in (value if isinstance(value, list | tuple) else [value])
            if each is not None
        ]
        return [Path(sys.executable).with_name("kithguard"), self.kind, *flags]

    def channel(self):
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        if self._trust:
            trusted = grpc.ssl_channel_credentials(self._trust.read_bytes())
            return grpc.secure_channel(self.grpc_address, trusted, options)
        return grpc.insecure_channel(self.grpc_address, options)

    def status(self, path):
        """None while it does not answer."""
        with suppress(httpx.TransportError):
            return self.http.get(path, timeout=5).status_code

    def ready(self):
        return self.status("/readyz") == 200

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def entries(self):
        """The log, parsed, without a line that is still being written."""
        return [json.loads(line) for line in self.log().split("\n")[:-1]]

    def close(self):
        super().close()
        self.http.close()
