"""promtool runs the rules over made-up series, one sample a minute, and says which alerts fire."""

import json
import re

import pytest
import yaml

from tests.deploy.rendering import ALERTS, alert_rules, of_kind, run
from tests.support.needs import ROOT, program

END = 170
PUBLISH = END - 40


def series(metric, *values, job="kithguard-gateway", **labels):
    """Each of `values` is a level, or (minute, level) from that minute on. A counter's level is its rate."""
    changes = dict(value if isinstance(value, tuple) else (0, value) for value in values)
    level, total, samples = None, 0, []
    for minute in range(END + 1):
        level = changes.get(minute, level)
        total = 0 if level is None else total + level
        samples.append("_" if level is None else total if metric.endswith(("_total", "_bucket")) else level)
    return metric, {"job": job, "instance": "a"} | labels, " ".join(map(str, samples))


def lately(minutes, level):
    return END - minutes, level


def dependency(name, minutes_down):
    return [series("kithguard_dependency_up", 1, lately(minutes_down, 0), dependency=name)]


def share(metric, label, good, bad, percent, **labels):
    return [
        series(metric, 100 - percent, **{label: good}, **labels),
        series(metric, percent, **{label: bad}, **labels),
    ]


def unchecked(rate):
    return [
        series("kithguard_unchecked_total", rate, community="deaf"),
        series("kithguard_decisions_total", 100 - rate, community="deaf", decision="allow"),
    ]


def slow(percent):
    counts = {"10.0": 50, "30.0": 100 - percent, "60.0": 100, "+Inf": 100}
    return [series("kithguard_stage_seconds_bucket", n, stage="detect", le=le) for le, n in counts.items()]


def lagging(minutes):
    return [
        series("kithguard_guideline_version", 1, lately(minutes, 2), community="deaf"),
        series("kithguard_guideline_version", 1, community="deaf", instance="b"),
    ]


def flags(before, after, *, images=100, published=PUBLISH, restarted=False):
    """The flag rate goes from `before` to `after` at the minute PUBLISH."""
    levels = {
        ("kithguard_decisions_total", "review"): (images * before, images * after),
        ("kithguard_decisions_total", "allow"): (images * (1 - before), images * (1 - after)),
        ("kithguard_guideline_version", ""): (1, 2),
    }
    made = []
    for (metric, decision), (old, new) in levels.items():
        change = PUBLISH if decision else published
        labels = {"community": "deaf", "decision": decision}
        made.append(series(metric, old, (change, None if restarted else new), **labels))
        if restarted:
            made.append(series(metric, (change, new), instance="b", **labels))
    return made


def errors(percent):
    return share("kithguard_requests_total", "status", "401", "503", percent, job="kithguard-registry")


def refusals(code, percent):
    return share("kithguard_moderations_total", "outcome", "allow", code, percent)


def queueing(result, minutes):
    return [series("kithguard_review_queued_total", 0, lately(minutes, 1), result=result)]


def fill(level):
    return [series("kithguard_review_fill", level, cap="size", job="kithguard-registry")]


def webhooks(percent):
    return share(
        "kithguard_webhooks_total", "result", "delivered", "failed", percent, job="kithguard-registry"
    )


def unused(minutes):
    return [series("kithguard_unused_detectors_total", 0, lately(minutes, 1), community="deaf", harm="aid")]


def waiting(hours):
    return [series("kithguard_job_wait_seconds", hours * 3600, job="kithguard-trainer")]


def attempt(outcome, minutes_ago):
    once = 0, lately(minutes_ago, 1), lately(minutes_ago - 1, 0)
    return [series("kithguard_training_attempts_total", *once, outcome=outcome, job="kithguard-trainer")]


# For each alert: the situations in which it alone fires, and near misses in which none does.
CASES = {
    "NoGateway": (
        [[series("up", 1, lately(3, 0))], [series("up", 1, lately(10, None))]],
        [[series("up", 1, lately(1, 0))], [series("up", 1, lately(3, 0)), series("up", 1, instance="b")]],
    ),
    "DetectorDown": ([dependency("detector:default", 3)], [dependency("detector:default", 1)]),
    "CommunityUnchecked": ([unchecked(10), unchecked(100)], [unchecked(1), unchecked(0)]),
    "RegistryStale": (
        [[series("kithguard_snapshot_age_seconds", 1, lately(0, 310))]],
        [[series("kithguard_snapshot_age_seconds", 1, lately(0, 120)), *dependency("registry", 2)]],
    ),
    "ServerErrors": ([errors(10)], [errors(1)]),
    "Overloaded": ([refusals("overloaded", 10)], [refusals("overloaded", 1), refusals("rate_limited", 50)]),
    "Slow": ([slow(10)], [slow(1)]),
    "ReplicaDown": (
        [[series("up", 1, lately(21, 0), job="kithguard-vllm")]],
        [[series("up", 1, lately(15, 0), job="kithguard-vllm")], [series("up", 0, job="other")]],
    ),
    "RedisDown": ([dependency("redis", 11)], [dependency("redis", 5)]),
    "VersionsDiffer": ([lagging(6)], [lagging(1)]),
    "NotQueueing": ([queueing("full", 15)], [queueing("unavailable", 2), queueing("queued", 15)]),
    "ReviewQueueFilling": ([fill(0.9)], [fill(0.7)]),
    "WebhooksFailing": ([webhooks(90)], [webhooks(10)]),
    "DetectorUnused": ([unused(20)], [unused(5)]),
    "JobWaiting": ([waiting(hours=5)], [waiting(hours=1)]),
    "TrainingFailed": ([attempt("failed", 10)], [attempt("failed", 90), attempt("refused", 10)]),
    "FlagRateRose": (
        [flags(0.1, 0.2), flags(0, 0.05), flags(0.05, 1, images=0.5), flags(0.1, 0.3, restarted=True)],
        [
            flags(0.1, 0.12, images=100_000),
            flags(0.1, 0.3, images=0.5),
            flags(0.1, 0.5, published=END + 1),
            flags(0.1, 0.5, published=20),
        ],
    ),
    "FlagRateFell": (
        [flags(0.2, 0.1), flags(0.05, 0), flags(1, 0.5)],
        [flags(0.1, 0.1), flags(0.1, 0, images=0.5), flags(0.1, 0, published=END + 1), flags(0, 0, images=0)],
    ),
}


def situation(inputs, firing, **extra_labels):
    if not any(metric == "up" and labels["job"] == "kithguard-gateway" for metric, labels, _ in inputs):
        inputs = [*inputs, series("up", 1)]
    written = []
    for metric, labels, values in inputs:
        pairs = ",".join(f'{name}="{value}"' for name, value in (extra_labels | labels).items() if value)
        written.append({"series": f"{metric}{{{pairs}}}", "values": values})
    check = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": f"{END}m",
        "exp_samples": [{"labels": f'{{alertname="Kithguard{name}"}}', "value": 1} for name in firing],
    }
    return {"interval": "1m", "input_series": written, "promql_expr_test": [check]}


def promtool_test(folder, rules, situations):
    named = [each | {"name": f"situation {number}"} for number, each in enumerate(situations)]
    (folder / "test.yaml").write_text(json.dumps({"rule_files": [str(rules)], "tests": named}))
    return run(program("promtool"), "test", "rules", folder / "test.yaml")


def test_promtool_accepts_the_rules():
    assert "SUCCESS" in run(program("promtool"), "check", "rules", ALERTS)


def test_every_alert_has_cases_and_is_documented():
    alerts = {rule["alert"] for rule in alert_rules() if "alert" in rule}
    assert alerts == {f"Kithguard{name}" for name in CASES}
    assert alerts == set(re.findall(r"(?m)^### (Kithguard\w+)$", (ROOT / "docs/runbook.md").read_text()))
    assert alerts == set(re.findall(r"(?m)^\| `(Kithguard\w+)`", (ROOT / "docs/monitoring.md").read_text()))


@pytest.mark.parametrize("alert", CASES)
def test_an_alert_fires_when_it_should_and_not_on_near_misses(tmp_path, alert):
    firing, quiet = CASES[alert]
    situations = [situation(each, [alert]) for each in firing] + [situation(each, []) for each in quiet]
    assert "SUCCESS" in promtool_test(tmp_path, ALERTS, situations)


def test_the_charts_rules_watch_its_own_namespace_only(tmp_path, charts):
    rules = tmp_path / "rules.yaml"
    spec = of_kind(charts["full"], "PrometheusRule")["kithguard"]["spec"]
    rules.write_text(yaml.safe_dump(spec))
    expressions = " ".join(rule["expr"] for group in spec["groups"] for rule in group["rules"])
    assert all('namespace="moderation"' in each for each in re.findall(r"{[^}]*}", expressions))
    inputs = [*flags(0.1, 0.2), *dependency("redis", 11)]
    situations = [
        situation(inputs, ["FlagRateRose", "RedisDown"], namespace="moderation"),
        situation(inputs, ["NoGateway"], namespace="staging"),
    ]
    assert "SUCCESS" in promtool_test(tmp_path, rules, situations)
