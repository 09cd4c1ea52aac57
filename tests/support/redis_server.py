"""A real Redis server of the test's own, on a free port. It keeps nothing across a restart."""

from contextlib import suppress

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support.needs import program
from tests.support.processes import Process


class Redis(Process):
    def __init__(self, log_file):
        self._program = program("redis-server")
        super().__init__(log_file)
        self.port = self.reserve_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, socket_timeout=30, retry=Retry(NoBackoff(), 1))

    def command(self):
        where = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", self.log_file.parent]
        return [self._program, *where, "--save", ""]

    def ready(self):
        with suppress(redis.RedisError):
            return self.client.ping()

    def close(self):
        self.client.close()
        super().close()
