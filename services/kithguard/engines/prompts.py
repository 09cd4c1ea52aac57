"""Spells an image and its questions in a model's chat template, as rows of tokens."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import torch
import transformers

from kithguard.engines.attention import Blocks
from kithguard.engines.families import Family
from kithguard.engines.packing import pack

_QUESTION = "\0question\0"


@dataclass(frozen=True, eq=False)
class Row:
    """The template's opening words, the place for an image, and a pack of questions."""

    tokens: torch.Tensor
    # [axes, tokens]
    positions: torch.Tensor
    # Where each question's answer is read.
    ends: torch.Tensor
    questions: Blocks


class Prompts:
    def __init__(self, folder: Path, image_id: int, family: Family, device: torch.device) -> None:
        self.tokenizer = cast(Any, transformers.AutoTokenizer.from_pretrained(folder))
        self._family, self._device, self._image_id = family, device, image_id
        self._image_token = self.tokenizer.convert_ids_to_tokens(image_id)
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": _QUESTION}]}
        template = transformers.ProcessorMixin.get_processor_dict(folder)[0].get("chat_template")
        prompt = self.tokenizer.apply_chat_template(
            [turn], chat_template=template, add_generation_prompt=True, tokenize=False
        )
        self._before_image, _, self._after_image = prompt.partition(self._image_token)
        # How many tokens precede the image, the same in every row.
        self.opening = self._through_image(1).index(image_id)
        self.rows = functools.lru_cache(64)(self._rows)

    def single_tokens(self, words: Sequence[str]) -> list[int]:
        return sorted({tokens[0] for tokens in map(self._tokens, words) if len(tokens) == 1})

    def _rows(self, size: tuple[int, int], image_tokens: int, questions: tuple[str, ...]) -> list[Row]:
        prefix = torch.tensor(self._through_image(image_tokens))
        positions = self._family.positions(prefix == self._image_id, size)
        rows = []
        for packed in pack([self._tokens(self._after_image.replace(_QUESTION, ask)) for ask in questions]):
            restarted = (positions.max() + 1 + packed.depths).expand(len(positions), -1)
            parts = (
                torch.cat([prefix, packed.tokens]),
                torch.cat([positions, restarted], 1),
                len(prefix) + packed.ends,
            )
            blocks = Blocks.of(
                torch.nn.functional.pad(packed.sees, (len(prefix), 0), value=True), self._device
            )
            tokens, places, ends = (part.to(self._device) for part in parts)
            rows.append(Row(tokens, places, ends, blocks))
        return rows

    def _through_image(self, image_tokens: int) -> list[int]:
        return self._tokens(self._before_image + self._family.spell(self._image_token * image_tokens))

    def _tokens(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))
