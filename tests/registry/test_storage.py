"""What the store promises, with real processes, on SQLite and on PostgreSQL."""

import random
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import exc, select

from kithguard.core.errors import InvalidRequest, Unavailable
from kithguard.core.settings import StoreSettings
from kithguard.registry import (
    sessions,  # noqa: F401 (defines its table)
    tables,
)
from kithguard.registry.blobs import Blobs
from kithguard.registry.database import Database, migrate
from tests.registry.harness import ADMIN, HOME, Person, Site, expect, png
from tests.support.needs import ROOT
from tests.support.postgres import Postgres


@pytest.fixture
def start_writer():
    started = []

    def start(task, settings):
        command = [
            sys.executable,
            "-m",
            "tests.registry.writer",
            task,
            settings.data_dir,
            settings.database_url or "",
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(subprocess.Popen(command, cwd=ROOT, text=True, bufsize=1, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def test_the_migrations_give_the_schema_that_the_code_uses(site):
    with site.registry.database.reading() as sql:
        assert compare_metadata(MigrationContext.configure(sql), tables.metadata) == []


def test_processes_that_start_at_once_migrate_and_seed_once(settings, start_writer):
    starters = [start_writer("open", settings) for _ in range(3)]
    assert [starter.stdout.readline() for starter in starters] == ["ready\n"] * 3
    for starter in starters:
        starter.stdin.write("\n")
    assert [starter.wait(120) for starter in starters] == [0, 0, 0]
    with Site(replace(settings, admin_token=None)) as site:
        admin = Person(site.http, (settings.data_dir / "admin-token").read_text().strip())
        assert len(expect(200, admin.get("/v1/tokens"))) == 1
        assert len(expect(200, admin.get("/v1/communities/dwarfism/versions"))) == 1


def test_a_restart_leaves_a_communitys_edits_alone(settings):
    with Site(settings) as site:
        site.admin.release("dwarfism", title="Our own words")
        expect(200, site.admin.post("/v1/communities/blind-low-vision/retire"))
    with Site(settings) as site:
        communities = site.registry.snapshot().communities
    assert list(communities) == ["dwarfism", "general"]
    assert communities["dwarfism"].guideline.title == "Our own words"


def test_of_two_simultaneous_publishes_one_wins(site, admin, start_writer):
    admin.release()
    rivals = [start_writer("publish", site.settings) for _ in range(2)]
    assert [rival.stdout.readline() for rival in rivals] == ["ready\n"] * 2
    for _ in range(15):
        drafts = [admin.draft(title=title) for title in ("Mine", "Theirs")]
        for rival, draft in zip(rivals, drafts, strict=True):
            rival.stdin.write(f"{draft}\n")
        outcomes = [rival.stdout.readline().strip() for rival in rivals]
        assert sorted(outcomes) == ["conflict", "published"]
        assert admin.published()["version"] == drafts[outcomes.index("published")]


def test_simultaneous_drafts_each_get_a_number(admin):
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(lambda n: admin.draft(title=f"Draft {n}"), range(24))) == list(range(1, 25))


def acknowledged_until_a_crash(writer, crash, acknowledged, pause):
    lines = [writer.stdout.readline() for _ in range(12)]
    time.sleep(pause)
    crash()
    for line in [*lines, *writer.stdout]:
        if line.endswith("\n"):
            kind, name = line.split()
            acknowledged[kind].add(name)


def check_nothing_is_lost(site, acknowledged):
    admin = site.admin
    versions, audit = (admin.get(f"{HOME}/{part}").json() for part in ("versions", "audit"))
    stored = {
        "drafted": {str(each["version"]) for each in versions},
        "published": {str(each["version"]) for each in versions if each["published_at"]},
        "example": {each["id"] for each in admin.get(f"{HOME}/examples").json()},
        "token": {each["id"] for each in admin.get("/v1/tokens").json()},
    }
    for kind, names in stored.items():
        assert acknowledged[kind] and acknowledged[kind] <= names
    # Nor is anything half done.
    for action in ("drafted", "published"):
        assert stored[action] == {str(entry["version"]) for entry in audit if entry["action"] == action}
    assert admin.published()["version"] == max(map(int, stored["published"]))
    assert {site.registry.blobs.get(f"examples/{name}") for name in stored["example"]} == {png()}


def test_killing_a_writer_loses_nothing_acknowledged(settings, start_writer):
    acknowledged, pauses = defaultdict(set), random.Random(0)
    for _ in range(3):
        writer = start_writer("churn", settings)
        acknowledged_until_a_crash(writer, writer.kill, acknowledged, pauses.uniform(0, 0.1))
    with Site(settings) as site:
        check_nothing_is_lost(site, acknowledged)


def test_killing_postgresql_loses_nothing_and_the_registry_reconnects(tmp_path, start_writer):
    acknowledged = defaultdict(set)
    with Postgres() as server, Site(StoreSettings(tmp_path, server.url(), admin_token=ADMIN)) as site:
        acknowledged_until_a_crash(start_writer("churn", site.settings), server.kill, acknowledged, 0.05)
        assert expect(503, site.admin.get(HOME))["code"] == "unavailable"
        with pytest.raises(Unavailable):
            site.registry.snapshot()
        server.start()
        check_nothing_is_lost(site, acknowledged)


def test_a_frozen_postgresql_is_an_outage_and_not_a_hang(tmp_path):
    with Postgres() as server:
        database = Database(StoreSettings(tmp_path, f"{server.url()}?connect_timeout=2"), patience=1)
        with database.reading() as sql:
            assert sql.scalar(select(1)) == 1
        server.freeze()
        with pytest.raises(Unavailable), database.reading() as sql:
            sql.scalar(select(1))
        server.thaw()
        with database.reading() as sql:
            assert sql.scalar(select(1)) == 1
        database.close()


def test_the_database_itself_refuses_to_rewrite_history(site):
    statements = ["UPDATE {} SET version = version", "DELETE FROM {}"]
    statements.append(
        "TRUNCATE {} CASCADE" if site.settings.database_url else "REPLACE INTO {0} SELECT * FROM {0}"
    )
    for table in ("audit", "versions", "publications"):
        for statement in statements:
            with (
                pytest.raises(exc.IntegrityError, match="append-only"),
                site.registry.database.writing() as sql,
            ):
                sql.exec_driver_sql(statement.format(table))


def test_sqlite_syncs_every_commit(tmp_path):
    database = Database(StoreSettings(tmp_path))
    with database.reading() as sql:
        modes = [sql.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "synchronous")]
    database.close()
    assert modes == ["wal", 2]


def test_a_database_from_a_newer_release_is_refused(site):
    with site.registry.database.writing() as sql:
        sql.exec_driver_sql("UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(Unavailable, match="newer Kithguard"):
        migrate(site.settings)


def test_a_store_that_cannot_be_used_names_the_cause(tmp_path):
    (tmp_path / "kithguard.db").write_text("Not a database. " * 100)
    with pytest.raises(Unavailable, match="not a database"):
        migrate(StoreSettings(tmp_path))
    with pytest.raises(Unavailable, match="as the data folder"):
        migrate(StoreSettings(tmp_path / "kithguard.db"))
    with pytest.raises(InvalidRequest, match="should look like") as refusal:
        migrate(StoreSettings(tmp_path, "mysql://user:password@127.0.0.1/name"))
    assert "password" not in refusal.value.detail


def test_blobs_go_wherever_fsspec_can_put_them(tmp_path):
    blobs = Blobs(StoreSettings(tmp_path, blob_url=f"memory://{tmp_path.name}"))
    blobs.put("examples/one", b"image")
    assert blobs.get("examples/one") == b"image"
    blobs.delete("examples/one")
    with pytest.raises(Unavailable):
        blobs.get("examples/one")
