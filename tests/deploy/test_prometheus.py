"""A real Prometheus scrapes the real services, and finds what the alerts and the dashboard ask for."""

import base64
import json
import re
from contextlib import suppress

import httpx
import pytest
import yaml

from tests.deploy.rendering import ALERTS, CHART, DEPLOY, alert_rules, of_kind, run
from tests.support.cluster import ADMIN_TOKEN, Cluster, bearer
from tests.support.images import encoded, scene
from tests.support.needs import ROOT, program
from tests.support.processes import Process, wait_for

DASHBOARD = json.loads((CHART / "files" / "dashboard.json").read_text())
# vLLM's own, which the stand-in does not have.
VLLM_QUEUE = "vllm:num_requests_waiting"
# These have no series until something happens that this cluster does not see.
RARE = ("kithguard_unused_detectors_total", "kithguard_webhooks_total")


class Prometheus(Process):
    """Compose's configuration, with loopback addresses in place of DNS."""

    def __init__(self, folder, services):
        super().__init__(folder / "prometheus.log")
        self.address = f"127.0.0.1:{self.reserve_port()}"
        config = yaml.safe_load((DEPLOY / "prometheus.yaml").read_text())
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
        config["rule_files"] = [str(ALERTS.with_name(name)) for name in config["rule_files"]]
        for job in config["scrape_configs"]:
            (kind,) = job.pop("dns_sd_configs")[0]["names"]
            targets = [f"127.0.0.1:{each.port}" for each in services if each.kind == kind]
            job["static_configs"] = [{"targets": targets}]
        (folder / "prometheus.yaml").write_text(yaml.safe_dump(config))

    def command(self):
        return [
            program("prometheus"),
            f"--config.file={self.log_file.with_suffix('.yaml')}",
            f"--storage.tsdb.path={self.log_file.with_suffix('')}",
            f"--web.listen-address={self.address}",
        ]

    def ready(self):
        with suppress(httpx.HTTPError):
            return self.query("up")

    def get(self, path, **parameters):
        reply = httpx.get(f"http://{self.address}/api/v1/{path}", params=parameters, trust_env=False)
        return reply.raise_for_status().json()["data"]

    def query(self, expression):
        filled = expression.replace("$namespace", ".*").replace("$__rate_interval", "1m")
        return self.get("query", query=filled)["result"]


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    """It has seen verdicts, an overload and an outage."""
    program("prometheus")
    folder = tmp_path_factory.mktemp("monitored")
    options = {"own_detectors": ["dwarfism"], "gateway": {"max_requests": 1}, "vllm": {"log_odds": 4}}
    cluster = Cluster(folder, redis=True, **options)
    cluster.add("trainer", data_dir=folder / "data", detector=cluster.detectors[0].grpc_address)
    with cluster, Prometheus(folder, cluster.services) as server:
        item = {"image": base64.b64encode(encoded(scene())).decode(), "prompt": "a lake"}

        def post(path, body):
            return cluster.gateways[0].http.post(path, json=body, headers=bearer(ADMIN_TOKEN)).status_code

        cluster.own_detectors["dwarfism"].kill()
        assert post("/v1/moderate/batch", {"items": [item, item]}) == 200
        assert post("/v1/moderate", item | {"communities": ["dwarfism"]}) == 503
        assert post("/v1/moderate", item) == 200
        wait_for(lambda: server.query('rate(kithguard_request_seconds_count{route="/v1/moderate"}[1m])'))
        wait_for(lambda: server.query('kithguard_requests_total{route="/v1/moderate", status="200"}'))
        wait_for(lambda: server.query('kithguard_stage_seconds_count{stage="model"}'))
        yield server


def selectors(expression):
    return re.findall(r"[\w:]+{[^}]*}", expression)


def test_promtool_accepts_the_configuration():
    assert "SUCCESS" in run(
        program("promtool"), "check", "config", "--syntax-only", DEPLOY / "prometheus.yaml"
    )


def test_every_service_is_scraped(prometheus):
    jobs = {each["metric"]["job"] for each in prometheus.query("max_over_time(up[5m]) == 1")}
    assert jobs == {"kithguard-gateway", "kithguard-detector", "kithguard-registry", "kithguard-trainer"}


def test_every_rule_evaluates_and_selects_series_that_exist(prometheus):
    loaded = [rule for group in prometheus.get("rules")["groups"] for rule in group["rules"]]
    assert [rule["health"] for rule in loaded] == ["ok"] * len(alert_rules())
    recorded = {rule.get("record") for rule in alert_rules()}
    for rule in alert_rules():
        for selector in selectors(rule["expr"]):
            assert selector.partition("{")[0] in {*recorded, *RARE} or prometheus.query(selector), selector


def test_a_dead_detector_starts_its_alert(prometheus):
    assert wait_for(
        lambda: prometheus.query('ALERTS{alertname="KithguardDetectorDown", dependency="detector:dwarfism"}')
    )


def test_every_panel_has_data(prometheus):
    for panel in DASHBOARD["panels"]:
        for target in panel["targets"]:
            excused = any(name in target["expr"] for name in (VLLM_QUEUE, *RARE))
            assert prometheus.query(target["expr"]) or excused, panel["title"]
    (publishes,) = DASHBOARD["annotations"]["list"]
    assert prometheus.query(publishes["expr"]) == []
    assert all(map(prometheus.query, selectors(publishes["expr"])))


def test_the_chart_ships_the_same_dashboard(charts):
    (file,) = of_kind(charts["full"], "ConfigMap")["kithguard-dashboard"]["data"].values()
    assert json.loads(file) == DASHBOARD


def test_the_docs_list_exactly_the_metrics_that_exist(prometheus):
    served = {name.removesuffix("_total") for name in prometheus.get("metadata") if "kithguard_" in name}
    listed = re.findall(r"(?m)^\| `(kithguard_\w+?)(?:_total)?`", (ROOT / "docs/monitoring.md").read_text())
    assert served == set(listed) >= {name.removesuffix("_total") for name in RARE}
