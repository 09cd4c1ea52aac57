"""What differs between model families: how one tile is encoded, spelled and given positions."""

from abc import ABC, abstractmethod
from typing import Any

import torch

from kithguard.core.errors import InvalidRequest
from kithguard.core.picture import Tile


class Family(ABC):
    def __init__(self, model: Any, resolution: int | None) -> None:
        self.model = model.model
        self.vision = model.config.vision_config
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
    def _tile(self, resolution: int | None) -> Tile:
        step = self.vision.patch_size * self.model.config.scale_factor
        side = resolution or self.vision.image_size
        if side % step or side > self.vision.image_size:
            raise InvalidRequest(
                f"--resolution must be a multiple of {step}, up to {self.vision.image_size}, for this model."
            )
        return Tile(side)

    def encode(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        return list(self.model.connector(self.model.vision_model(pixel_values=pixels).last_hidden_state))

    def spell(self, image_tokens: str) -> str:
        return f"<fake_token_around_image><global-img>{image_tokens}<fake_token_around_image>"


class Qwen(Family):
    def _tile(self, resolution: int | None) -> Tile:
        return Tile(resolution or 448, step=self.vision.patch_size * self.vision.spatial_merge_size)

    def encode(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        count, channels, height, width = pixels.shape
        patch, merge = self.vision.patch_size, self.vision.spatial_merge_size
        rows, columns = height // patch, width // patch
        # Patches go block by block, each repeated in time: to this model an image is a short video.
        blocks = pixels.reshape(count, channels, rows // merge, merge, patch, columns // merge, merge, patch)
        patches = blocks.permute(0, 2, 5, 3, 6, 1, 4, 7).reshape(-1, channels, 1, patch * patch)
        patches = patches.expand(-1, -1, self.vision.temporal_patch_size, -1).flatten(1)
        grids = torch.tensor([[1, rows, columns]] * count, device=pixels.device)
        return list(self.model.get_image_features(patches, grids).pooler_output)

    def positions(self, is_image: torch.Tensor, size: tuple[int, int]) -> torch.Tensor:
        grid = torch.tensor([[1, size[1] // self.vision.patch_size, size[0] // self.vision.patch_size]])
        kinds = is_image[None].int()
        positions: torch.Tensor = self.model.get_rope_index(kinds.long(), kinds, image_grid_thw=grid)[0]
        return positions[:, 0]


class LlavaOneVision(Family):
    def _tile(self, resolution: int | None) -> Tile:
        if resolution not in (None, self.vision.image_size):
            raise InvalidRequest(f"--resolution must be {self.vision.image_size} for this model.")
        return Tile(self.vision.image_size)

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
