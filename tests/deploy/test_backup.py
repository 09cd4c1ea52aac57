"""The runbook's own commands, against running services."""

import base64
import os
import shutil
from pathlib import Path

import pytest

from tests.deploy.rendering import Refused, documented, run
from tests.support.cluster import ADMIN_TOKEN, Cluster, bearer
from tests.support.images import encoded, scene
from tests.support.needs import program
from tests.support.processes import wait_for

GENERAL = "/v1/communities/general"


def follow_runbook(heading, **variables):
    tool = program("pg_dump" if "PostgreSQL" in heading else "sqlite3")
    path = f"{Path(tool).parent}{os.pathsep}{os.environ['PATH']}"
    run("sh", "-c", documented("runbook.md", heading), env=os.environ | variables | {"PATH": path})


@pytest.mark.parametrize("database", ["SQLite", "PostgreSQL"])
def test_a_backup_brings_back_versions_tokens_and_images(tmp_path, database):
    with Cluster(tmp_path, postgres=database == "PostgreSQL") as cluster:
        (registry,), (gateway,) = cluster.registries, cluster.gateways
        data = registry.settings["data_dir"]
        variables = {"DATA": data, "BACKUP": tmp_path / "the backup"}
        if cluster.postgres:
            variables["DATABASE_URL"] = cluster.postgres.url()

        def call(method, path, token=ADMIN_TOKEN, **options):
            return registry.http.request(method, path, headers=bearer(token), **options).raise_for_status()

        def publish(title):
            guideline = call("GET", GENERAL).json()["guideline"] | {"title": title}
            version = call("POST", f"{GENERAL}/versions", json=guideline).json()["version"]
            call("POST", f"{GENERAL}/versions/{version}/publish")
            wait_for(lambda: gateway.metric("kithguard_guideline_version", community="general") == version)

        def assert_restored():
            assert call("GET", GENERAL, token).json()["guideline"]["title"] == "Before the backup"
            assert call("POST", f"{GENERAL}/versions/2/preview").json()["examples"] == 1
            wait_for(lambda: gateway.metric("kithguard_guideline_version", community="general") == 2)

        token = call("POST", "/v1/tokens", json={"name": "product", "role": "client"}).json()["token"]
        labelled = {"image": base64.b64encode(encoded(scene())).decode(), "labels": {"violence": False}}
        example = call("POST", f"{GENERAL}/examples", json=labelled).json()["id"]
        publish("Before the backup")
        follow_runbook(f"Back up {database}", **variables)
        assert variables["BACKUP"].stat().st_mode & 0o077 == 0

        call("DELETE", f"{GENERAL}/examples/{example}")
        publish("After the backup")
        with pytest.raises(Refused):
            follow_runbook(f"Back up {database}", **variables)
        with pytest.raises(Refused):
            follow_runbook(f"Restore {database}", **variables | {"BACKUP": tmp_path})
        assert call("GET", GENERAL).json()["version"] == 3

        follow_runbook(f"Restore {database}", **variables)
        registry.kill()
        registry.start().wait_ready()
        assert_restored()

        # The disk and the database are lost, and the registry has started afresh.
        registry.kill()
        shutil.rmtree(data)
        if cluster.postgres:
            variables["DATABASE_URL"] = registry.settings["database_url"] = cluster.postgres.new_database()
        registry.start().wait_ready()
        follow_runbook(f"Restore {database}", **variables)
        registry.kill()
        registry.start().wait_ready()
        assert_restored()
