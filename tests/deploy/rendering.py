"""What Helm and Compose make of our files, and the commands that the docs give."""

import base64
import json
import os
import re
import subprocess
from dataclasses import dataclass

import yaml

from tests.support.needs import ROOT, program

CHART = ROOT / "charts" / "kithguard"
DEPLOY = ROOT / "deploy"
ALERTS = CHART / "files" / "alerts.yaml"
SECRETS = {
    name: f"{name.lower()}-for-these-tests"
    for name in [
        "ADMIN_TOKEN",
        "ENGINE_KEY",
        "GRAFANA_PASSWORD",
        "POSTGRES_PASSWORD",
        "REDIS_PASSWORD",
        "SERVICE_TOKEN",
    ]
}


class Refused(Exception):
    pass


@dataclass
class Container:
    command: list[str]
    env: dict[str, str]
    has_torch: bool


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise Refused(done.stdout + done.stderr)
    return done.stdout


def render(values=None, *flags, release="kithguard"):
    command = [program("helm"), "template", release, CHART, "--namespace=moderation", *flags, "--values=-"]
    return list(filter(None, yaml.safe_load_all(run(*command, input=json.dumps(values or {})))))


def of_kind(manifests, kind):
    return {each["metadata"]["name"]: each for each in manifests if each["kind"] == kind}


def pods(manifests):
    return {name: each["spec"]["template"] for name, each in of_kind(manifests, "Deployment").items()}


def chart_containers(manifests):
    """By the name of their Service, with secrets and $(NAME) filled in as the kubelet does."""
    secrets = of_kind(manifests, "Secret")
    return {name: _resolved(pod["spec"]["containers"][0], secrets) for name, pod in pods(manifests).items()}


def _resolved(container, secrets):
    env = {}

    def expanded(text):
        return re.sub(r"\$\((\w+)\)", lambda match: env[match[1]], text)

    for variable in container["env"]:
        if "value" in variable:
            env[variable["name"]] = expanded(variable["value"])
        elif (source := variable["valueFrom"]["secretKeyRef"])["name"] in secrets:
            env[variable["name"]] = base64.b64decode(secrets[source["name"]]["data"][source["key"]]).decode()
        else:
            env[variable["name"]] = f"{source['name']}/{source['key']}"
    command = [*container.get("command", ["kithguard"]), *map(expanded, container["args"])]
    return Container(command, env, "kithguard-model" in container["image"])


def compose(*, gpu, variables=SECRETS, env_file=os.devnull):
    files = ["--file=compose.yaml", *(["--file=compose.gpu.yaml"] if gpu else [])]
    command = [program("docker-compose"), f"--env-file={env_file}", *files, "config", "--format=json"]
    return json.loads(run(*command, cwd=DEPLOY, env=variables))["services"]


def compose_containers(services):
    return {
        name: Container(
            (["kithguard"] if "build" in each else each["entrypoint"] or []) + (each["command"] or []),
            {key: value or "" for key, value in each.get("environment", {}).items()},
            each.get("build", {}).get("args", {}).get("IMAGE") == "model",
        )
        for name, each in services.items()
    }


def alert_rules():
    return [rule for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]]


def documented(page, heading):
    """The first shell block under a heading."""
    section = (ROOT / "docs" / page).read_text().split(f"# {heading}\n")[1]
    return section.split("```sh\n")[1].split("```")[0]
