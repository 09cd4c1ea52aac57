"""Checks and hashes a peft LoRA folder, without torch and without unpickling anything.

vLLM loads many a wrong adapter without complaint and then answers as the bare model does, or worse.
"""

import hashlib
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import safetensors

from kithguard.core.errors import InvalidRequest
from kithguard.engines.base import Adapter
from kithguard.engines.vllm_families import FAMILIES, family_named

MAX_RANK = 32

_CONFIG = "adapter_config.json"
_WEIGHTS = "adapter_model.safetensors"
_PROJECTION = r"(self_attn\.[qkvo]|mlp\.(gate|up|down))_proj"
_VISION = re.compile(r"vision|visual|connector|multi_modal_projector")
_SIZE = re.compile(r"(?<=-)\d+(\.\d+)?[mb]\b", re.IGNORECASE)


def open_adapter(folder: Path, model: str | None = None) -> Adapter:
    """Raises InvalidRequest unless vLLM would apply all of it to `model`, by default the one it names."""
    folder = folder.resolve()
    config_bytes, weights = _read(folder / _CONFIG), _read(folder / _WEIGHTS)
    config = _parse_config(config_bytes)
    try:
        tensors = dict(safetensors.deserialize(weights))  # type: ignore[no-untyped-call]
    except safetensors.SafetensorError as error:
        raise InvalidRequest(f"The adapter's {_WEIGHTS} is damaged: {error}") from None

    trained_on = str(config.get("base_model_name_or_path") or "")
    model = model or trained_on
    _check_size(trained_on, model)
    pairs = _pairs(tensors, model)
    rank = max(config["r"], *(down["shape"][0] for down, _ in pairs))
    if rank > MAX_RANK:
        raise InvalidRequest(f"The adapter's rank is {rank}; the most is {MAX_RANK}.")
    if not any(_nonzero(down) and _nonzero(up) for down, up in pairs):
        raise InvalidRequest("The adapter's weights multiply to zero, as they do before any training.")

    parts = hashlib.sha256(config_bytes).digest() + hashlib.sha256(weights).digest()
    return Adapter(hashlib.sha256(parts).hexdigest(), folder)


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        pickled = file.name == _WEIGHTS and file.with_suffix(".bin").exists()
        reason = "pickled weights are never loaded; save them as safetensors" if pickled else error.strerror
        raise InvalidRequest(f"The adapter's {file.name} cannot be read: {reason}.") from None


def _parse_config(data: bytes) -> dict[str, Any]:
    try:
        # vLLM reads it as plain UTF-8, so nothing more lenient will do.
        config = json.loads(data.decode())
    except ValueError as error:
        raise InvalidRequest(f"The adapter's {_CONFIG} is not JSON: {error}") from None
    if not isinstance(config, dict) or config.get("peft_type") != "LORA" or type(config.get("r")) is not int:
        raise InvalidRequest(f"The adapter's {_CONFIG} does not describe a LoRA adapter with a rank.")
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
    key = re.compile(rf"base_model\.model\.(?P<module>({layers})\.\d+\.{_PROJECTION})\.lora_[AB]\.weight")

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
            raise InvalidRequest(f"The adapter has no matching lora_A and lora_B for {module}.")
    return [(down, up) for down, up in modules.values()]


def _nonzero(tensor: Any) -> bool:
    return bool(tensor["data"].count(0) < len(tensor["data"]))
