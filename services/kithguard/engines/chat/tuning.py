"""Tunes the language half of the in-process model to give the replies in its lessons."""

import math
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file

from kithguard.core.errors import InvalidRequest
from kithguard.engines.chat.base import Conversation
from kithguard.engines.chat.settings import Recipe
from kithguard.engines.chat.writer import Writer

_WARM_UP = 0.05
_MOMENTS = ("exp_avg", "exp_avg_sq", "step")


class Tuning:
    """Changes the writer's weights until `undo`. It carries on from the last epoch saved in `file`."""

    def __init__(
        self, writer: Writer, lessons: Sequence[Conversation], recipe: Recipe, seed: int, file: Path
    ) -> None:
        self._writer, self._file = writer, file
        self._lessons, self._recipe, self._seed = lessons, recipe, seed
        self._an_epoch = math.ceil(len(lessons) / recipe.batch)
        self.steps, self.done = recipe.epochs * self._an_epoch, 0
        self._peft: Any = None
        self._originals: dict[Any, torch.Tensor] = {}
        torch.manual_seed(seed)
        if recipe.modules == "full":
            self._unfreeze()
        else:
            names = "q,k,v,o,gate,up,down" if recipe.modules == "all" else recipe.modules
            config = LoraConfig(
                r=recipe.rank,
                lora_alpha=2 * recipe.rank,
                lora_dropout=recipe.dropout,
                target_modules=[f"{name}_proj" for name in names.split(",")],
            )
            self._peft = get_peft_model(writer.language, config)
        self._weights = [weight for weight in writer.network.parameters() if weight.requires_grad]
        self._optimiser = torch.optim.AdamW(self._weights, weight_decay=0.01)
        if file.exists():
            self._resume()
        writer.language.eval()
        writer.forget_prefix()

    def step(self) -> float:
        epoch, place = divmod(self.done, self._an_epoch)
        order = random.Random(f"{self._seed} {epoch}").sample(self._lessons, len(self._lessons))
        warm = math.ceil(_WARM_UP * self.steps)
        cosine = (1 + math.cos(math.pi * (self.done + 1 - warm) / (self.steps + 1 - warm))) / 2
        self._optimiser.param_groups[0]["lr"] = self._recipe.rate * min((self.done + 1) / warm, cosine)
        torch.manual_seed(self._seed + self.done)
        self._writer.language.train()
        loss = self._writer.loss(order[place * self._recipe.batch :][: self._recipe.batch])
        self._writer.language.eval()
        if not loss.isfinite():
            raise InvalidRequest("Fine-tuning diverged. Lower --rate.")
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self._weights, 1.0)
        self._optimiser.step()
        self._optimiser.zero_grad()
        self.done += 1
        if place + 1 == self._an_epoch:
            self._save()
        return loss.item()

    def undo(self) -> None:
        if self._peft:
            self._peft.unload()
        for weight, original in self._originals.items():
            weight.requires_grad_(False).data = original
        self._writer.forget_prefix()

    def _unfreeze(self) -> None:
        output = self._writer.network.get_output_embeddings()
        self._originals = {w: w.data for w in (*self._writer.language.parameters(), *output.parameters())}
        for weight, original in self._originals.items():
            # bfloat16 would round small updates away.
            weight.requires_grad_().data = original.to(torch.float32, copy=True)

    def _save(self) -> None:
        saved = {"done": torch.tensor(self.done)}
        for index, weight in enumerate(self._weights):
            saved[f"{index}"] = weight.data
            if self.done < self.steps:
                saved |= {f"{index} {name}": self._optimiser.state[weight][name] for name in _MOMENTS}
        partial = self._file.with_suffix(".partial")
        save_file(saved, partial)
        partial.replace(self._file)

    def _resume(self) -> None:
        saved = load_file(self._file, str(self._writer.network.device))
        self.done = int(saved["done"])
        for index, weight in enumerate(self._weights):
            weight.data.copy_(saved[f"{index}"])
            if self.done < self.steps:
                self._optimiser.state[weight] = {name: saved[f"{index} {name}"].clone() for name in _MOMENTS}
