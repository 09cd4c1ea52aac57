from pathlib import Path

import pytest

from tests.deploy.rendering import SECRETS, Refused, compose, compose_containers, documented, run
from tests.support.needs import program


@pytest.mark.parametrize("gpu", [False, True])
def test_containers_are_confined_and_their_files_exist(gpu):
    for name, service in compose(gpu=gpu).items():
        assert service["read_only"] and service["cap_drop"] == ["ALL"], name
        assert "build" in service or service["user"].partition(":")[0] not in ("0", "root"), name
        for volume in service.get("volumes", []):
            assert volume["type"] != "bind" or (Path(volume["source"]).is_file() and volume["read_only"])


@pytest.mark.parametrize("address", ["", "0.0.0.0"])
def test_ports_are_on_loopback_and_only_the_proxy_can_leave_it(address):
    services = compose(gpu=True, variables=SECRETS | {"LISTEN_ADDRESS": address})
    published = {(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", [])}
    assert published == {
        ("proxy", address or "127.0.0.1"),
        ("prometheus", "127.0.0.1"),
        ("grafana", "127.0.0.1"),
    }


def test_only_detectors_and_prometheus_share_a_network_with_vllm():
    networks = {name: set(each["networks"]) for name, each in compose(gpu=True).items()}
    assert {name for name in networks if networks[name] & networks["vllm"]} == {
        "vllm",
        "detector",
        "prometheus",
    }


@pytest.mark.parametrize(("gpu", "with_torch"), [(False, {"detector", "trainer"}), (True, {"detector"})])
def test_torch_is_where_embeddings_are_made_and_lora_is_trained(gpu, with_torch):
    containers = compose_containers(compose(gpu=gpu))
    assert {name for name, each in containers.items() if each.has_torch} == with_torch
    assert containers["trainer"].env.get("KITHGUARD_TRAIN_METHOD") == ("head" if gpu else None)


def test_services_that_share_files_mount_one_volume_at_one_path():
    services = compose(gpu=True)
    mounts = {
        name: {v["target"]: v.get("source") for v in each.get("volumes", [])}
        for name, each in services.items()
    }
    adapters = services["detector"]["environment"]["KITHGUARD_ADAPTER_DIR"]
    assert mounts["detector"][adapters] == mounts["vllm"][adapters]
    assert mounts["registry"]["/data"] == mounts["trainer"]["/data"]


@pytest.mark.parametrize("secret", SECRETS)
def test_no_secret_has_a_default(secret):
    with pytest.raises(Refused, match=secret):
        compose(gpu=True, variables=SECRETS | {secret: ""})


def test_the_documented_command_makes_every_secret_once(tmp_path):
    program("openssl")
    command = documented("deploy.md", "Secrets for Compose")
    run("sh", "-c", command, cwd=tmp_path)
    file = tmp_path / ".env"
    assert file.stat().st_mode & 0o077 == 0
    with pytest.raises(Refused, match="exist"):
        run("sh", "-c", command, cwd=tmp_path)
    file.write_text(file.read_text() + "KITHGUARD_SHADOW=dwarfism\n")
    gateway = compose(gpu=True, variables={}, env_file=file)["gateway"]["environment"]
    assert (len(gateway["KITHGUARD_SERVICE_TOKEN"]), gateway["KITHGUARD_SHADOW"]) == (48, "dwarfism")
