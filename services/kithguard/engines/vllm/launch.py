"""The command line and environment with which vLLM serves Kithguard."""

import json
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import huggingface_hub

from kithguard.core.access import is_loopback
from kithguard.core.errors import InvalidRequest, Unavailable
from kithguard.core.settings import ModelSettings
from kithguard.engines.adapters import MAX_RANK
from kithguard.engines.model_files import fingerprint
from kithguard.engines.vllm.protocol import QUESTIONS_A_CALL
from kithguard.engines.vllm_families import (
    DEFAULT_MODEL,
    FAMILIES,
    FAMILY_NAMES,
    ServedFamily,
    family_named,
)

_KEY = "VLLM_API_KEY"


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    environment: dict[str, str] = field(repr=False)

    def for_shell(self) -> str:
        """The command as a shell takes it, with a reference in place of the key."""
        variables = [
            f'{name}="$KITHGUARD_ENGINE_KEY"' if name == _KEY else f"{name}={shlex.quote(value)}"
            for name, value in self.environment.items()
        ]
        words = (
            f"\\\n  {word}" if word.startswith("--") else word for word in map(shlex.quote, self.arguments)
        )
        return " \\\n".join([*variables, " ".join(words)])


def plan_launch(
    settings: ModelSettings,
    *,
    host: str,
    port: int,
    program: str = "vllm",
    revision: str | None = None,
    extra: Sequence[str] = (),
) -> Launch:
    if not settings.engine_key and not is_loopback(host):
        raise InvalidRequest(
            f"Listening on {host} needs --engine-key: whoever reaches vLLM can load adapters."
        )
    model = settings.model or DEFAULT_MODEL
    family = _family(model)
    side = family.tile(settings.resolution).side
    on_gpu = settings.device == "cuda" or (settings.device == "auto" and shutil.which("nvidia-smi"))

    options = {
        "--host": host,
        "--port": str(port),
        "--revision": revision or _weights_revision(model),
        # A CPU without bfloat16 instructions emulates them a hundred times slower.
        "--dtype": "float32" if settings.dtype == "auto" and not on_gpu else settings.dtype,
        "--max-model-len": "4096",
        # Questions share only whole blocks of the image's prefix, so these are the smallest that there are.
        "--block-size": "16" if on_gpu else "32",
        # Each question counts as a request.
        "--max-num-queued-reqs": str(QUESTIONS_A_CALL * (16 if on_gpu else 2)),
        "--mm-processor-kwargs": json.dumps(family.processor_options(side)),
        "--limit-mm-per-prompt": json.dumps({"image": 1, "video": 0}),
        # With no domain listed, vLLM fetches any URL that it is given.
        "--allowed-media-domains": "none.invalid",
        "--allowed-origins": "[]",
    }
    switches = ["--enable-prefix-caching", "--disable-fastapi-docs", "--disable-uvicorn-access-log"]
    # vLLM's processes talk to one another without authentication.
    environment = {"VLLM_NO_USAGE_STATS": "1", "VLLM_HOST_IP": "127.0.0.1"}
    if sys.platform == "linux":
        environment["GLOO_SOCKET_IFNAME"] = "lo"
    # On a CPU, vLLM applies its last adapter slot to requests without an adapter that share a batch.
    if family.lora_layers and on_gpu:
        switches.append("--enable-lora")
        options |= {"--max-lora-rank": str(MAX_RANK), "--max-loras": "4", "--max-cpu-loras": "32"}
        environment["VLLM_ALLOW_RUNTIME_LORA_UPDATING"] = "1"
    if not on_gpu:
        switches.append("--enforce-eager")
        environment |= {"VLLM_CPU_KVCACHE_SPACE": "1", "VLLM_CPU_NUM_OF_RESERVED_CPU": "0"}
    if settings.engine_key:
        # Any user of the machine can read a command line.
        environment[_KEY] = settings.engine_key
    if family_named(model) is not family:
        switches += ["--served-model-name", model, family.name]

    flags = [word for option in options.items() for word in option]
    return Launch([program, "serve", model, *flags, *switches, *extra], environment)


def _family(model: str) -> ServedFamily:
    family = family_named(model)
    if Path(model).is_dir():
        try:
            model_type = json.loads(Path(model, "config.json").read_bytes())["model_type"]
        except (OSError, ValueError, KeyError, TypeError):
            raise InvalidRequest(f"{model} has no config.json with a model_type.") from None
        family = next((family for family in FAMILIES if model_type in family.model_types), None)
    if family is None:
        raise InvalidRequest(f"{model} is not a model of a supported family: {FAMILY_NAMES}.")
    return family


def _weights_revision(model: str) -> str:
    """vLLM's fingerprint covers --revision but not the weights, and cached answers must not outlive those."""
    if Path(model).is_dir():
        return fingerprint(Path(model))
    try:
        return huggingface_hub.HfApi().resolve_revision(model).resolved
    except (OSError, ValueError, huggingface_hub.errors.RevisionResolutionError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise Unavailable(f"The hub gave no commit for {model}; name one with --revision. {reason}") from None
