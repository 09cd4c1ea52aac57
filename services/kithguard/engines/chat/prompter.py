"""Turns conversations into what the language model reads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
import transformers
from cachetools import LRUCache
from torch import Tensor

from kithguard.core import limits
from kithguard.core.picture import Frame
from kithguard.engines.chat.base import Conversation, ImageFile, Turn, first_frame
from kithguard.engines.families import FAMILIES

_ENCODED_BYTES = 1024 * limits.MIB


@dataclass(frozen=True)
class Prompt:
    # For each place, a token's id or an image's hash.
    keys: list[int | str]
    # [axes, places]
    positions: Tensor
    # Each image's first place, and its encoding.
    images: dict[int, Tensor]


class Prompter:
    def __init__(self, network: Any, folder: Path, resolution: int | None) -> None:
        self._network, self._dtype = network, network.dtype
        self._family = FAMILIES[network.config.model_type](network, resolution)
        self.tokenizer = cast(Any, transformers.AutoTokenizer.from_pretrained(folder))
        self._template = transformers.ProcessorMixin.get_processor_dict(folder)[0].get("chat_template")
        self._image_id = network.config.image_token_id
        self._image_token = self.tokenizer.convert_ids_to_tokens(self._image_id)
        marks = [mark for mark in self.tokenizer.get_added_vocab() if mark.startswith("<")]
        self._marks = re.compile("|".join(map(re.escape, marks)))
        self._pixel_config, _ = transformers.ImageProcessingMixin.get_image_processor_dict(folder)
        # Every method looks at the same images, and no tuning changes how they are encoded.
        self._encoded: LRUCache[str, tuple[tuple[int, int], Tensor]] = LRUCache(
            _ENCODED_BYTES, lambda entry: entry[1].nbytes
        )

    def prompt(self, conversation: Conversation) -> Prompt:
        """If the last turn is the assistant's, the prompt includes it."""
        text = self.tokenizer.apply_chat_template(
            [self._message(turn) for turn in conversation],
            chat_template=self._template,
            add_generation_prompt=conversation[-1].role != "assistant",
            tokenize=False,
        )
        spelled = text.replace(self._image_token, self._family.spell(self._image_token))
        shown = (part for turn in conversation for part in turn.parts if not isinstance(part, str))
        keys: list[int | str] = []
        positions, images, position = [], {}, 0
        axes = len(self._family.positions(torch.tensor([False]), (0, 0)))
        for token in self.tokenizer.encode(spelled, add_special_tokens=False):
            if token == self._image_id:
                image = next(shown)
                size, encoding = self._look_at(image)
                images[len(keys)] = encoding
                keys += [image.sha256] * len(encoding)
                spread = self._family.positions(torch.ones(len(encoding), dtype=torch.bool), size)
                positions += (position + spread).T.tolist()
                position += int(spread.max()) + 1
            else:
                keys.append(token)
                positions.append([position] * axes)
                position += 1
        return Prompt(keys, torch.tensor(positions).T, images)

    def embeddings(self, prompt: Prompt) -> Tensor:
        tokens = [key if isinstance(key, int) else self._image_id for key in prompt.keys]
        embedded: Tensor = self._network.get_input_embeddings()(
            torch.tensor(tokens, device=self._network.device)
        )
        for start, encoding in prompt.images.items():
            embedded[start : start + len(encoding)] = encoding
        return embedded

    def _message(self, turn: Turn) -> dict[str, Any]:
        # A text that spells one of the model's own marks, such as <image>, must stay text.
        content = [
            {"type": "text", "text": self._marks.sub(lambda mark: f"< {mark[0][1:]}", part)}
            if isinstance(part, str)
            else {"type": "image"}
            for part in turn.parts
        ]
        return {"role": turn.role, "content": content}

    def _look_at(self, image: ImageFile) -> tuple[tuple[int, int], Tensor]:
        if image.sha256 not in self._encoded:
            frame = first_frame(image, self._family.tile)
            self._encoded[image.sha256] = frame.size, self._encode(frame)
        return self._encoded[image.sha256]

    @torch.no_grad()
    def _encode(self, frame: Frame) -> Tensor:
        rgb = np.frombuffer(frame.rgb, np.uint8).reshape(1, *frame.size[::-1], 3)
        scaled = (rgb / 255 - self._pixel_config["image_mean"]) / self._pixel_config["image_std"]
        pixels = torch.from_numpy(scaled).permute(0, 3, 1, 2)
        return self._family.encode(pixels.to(self._network.device, self._dtype))[0]


def shared_length(prompts: Sequence[Prompt], most: int) -> int:
    """How many places, up to `most`, all the prompts start with."""
    columns = zip(*(prompt.keys[:most] for prompt in prompts), strict=False)
    return next((place for place, column in enumerate(columns) if len(set(column)) > 1), most)
