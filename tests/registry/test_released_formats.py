"""Each folder of released/ was written by that release, with the replies that it gave."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command, config
from sqlalchemy import MetaData, create_engine, delete, insert, select, text

from kithguard.registry.database import Database
from tests.registry.harness import HOME, Person, Site, expect

RELEASES = sorted((Path(__file__).parent / "released").iterdir())
every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def restore(release, settings):
    shutil.copytree(release / "blobs", settings.data_dir / "blobs")
    file = settings.data_dir / "kithguard.db"
    with closing(sqlite3.connect(file)) as database:
        database.executescript((release / "kithguard.sql").read_text(encoding="utf-8"))
    if settings.database_url:
        copy_to_postgres(create_engine(f"sqlite:///{file}"), Database(settings))


def copy_to_postgres(source, target):
    with source.connect() as old, target.engine.begin() as new:
        alembic = config.Config(attributes={"connection": new})
        alembic.set_main_option("script_location", "kithguard.registry:migrations")
        command.upgrade(alembic, old.scalar(text("SELECT version_num FROM alembic_version")))
        (schema := MetaData()).reflect(new)
        for table in schema.sorted_tables:
            # The migrations put a first row in some.
            if new.execute(select(table)).first():
                new.execute(delete(table))
            if rows := old.execute(select(table)).mappings().all():
                new.execute(insert(table), [dict(row) for row in rows])
        new.execute(text("SELECT setval('audit_id_seq', (SELECT max(id) FROM audit))"))
    source.dispose()
    target.close()


def holds(now, then):
    """A reply may have gained fields."""
    if isinstance(then, dict):
        return all(holds(now[field], value) for field, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@every_release
def test_a_released_store_opens_whole(release, settings):
    restore(release, settings)
    then = json.loads((release / "replies.json").read_text(encoding="utf-8"))
    with Site(settings) as site:
        # Queued images expire.
        site.later = then.get("written_at", time.time()) - time.time()
        for path, reply in then["replies"].items():
            assert holds(expect(200, site.admin.get(path)), reply), path
        (example,) = then["replies"][f"{HOME}/examples"]
        key = f"examples/{example['id']}"
        assert site.registry.blobs.get(key) == (release / "blobs" / key).read_bytes()
        # Its approvals are bound to a content hash, which must not have changed.
        assert expect(200, Person(site.http, then["maintainer_token"]).publish(3))["state"] == "published"


@every_release
def test_a_released_export_imports_whole(release, admin):
    then = json.loads((release / "replies.json").read_text(encoding="utf-8"))["replies"]
    expect(201, admin.post("/v1/imports", content=(release / "export.zip").read_bytes()))
    for path in (HOME, f"{HOME}/versions"):
        assert holds(expect(200, admin.get(path)), then[path])
    assert [example["prompt"] for example in expect(200, admin.get(f"{HOME}/examples"))] == ["a deaf chef"]
