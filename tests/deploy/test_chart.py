import kubernetes_validate
import pytest

from kithguard.transport import server
from tests.deploy.rendering import CHART, Refused, chart_containers, of_kind, pods, render, run
from tests.support.needs import program

every_variant = pytest.mark.parametrize("variant", ["default", "cpu", "full"])


def selects(selector, pod):
    return selector.items() <= pod["metadata"]["labels"].items()


def test_helm_lint_passes():
    assert "0 chart(s) failed" in run(program("helm"), "lint", "--strict", CHART)


@every_variant
def test_manifests_validate(charts, variant):
    # The Prometheus Operator's kinds are not part of Kubernetes.
    built_in = [each for each in charts[variant] if not each["apiVersion"].startswith("monitoring.")]
    assert {kubernetes_validate.validate(each, "1.34", strict=True) for each in built_in} == {"1.34"}


@every_variant
def test_pods_are_confined(charts, variant):
    for pod in pods(charts[variant]).values():
        spec = pod["spec"]
        assert spec["securityContext"]["runAsNonRoot"] and spec["securityContext"]["runAsUser"] > 0
        assert spec["enableServiceLinks"] is spec["automountServiceAccountToken"] is False
        for container in spec["containers"] + spec.get("initContainers", []):
            assert container["securityContext"]["readOnlyRootFilesystem"]
            mounted = {mount["name"] for mount in container["volumeMounts"]}
            assert mounted == {volume["name"] for volume in spec["volumes"]}


@every_variant
def test_each_service_and_budget_selects_its_own_deployment_alone(charts, variant):
    all_pods = pods(charts[variant])
    for name in all_pods:
        service = of_kind(charts[variant], "Service")[name]["spec"]
        budget = of_kind(charts[variant], "PodDisruptionBudget")[name]["spec"]
        for selector in (service["selector"], budget["selector"]["matchLabels"]):
            assert [other for other, pod in all_pods.items() if selects(selector, pod)] == [name]
        assert (service.get("clusterIP") == "None") == ("detector" in name or "vllm" in name)


def test_the_grace_period_outlasts_the_drain_and_calls_in_progress(charts):
    for name, container in chart_containers(charts["default"]).items():
        if container.command[0] == "kithguard":
            grace = pods(charts["default"])[name]["spec"]["terminationGracePeriodSeconds"]
            assert grace > int(container.env["KITHGUARD_DRAIN"]) + server._FINISH_SECONDS


def test_vllm_gets_a_gpu_and_shared_memory(charts):
    spec = pods(charts["default"])["kithguard-vllm"]["spec"]
    assert spec["containers"][0]["resources"]["limits"] == {"nvidia.com/gpu": 1}
    assert {"name": "shm", "mountPath": "/dev/shm"} in spec["containers"][0]["volumeMounts"]
    assert "kithguard-vllm" not in pods(charts["cpu"])


def test_a_detector_entry_inherits_from_the_default_and_can_override_it(charts):
    own = of_kind(charts["full"], "Deployment")["kithguard-detector-disability"]["spec"]
    assert (own["replicas"], own["template"]["spec"]["nodeSelector"]) == (3, {"pool": "cpu"})


def test_autoscalers_follow_the_queues_and_own_the_replica_count(charts):
    scalers = of_kind(charts["full"], "HorizontalPodAutoscaler")
    metrics = {name: each["spec"]["metrics"][0] for name, each in scalers.items()}
    assert metrics.pop("kithguard-gateway")["resource"]["name"] == "cpu"
    assert {name: each["pods"]["metric"]["name"] for name, each in metrics.items()} == {
        "kithguard-detector-default": "kithguard_queue_depth",
        "kithguard-vllm": "vllm:num_requests_waiting",
    }
    assert not any("replicas" in of_kind(charts["full"], "Deployment")[name]["spec"] for name in scalers)


def test_the_registry_migrates_first_and_never_runs_twice_on_one_disk(charts):
    alone = of_kind(charts["default"], "Deployment")["kithguard-registry"]["spec"]
    assert alone["strategy"] == {"type": "Recreate"}
    assert not of_kind(charts["full"], "PersistentVolumeClaim")
    spec = pods(charts["full"])["kithguard-registry"]["spec"]
    (migration,) = spec["initContainers"]
    assert (migration["args"], migration["env"]) == (["migrate"], spec["containers"][0]["env"])


def claims(pod):
    """By the path at which each is mounted."""
    volumes = {each["name"]: each.get("persistentVolumeClaim", {}) for each in pod["spec"]["volumes"]}
    mounts = pod["spec"]["containers"][0]["volumeMounts"]
    return {each["mountPath"]: volumes[each["name"]].get("claimName") for each in mounts}


def test_a_trainer_shares_the_registrys_node_only_if_the_store_needs_it(charts):
    fast = {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": []}}
    found = pods(render({"registry": {"nodeSelector": {"disk": "ssd"}, "affinity": fast}}))
    registry, trainer = found["kithguard-registry"], found["kithguard-trainer"]
    assert claims(trainer)["/data"] == claims(registry)["/data"] == "kithguard-registry"
    for pod in (registry, trainer):
        assert pod["spec"]["nodeSelector"] == {"disk": "ssd"} and "nodeAffinity" in pod["spec"]["affinity"]
        (term,) = pod["spec"]["affinity"]["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
        assert selects(term["labelSelector"]["matchLabels"], pod)
        assert term["labelSelector"]["matchExpressions"][0]["values"] == ["registry", "trainer"]
    apart = pods(charts["full"])["kithguard-trainer"]["spec"]
    assert "affinity" not in apart and apart["serviceAccountName"] == "bucket"


def test_trainers_can_be_left_out():
    values = {"trainer": {"replicas": 0}, "registry": {"storage": {"accessMode": "ReadWriteOncePod"}}}
    assert of_kind(render(values), "Deployment")["kithguard-trainer"]["spec"]["replicas"] == 0


@every_variant
def test_torch_is_where_embeddings_are_made_and_lora_is_trained(charts, variant):
    for name, container in chart_containers(charts[variant]).items():
        lora = "lora" in container.env.get("KITHGUARD_TRAIN_METHOD", "")
        assert container.has_torch == ("detector" in name or lora)


def test_vllm_sees_the_detectors_adapters_at_the_same_path(charts):
    folder = chart_containers(charts["full"])["kithguard-detector-disability"].env["KITHGUARD_ADAPTER_DIR"]
    for name in ("detector-default", "detector-disability", "vllm"):
        assert claims(pods(charts["full"])[f"kithguard-{name}"])[folder] == "adapters"


def test_secrets_are_random_and_outlive_an_uninstall(charts):
    first, second = (of_kind(charts[variant], "Secret")["kithguard"] for variant in ("default", "cpu"))
    assert len({*first["data"].values(), *second["data"].values()}) == 8
    for kept in (first, of_kind(charts["default"], "PersistentVolumeClaim")["kithguard-registry"]):
        assert kept["metadata"]["annotations"] == {"helm.sh/resource-policy": "keep"}


def test_an_existing_secret_replaces_the_charts(charts):
    assert not of_kind(charts["full"], "Secret")
    assert chart_containers(charts["full"])["kithguard-vllm"].env["VLLM_API_KEY"] == "ours/engine-key"


def test_network_policies_admit_only_the_callers_that_each_port_needs():
    manifests = render({"networkPolicy": {"scrapers": []}})
    all_pods = {name.removeprefix("kithguard-"): pod for name, pod in pods(manifests).items()}
    admitted = {}
    for policy in of_kind(manifests, "NetworkPolicy").values():
        spec = policy["spec"]
        (target,) = (n for n, pod in all_pods.items() if selects(spec["podSelector"]["matchLabels"], pod))
        for rule in spec.get("ingress", []):
            peers = [peer["podSelector"]["matchLabels"] for peer in rule.get("from", [])]
            callers = {n for n, pod in all_pods.items() if any(selects(peer, pod) for peer in peers)}
            admitted.setdefault((target, rule["ports"][0]["port"]), set()).update(callers or {"anyone"})
    assert admitted == {
        ("gateway", 8080): {"anyone"},
        ("gateway", 50051): {"anyone"},
        ("registry", 8080): {"anyone"},
        ("registry", 50051): {"gateway", "detector-default"},
        ("detector-default", 50051): {"gateway", "registry", "trainer"},
        ("vllm", 8000): {"detector-default"},
        ("redis", 6379): {"gateway"},
    }


def test_the_service_monitor_finds_every_service_with_metrics(charts):
    spec = of_kind(charts["full"], "ServiceMonitor")["kithguard"]["spec"]
    for service in of_kind(charts["full"], "Service").values():
        assert selects(spec["selector"]["matchLabels"], service)
        assert spec["endpoints"][0]["port"] in [port["name"] for port in service["spec"]["ports"]]


def test_the_longest_names_fit():
    manifests = render({"detectors": {"p" * 20: {"communities": ["deaf"]}}}, release="r" * 53)
    assert max(len(each["metadata"]["name"]) for each in manifests) == 63


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"gatway": {}}, "gatway"),
        ({"gateway": {"replica": 3}}, "replica"),
        ({"gateway": {"replicas": "many"}}, "replicas"),
        ({"gateway": {"replicas": 11, "autoscaling": {"enabled": True}}}, "maxReplicas"),
        ({"engine": "gpu"}, "engine"),
        ({"detectors": {"default": None}}, "default"),
        ({"detectors": {"default": {"communities": ["deaf"]}}}, "communities"),
        ({"detectors": {"own": {"replicas": 1}}}, "communities"),
        ({"detectors": {"Own_Pool": {"communities": ["deaf"]}}}, "Own_Pool"),
        ({"detectors": {"own": {"communities": ["deaf,blind"]}}}, "communities"),
        ({"detectors": {"a": {"communities": ["deaf"]}, "b": {"communities": ["deaf"]}}}, "both a and b"),
        ({"model": {"name": "Qwen/Qwen2.5-VL-3B-Instruct"}}, "model.revision"),
        ({"model": {"revision": "main"}}, "revision"),
        ({"model": {"name": "other/model", "revision": "abcdef0"}}, "family"),
        ({"registry": {"replicas": 2}}, "databaseSecret"),
        ({"registry": {"replicas": 2, "databaseSecret": {"name": "database"}}}, "ReadWriteMany"),
        ({"registry": {"blobUrl": "/tmp/lost-at-restart"}}, "blobUrl"),
        ({"registry": {"storage": {"accessMode": "ReadWriteOncePod"}}}, "trainer.replicas"),
        ({"trainer": {"lora": True}}, "adapterClaim"),
        ({"ingress": {"host": "https://example.org"}}, "host"),
        ({"ingress": {"host": "example.org", "grpcHost": "example.org"}}, "grpcHost"),
    ],
)
def test_bad_values_are_refused_by_name(values, named):
    with pytest.raises(Refused, match=named):
        render(values)
