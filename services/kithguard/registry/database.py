"""Transactions and migrations, the same on SQLite and PostgreSQL."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, func, make_url, select, update

from kithguard.core.errors import InvalidRequest, Unavailable
from kithguard.core.settings import StoreSettings
from kithguard.registry.tables import state

_PATIENCE = 10.0
_MIGRATION_PATIENCE = 600.0
_MIGRATION_LOCK = int.from_bytes(b"kithgard")
# A writer that froze would otherwise hold up every other one for good.
_IDLE_WRITER_LIMIT = "60s"


class Database:
    def __init__(self, settings: StoreSettings, patience: float = _PATIENCE) -> None:
        """Connects on first use. No one call to the database waits longer than `patience` seconds."""
        self._on_sqlite = not settings.database_url
        if settings.database_url:
            # Imported here: the driver is slow to load, and SQLite needs none of it.
            from kithguard.registry.postgres import open_postgres

            self.engine = open_postgres(_postgres_url(settings.database_url), patience)
        else:
            self.engine = _open_sqlite(data_folder(settings) / "kithguard.db", patience)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Every query sees the same moment."""
        with self._connection() as connection:
            if self._on_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Writers take turns, in every process. The write is on disk when the block ends."""
        with self.transaction() as connection:
            connection.execute(update(state).values(revision=state.c.revision + 1))
            yield connection

    @contextmanager
    def aside(self) -> Iterator[Connection]:
        """For what nobody watches. Each statement commits alone, so it holds no lock between two calls."""
        with self._connection() as connection:
            # Without a BEGIN, SQLite does so already.
            yield (
                connection if self._on_sqlite else connection.execution_options(isolation_level="AUTOCOMMIT")
            )

    def scrub(self) -> bool:
        """Empties SQLite's log, which still holds deleted rows. False if a reader or writer is in the way."""
        if not self._on_sqlite:
            return True
        with self._connection() as connection:
            usual = connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
            # Writers wait for as long as this does.
            connection.exec_driver_sql("PRAGMA busy_timeout = 500")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {usual}")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """For what gateways do not watch. On PostgreSQL the caller takes its own lock."""
        with self._connection() as connection:
            if self._on_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(
                    f"SET LOCAL idle_in_transaction_session_timeout = '{_IDLE_WRITER_LIMIT}'"
                )
            yield connection
            connection.commit()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except exc.TimeoutError as error:
            raise Unavailable("The registry's database is too busy to answer.", retry_after=1) from error
        except exc.DBAPIError as error:
            if not (error.connection_invalidated or type(error) in (exc.OperationalError, exc.DatabaseError)):
                raise
            cause = str(error.orig).partition("\n")[0]
            raise Unavailable(f"The registry's database is unavailable: {cause}", retry_after=1) from error


def migrate(settings: StoreSettings) -> None:
    """Bring the schema up to date, all or nothing. Several processes may call this at once."""
    from alembic import command, config, util

    database = Database(settings, _MIGRATION_PATIENCE)
    try:
        with database.transaction() as connection:
            if not database._on_sqlite:
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            alembic = config.Config(attributes={"connection": connection})
            alembic.set_main_option("script_location", "kithguard.registry:migrations")
            command.upgrade(alembic, "head")
    except util.CommandError as error:
        raise Unavailable(f"The database was written by a newer Kithguard; upgrade. ({error})") from error
    finally:
        database.close()


def data_folder(settings: StoreSettings) -> Path:
    folder = settings.data_dir.expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(f"Cannot use {folder} as the data folder: {error.strerror}.") from None
    return folder


def _postgres_url(text: str) -> URL:
    try:
        url = make_url(text)
        if url.get_backend_name() in ("postgresql", "postgres"):
            return url
    except (exc.ArgumentError, ValueError):
        pass
    # The URL may hold a password, so it is not quoted.
    raise InvalidRequest("The database URL should look like postgresql://user@host/name. Omit it for SQLite.")


def _open_sqlite(path: Path, patience: float) -> Engine:
    try:
        # SQLite gives its other files the same permissions. Closing a second handle to a database that
        # is open would drop this process's locks on it, so an existing file is left alone.
        path.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        pass
    except OSError as error:
        raise Unavailable(f"Cannot create {path}: {error.strerror}.") from None
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": patience, "isolation_level": None},
        pool_timeout=patience,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: Any) -> None:
        _use_write_ahead_log(connection, time.monotonic() + patience)
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA recursive_triggers = ON;"
            "PRAGMA secure_delete = ON;"
        )

    return engine


def _use_write_ahead_log(connection: sqlite3.Connection, deadline: float) -> None:
    """When two processes make the switch at once, SQLite fails one of them without waiting."""
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").close()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
