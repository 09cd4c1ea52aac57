"""Checks and hashes a peft LoRA folder, without torch and without unpickling anything.

vLLM loads many a wrong adapter without complaint and then answers as the bare model does, or worse.
"""

import json
import math
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors

from kithguard.core.errors import InvalidRequest
from kithguard.core.trained import ADAPTER_FILES, adapter_hash
from kithguard.engines.base import Adapter
from kithguard.engines.vllm_families import FAMILIES, family_named

MAX_RANK = 32
CONFIG, WEIGHTS = ADAPTER_FILES
# An adapted module's name within the language model's layers.
PROJECTION = r"\d+\.(?:self_attn\.[qkvo]|mlp\.(?:gate|up|down))_proj"

# With any of these, peft computes something other than scale × B × A, or changes the model under it.
_VARIANTS = (
    "alora_invocation_tokens",
    "alpha_pattern",
    "arrow_config",
    "kasa_config",
    "layer_replication",
    "lora_bias",
    "modules_to_save",
    "rank_pattern",
    "use_bdlora",
    "use_dora",
    "use_qalora",
)
_PLAIN_STARTS = (True, False, "gaussian", "eva", "orthogonal")
# How to read each number format as whole numbers, and the bits that are all set in infinity and NaN.
_EXPONENTS = {"F32": ("<u4", 0x7F800000), "F16": ("<u2", 0x7C00), "BF16": ("<u2", 0x7F80)}
_VISION = re.compile(r"vision|visual|connector|multi_modal_projector")
_SIZE = re.compile(r"(?<=-)\d+(\.\d+)?[mb]\b", re.IGNORECASE)


def open_adapter(folder: Path, model: str | None = None) -> Adapter:
    """Raises InvalidRequest unless vLLM would apply all of it to `model`, by default the one it names."""
    folder = folder.resolve()
    files = {name: _read(folder / name) for name in ADAPTER_FILES}
    config = _parse_config(files[CONFIG])
    try:
        tensors = dict(safetensors.deserialize(files[WEIGHTS]))  # type: ignore[no-untyped-call]
    except safetensors.SafetensorError as error:
        raise InvalidRequest(f"The adapter's {WEIGHTS} is damaged: {error}") from None

    model = model or _base_of(config)
    _check_size(_base_of(config), model)
    pairs = _pairs(tensors, model)
    rank = max(config["r"], *(down["shape"][0] for down, _ in pairs))
    if rank > MAX_RANK:
        raise InvalidRequest(f"The adapter's rank is {rank}; the most is {MAX_RANK}.")
    if other := {down["shape"][0] for down, _ in pairs} - {config["r"]}:
        raise InvalidRequest(
            f"The adapter's weights have rank {min(other)}, but its {CONFIG} says {config['r']}."
        )
    for tensor in tensors.values():
        _check_numbers(tensor)
    if not any(_nonzero(down) and _nonzero(up) for down, up in pairs):
        raise InvalidRequest("The adapter's weights multiply to zero, as they do before any training.")
    return Adapter(adapter_hash(files), folder)


def trained_on(adapter: Adapter) -> str:
    """The model that it names, if any."""
    return _base_of(_config_of(adapter))


def scale_of(adapter: Adapter) -> float:
    """What B × A is multiplied by."""
    config = _config_of(adapter)
    return float(config["lora_alpha"] / (math.sqrt(config["r"]) if config.get("use_rslora") else config["r"]))


def _config_of(adapter: Adapter) -> dict[str, Any]:
    return _parse_config(_read(adapter.folder / CONFIG))


def _base_of(config: dict[str, Any]) -> str:
    return str(config.get("base_model_name_or_path") or "")


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        pickled = file.name == WEIGHTS and file.with_suffix(".bin").exists()
        reason = "pickled weights are never loaded; save them as safetensors" if pickled else error.strerror
        raise InvalidRequest(f"The adapter's {file.name} cannot be read: {reason}.") from None


def _parse_config(data: bytes) -> dict[str, Any]:
    try:
        # vLLM reads it as plain UTF-8, so nothing more lenient will do.
        config = json.loads(data.decode())
    except (ValueError, RecursionError) as error:
        raise InvalidRequest(f"The adapter's {CONFIG} is not JSON: {error}") from None
    if not isinstance(config, dict) or config.get("peft_type") != "LORA" or type(config.get("r")) is not int:
        raise InvalidRequest(f"The adapter's {CONFIG} does not describe a LoRA adapter with a rank.")
    alpha = config.get("lora_alpha")
    if not (
        isinstance(alpha, int | float)
        and 0 < alpha < 1e6
        and config["r"] > 0
        and config.get("target_modules")
    ):
        raise InvalidRequest(f"The adapter's {CONFIG} needs target_modules, and r and lora_alpha above zero.")
    variants = [name for name in _VARIANTS if config.get(name)]
    variants += ["bias"] * (config.get("bias", "none") != "none")
    variants += ["init_lora_weights"] * (config.get("init_lora_weights", True) not in _PLAIN_STARTS)
    if variants:
        raise InvalidRequest(f"The adapter's {CONFIG} sets {variants[0]}, and only plain LoRA is served.")
    return config


def _check_size(trained_on: str, model: str) -> None:
    """vLLM copies a smaller model's adapter into a corner of the larger one's weights."""
    theirs, ours = _SIZE.search(trained_on), _SIZE.search(model)
    if theirs and ours and theirs[0].lower() != ours[0].lower():
        raise InvalidRequest(f"The adapter was trained on a {theirs[0]} model, and this one is {ours[0]}.")


def _pairs(tensors: dict[str, Any], model: str) -> list[tuple[Any, Any]]:
    """The A and B matrices of each adapted projection."""
    family = family_named(model)
    if family and not family.lora_layers:
        raise InvalidRequest(f"vLLM cannot apply an adapter to {family.name}.")
    layers = "|".join(f.lora_layers for f in ([family] if family else FAMILIES) if f.lora_layers)
    key = re.compile(rf"base_model\.model\.({layers})\.(?P<module>{PROJECTION})\.lora_[AB]\.weight")

    modules = defaultdict(list)
    for name, tensor in sorted(tensors.items()):
        if _VISION.search(name):
            raise InvalidRequest("The adapter has vision weights, which vLLM ignores. Adapt only language.")
        if not (match := key.fullmatch(name)):
            raise InvalidRequest(
                f"The adapter's {name[:200]!r} is not a LoRA weight in the language layers of "
                f"{family.name if family else 'a supported model'}, so vLLM would not apply it."
            )
        modules[match["module"]].append(tensor)
    if not modules:
        raise InvalidRequest("The adapter has no weights.")
    for module, matrices in modules.items():
        shapes = [matrix["shape"] for matrix in matrices]
        if [len(shape) for shape in shapes] != [2, 2] or shapes[0][0] != shapes[1][1]:
            raise InvalidRequest(f"The adapter has no matching lora_A and lora_B for layer {module[:200]}.")
    return [(down, up) for down, up in modules.values()]


def _check_numbers(tensor: Any) -> None:
    if tensor["dtype"] not in _EXPONENTS:
        raise InvalidRequest(f"The adapter has {tensor['dtype']} weights. Save them as 16- or 32-bit floats.")
    whole, exponent = _EXPONENTS[tensor["dtype"]]
    if ((np.frombuffer(tensor["data"], whole) & exponent) == exponent).any():
        raise InvalidRequest("The adapter has weights that are not finite, as after training that diverged.")


def _nonzero(tensor: Any) -> bool:
    return bool(tensor["data"].count(0) < len(tensor["data"]))
