"""What differs between model families: how one tile is encoded, spelled and given positions."""

from abc import ABC, abstractmethod
from typing import Any

import torch

from kithguard.core.picture import Tile
from kithguard.engines.qwen_vision import QwenVision
from kithguard.engines.tiles import llava_tile, qwen_tile, smolvlm_tile


class Family(ABC):
    # Where in the model the vision tower keeps its layers.
    layers_at: str

    def __init__(self, model: Any, resolution: int | None) -> None:
        self.model = model.model
        self.vision = model.config.vision_config
        self.layers = self.model.get_submodule(self.layers_at)
        self.tile = self._tile(resolution)

    @abstractmethod
    def _tile(self, resolution: int | None) -> Tile: ...

    @abstractmethod
    def encode(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        """Normalised [frames, 3, height, width] pixels to each frame's [tokens, hidden] embeddings."""

    def spell(self, image_tokens: str) -> str:
        """What stands in the prompt in place of the template's one image token."""
        return image_tokens

    def positions(self, is_image: torch.Tensor, size: tuple[int, int]) -> torch.Tensor:
        """[axes, tokens] positions of the prompt up to the end of the image."""
        return torch.arange(len(is_image))[None]


class SmolVlm(Family):
    layers_at = "vision_model.encoder"

    def _tile(self, resolution: int | None) -> Tile:
        step = self.vision.patch_size * self.model.config.scale_factor
        return smolvlm_tile(resolution, largest=self.vision.image_size, step=step)

    def encode(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        return list(self.model.connector(self.model.vision_model(pixel_values=pixels).last_hidden_state))

    def spell(self, image_tokens: str) -> str:
        return f"<fake_token_around_image><global-img>{image_tokens}<fake_token_around_image>"


class Qwen(Family):
    layers_at = "visual.blocks"

    def __init__(self, model: Any, resolution: int | None) -> None:
        super().__init__(model, resolution)
        self._tower = QwenVision(self.model.visual)

    def _tile(self, resolution: int | None) -> Tile:
        return qwen_tile(resolution, step=self.vision.patch_size * self.vision.spatial_merge_size)

    def encode(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        return list(self._tower(pixels))

    def positions(self, is_image: torch.Tensor, size: tuple[int, int]) -> torch.Tensor:
        grid = torch.tensor([[1, size[1] // self.vision.patch_size, size[0] // self.vision.patch_size]])
        kinds = is_image[None].int()
        positions: torch.Tensor = self.model.get_rope_index(kinds.long(), kinds, image_grid_thw=grid)[0]
        return positions[:, 0]


class LlavaOneVision(Family):
    layers_at = "vision_tower.encoder"

    def _tile(self, resolution: int | None) -> Tile:
        return llava_tile(resolution, side=self.vision.image_size)

    def encode(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        # It leaves an image as one tile only when told that the image is one of several.
        several = torch.tensor([max(2, len(pixels))])
        sizes = torch.tensor([pixels.shape[2:]] * len(pixels))
        return list(self.model.get_image_features(pixels, sizes, batch_num_images=several).pooler_output)


FAMILIES: dict[str, type[Family]] = {
    "idefics3": SmolVlm,
    "smolvlm": SmolVlm,
    "qwen2_5_vl": Qwen,
    "llava_onevision": LlavaOneVision,
}
