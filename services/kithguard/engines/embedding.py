"""Embeds frames with the image half of a SigLIP or CLIP model, in this process."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image

from kithguard.core.errors import InvalidRequest
from kithguard.core.picture import Frame
from kithguard.core.settings import DEFAULT_EMBEDDER, ModelSettings
from kithguard.engines.device import choose_device, choose_dtype, choose_int8
from kithguard.engines.int8 import quantize
from kithguard.engines.model_files import fingerprint, model_folder
from kithguard.engines.quiet import silence_transformers


class Embedder:
    """Loading and embedding both block, so async code calls them in a thread."""

    def __init__(self, settings: ModelSettings, name: str | None = None) -> None:
        name = name or settings.embedder
        folder = model_folder(name)
        kind = transformers.PreTrainedConfig.get_config_dict(folder)[0].get("model_type")
        if kind not in ("siglip", "clip"):
            raise InvalidRequest(f"{name} is not a SigLIP or CLIP model.")
        self.name = name
        self.device = choose_device(settings)
        int8 = choose_int8(settings, self.device, proven=name == DEFAULT_EMBEDDER)
        self.dtype = torch.float32 if int8 else choose_dtype(settings, self.device)
        # Changes whenever the same frame could get another vector.
        self.revision = f"{fingerprint(folder)}:{torch.int8 if int8 else self.dtype}"

        silence_transformers()
        network: Any = transformers.AutoModel.from_pretrained(folder, dtype=self.dtype, use_safetensors=True)
        del network.text_model
        if int8:
            quantize(network.vision_model.encoder)
        # On a CPU, a frame that goes alone gets the same bits whatever is beside it.
        self._at_once = 32 if self.device.type == "cuda" else 1
        self._network = network.to(self.device)
        self._side = network.config.vision_config.image_size
        self.width: int = getattr(network.config, "projection_dim", network.config.vision_config.hidden_size)
        pixel_config, _ = transformers.ImageProcessingMixin.get_image_processor_dict(folder)
        self._mean = 255 * torch.tensor(pixel_config["image_mean"], device=self.device)
        self._deviation = 255 * torch.tensor(pixel_config["image_std"], device=self.device)

    @torch.no_grad()
    def embed(self, frames: Sequence[Frame]) -> NDArray[np.float32]:
        """One row of unit length for each frame."""
        vectors = np.empty((len(frames), self.width), np.float32)
        for start in range(0, len(frames), self._at_once):
            rgb = np.stack([self._resize(frame) for frame in frames[start : start + self._at_once]])
            pixels = (torch.from_numpy(rgb).to(self.device) - self._mean) / self._deviation
            features = self._network.get_image_features(pixels.permute(0, 3, 1, 2).to(self.dtype))
            unit = torch.nn.functional.normalize(features.pooler_output.float())
            vectors[start : start + len(rgb)] = unit.cpu().numpy()
        return vectors

    def _resize(self, frame: Frame) -> NDArray[np.uint8]:
        # The whole frame, never a crop: a harm can be at the edge.
        image = Image.frombytes("RGB", frame.size, frame.rgb)
        return np.asarray(image.resize((self._side, self._side), Image.Resampling.BICUBIC))
