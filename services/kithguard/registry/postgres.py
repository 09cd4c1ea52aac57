"""Connects to PostgreSQL so that no call can hang."""

from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from sqlalchemy import URL, Engine, create_engine, event

T = TypeVar("T")

_CONNECT_SECONDS = 3


def open_postgres(url: URL, patience: float) -> Engine:
    class Impatient(psycopg.Connection[Any]):
        """A frozen server still acknowledges packets and enforces no timeout, so the client must."""

        def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
            try:
                return super().wait(gen, interval, timeout or patience)
            except psycopg.OperationalError:
                self.close()
                raise

    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        pool_pre_ping=True,
        pool_timeout=patience,
        hide_parameters=True,
    )

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: Any, _record: Any, arguments: Any, options: dict[str, Any]) -> Impatient:
        return Impatient.connect(*arguments, **{"connect_timeout": _CONNECT_SECONDS, **options})

    return engine
