"""What differs between model families when vLLM serves them. Known by name, as the server shows no config."""

import re
from abc import ABC, abstractmethod
from typing import Any

from kithguard.core.picture import Tile
from kithguard.engines.tiles import llava_tile, qwen_tile, smolvlm_tile

DEFAULT_MODEL = "Qwen/Qwen2.5-VL-7B-Instruct"


class ServedFamily(ABC):
    name: str
    model_types: tuple[str, ...]
    # A pattern for the language model's layers as adapters name them. None: vLLM applies no adapter.
    lora_layers: str | None

    @abstractmethod
    def tile(self, resolution: int | None) -> Tile: ...

    @abstractmethod
    def image_tokens(self, side: int) -> int:
        """How many tokens a square frame becomes when the server leaves it as it is."""

    @abstractmethod
    def processor_options(self, side: int) -> dict[str, Any]:
        """The --mm-processor-kwargs under which it does."""


class _SmolVlm(ServedFamily):
    name = "SmolVLM"
    model_types = ("idefics3", "smolvlm")
    lora_layers = r"model\.text_model\.layers"

    def tile(self, resolution: int | None) -> Tile:
        return smolvlm_tile(resolution, largest=512, step=64)

    def image_tokens(self, side: int) -> int:
        return (side // 64) ** 2

    def processor_options(self, side: int) -> dict[str, Any]:
        # Without `size`, the processor enlarges a frame to 2048 pixels and then shrinks it again.
        return {
            "do_image_splitting": False,
            "size": {"longest_edge": side},
            "max_image_size": {"longest_edge": side},
            "image_seq_len": self.image_tokens(side),
        }


class _Qwen(ServedFamily):
    name = "Qwen2.5-VL"
    model_types = ("qwen2_5_vl",)
    lora_layers = r"model\.(language_model\.)?layers"

    def tile(self, resolution: int | None) -> Tile:
        return qwen_tile(resolution, step=28)

    def image_tokens(self, side: int) -> int:
        return (side // 28) ** 2

    def processor_options(self, side: int) -> dict[str, Any]:
        # Rounding a frame that is not square to whole steps can take it past side².
        return {"min_pixels": 28 * 28, "max_pixels": 2 * side * side}


class _LlavaOneVision(ServedFamily):
    name = "LLaVA-OneVision"
    model_types = ("llava_onevision",)
    lora_layers = None

    def tile(self, resolution: int | None) -> Tile:
        return llava_tile(resolution, side=384)

    def image_tokens(self, side: int) -> int:
        # vLLM always shows this model an overview and then the tile, with a token after each row.
        return 27 * 27 + 27 * 28

    def processor_options(self, side: int) -> dict[str, Any]:
        return {}


FAMILIES: tuple[ServedFamily, ...] = (_SmolVlm(), _Qwen(), _LlavaOneVision())
FAMILY_NAMES = ", ".join(family.name for family in FAMILIES)


def family_named(*names: str) -> ServedFamily | None:
    """The family that the first telling name belongs to, whatever its case and punctuation."""
    return next((f for name in names for f in FAMILIES if _letters(f.name) in _letters(name)), None)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
