"""One look, many questions: a vision-language model that answers them all in one forward pass."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import torch
import transformers
from cachetools import LRUCache

from kithguard.core.errors import InvalidRequest
from kithguard.core.picture import Frame
from kithguard.core.settings import ModelSettings
from kithguard.engines.attention import History, PackedAttention, Rows
from kithguard.engines.base import NO_WORDS, YES_WORDS, Adapter, Look, ModelInfo
from kithguard.engines.decoder import decode
from kithguard.engines.device import attends_by_head, choose_device, choose_dtype, choose_int8
from kithguard.engines.families import FAMILIES
from kithguard.engines.int8 import quantize, unrounded
from kithguard.engines.lora import LoraSwitch
from kithguard.engines.model_files import DEFAULT_MODEL, fingerprint, model_folder
from kithguard.engines.prompts import Prompts, Row
from kithguard.engines.quiet import silence_transformers
from kithguard.engines.vision_attention import BY_HEAD
from kithguard.engines.weights import weights_mark

_TOKENS_A_PASS = 8192


@dataclass(frozen=True, eq=False)
class _Asking:
    row: Row
    image: torch.Tensor


class YesNoModel:
    """Not thread-safe: LocalEngine calls it from one thread."""

    def __init__(self, settings: ModelSettings, *, trainable: bool = False) -> None:
        """A `trainable` model is never in int8."""
        name = settings.model or DEFAULT_MODEL
        folder = model_folder(name)
        kind = transformers.PreTrainedConfig.get_config_dict(folder)[0].get("model_type")
        if kind not in FAMILIES:
            raise InvalidRequest(f"{name} is not a SmolVLM, Qwen2.5-VL or LLaVA-OneVision model.")
        self.device = choose_device(settings)
        self.int8 = not trainable and choose_int8(settings, self.device, proven=name == DEFAULT_MODEL)
        self.dtype = torch.float32 if self.int8 else choose_dtype(settings, self.device)
        # Layers that are bound for int8 are not widened first.
        network = load_network(str(folder), "auto" if self.int8 else self.dtype)
        self.network = network.requires_grad_(False).to(self.device)
        self._family = FAMILIES[kind](network, settings.resolution)
        self._language = network.get_decoder()
        if self.int8:
            quantize(self._family.layers)
            quantize(self._language.layers)
            _widen_the_rest(network)
        if (self.int8 or self.dtype == torch.bfloat16) and attends_by_head(self.device):
            network.set_attn_implementation({"vision_config": BY_HEAD})
        if self.device.type == "cuda":
            # cuDNN builds a plan for each new shape, and shapes change with every batch and guideline.
            torch.backends.cuda.enable_cudnn_sdp(False)
        self._lora = LoraSwitch(network)
        self._prompts = Prompts(folder, network.config.image_token_id, self._family, self.device)
        revision = f"{fingerprint(folder)}:{torch.int8 if self.int8 else self.dtype}"
        self.info = ModelInfo(name, revision, self._family.tile, weights_mark(folder), settings.embedder)

        pixel_config, _ = transformers.ImageProcessingMixin.get_image_processor_dict(folder)
        self._mean, self._deviation = (
            255 * torch.tensor(pixel_config[key], device=self.device)[:, None, None]
            for key in ("image_mean", "image_std")
        )
        # An answer needs only these rows of the output layer.
        output = network.get_output_embeddings().weight
        self._yes, self._no = (output[self._prompts.single_tokens(w)].float() for w in (YES_WORDS, NO_WORDS))
        stops = network.generation_config.eos_token_id
        self._stops = {
            *self._prompts.tokenizer.all_special_ids,
            *(stops if isinstance(stops, list) else [stops]),
        }

        # A frame is asked about again with another adapter, or after it shows a community.
        self._encoded: LRUCache[str, torch.Tensor] = LRUCache(64)
        self._openings: LRUCache[Adapter | None, History] = LRUCache(16)

    @torch.no_grad()
    def ask(self, looks: Sequence[Look]) -> list[list[float]]:
        images = self.encode([look.frame for look in looks])
        answers: list[list[float]] = [[] for _ in looks]
        for adapter in dict.fromkeys(look.adapter for look in looks):
            self._lora.use(adapter)
            chosen = [index for index, look in enumerate(looks) if look.adapter == adapter]
            askings = [self._askings(looks[index], images) for index in chosen]
            if any(askings) and adapter not in self._openings:
                self._openings[adapter] = self._open(next(filter(None, askings))[0].row)
            read = self._read(askings, self._openings.get(adapter, History()))
            for index, values in zip(chosen, read, strict=True):
                answers[index] = values.tolist()
        return answers

    def read(self, looks: Sequence[Look], images: Mapping[str, torch.Tensor]) -> list[torch.Tensor]:
        """Each look's log-odds, from `encode`'s images, on the network as it stands. Gradients flow."""
        return self._read([self._askings(look, images) for look in looks], History())

    @torch.no_grad()
    def encode(self, frames: Sequence[Frame]) -> dict[str, torch.Tensor]:
        """What the language model is shown of each frame, by digest. No adapter changes it."""
        images = {f.digest: self._encoded[f.digest] for f in frames if f.digest in self._encoded}
        fresh = sorted({frame for frame in frames if frame.digest not in images}, key=lambda f: f.size)
        # On a CPU, a frame that goes alone stays in the cache, and gets the same bits whatever is beside it.
        for _, together in groupby(fresh, key=lambda f: f.size if self.device.type == "cuda" else f):
            group = list(together)
            width, height = group[0].size
            rgb = np.stack([np.frombuffer(frame.rgb, np.uint8).reshape(height, width, 3) for frame in group])
            pixels = torch.from_numpy(rgb).to(self.device).permute(0, 3, 1, 2)
            encoded = self._family.encode(((pixels - self._mean) / self._deviation).to(self.dtype))
            images.update(zip((frame.digest for frame in group), encoded, strict=True))
        self._encoded.update(images)
        return images

    @torch.no_grad()
    def generate(self, frame: Frame, instruction: str, max_tokens: int) -> str:
        self._lora.use(None)
        (asking,) = self._askings(Look(frame, (instruction,)), self.encode([frame]))
        embeddings, positions = self._embed(asking), asking.row.positions
        history, last = History(), torch.tensor([-1], device=self.device)
        output = self.network.get_output_embeddings()
        reply: list[int] = []
        while len(reply) < max_tokens:
            hidden = decode(self._language, embeddings, positions, history, last)
            token = output(hidden.to(output.weight.dtype)).argmax(1)
            if int(token) in self._stops:
                break
            reply.append(int(token))
            embeddings, positions = self._look_up(token), positions[:, -1:] + 1
        return str(self._prompts.tokenizer.decode(reply)).strip()

    def _askings(self, look: Look, images: Mapping[str, torch.Tensor]) -> list[_Asking]:
        image = images[look.frame.digest]
        return [
            _Asking(row, image) for row in self._prompts.rows(look.frame.size, len(image), look.questions)
        ]

    def _look_up(self, tokens: torch.Tensor) -> torch.Tensor:
        embeddings: torch.Tensor = self._language.embed_tokens(tokens)
        return embeddings.to(self.dtype)

    def _embed(self, asking: _Asking) -> torch.Tensor:
        embeddings = self._look_up(asking.row.tokens)
        embeddings[self._prompts.opening : self._prompts.opening + len(asking.image)] = asking.image
        return embeddings

    def _open(self, row: Row) -> History:
        """The words before the image, which are the same for every look under one adapter."""
        history, count = History(), self._prompts.opening
        embeddings = self._look_up(row.tokens[:count])
        # Every token attends heavily to the first few, so an error in those would shift every answer.
        with unrounded(self._language):
            decode(self._language, embeddings, row.positions[:, :count], history, torch.tensor([0]))
        return history

    def _read(self, looks: Sequence[Sequence[_Asking]], opening: History) -> list[torch.Tensor]:
        answers: dict[_Asking, torch.Tensor] = {}
        for batch in _passes(asking for look in looks for asking in look):
            answers |= self._pass(batch, opening)
        return [torch.cat([answers[asking] for asking in look]) if look else torch.empty(0) for look in looks]

    def _pass(self, batch: Sequence[_Asking], opening: History) -> dict[_Asking, torch.Tensor]:
        alike: dict[Row, list[_Asking]] = defaultdict(list)
        for asking in batch:
            alike[asking.row].append(asking)
        batch = [asking for askings in alike.values() for asking in askings]
        known, length, ends = len(opening), 0, []
        for asking in batch:
            ends.append(asking.row.ends + (length - known))
            length += len(asking.row.tokens) - known
        groups = [
            Rows(len(askings), len(row.tokens) - known, row.questions) for row, askings in alike.items()
        ]
        # The order of attention's sums depends on the other questions. In float32 that changes last bits, and
        # rounding to int8 turns a few of those into whole steps; in float64 it changes none that are kept.
        exact = torch.float64 if self.int8 else self.dtype
        last = decode(
            self._language,
            torch.cat([self._embed(asking)[known:] for asking in batch]),
            torch.cat([asking.row.positions[:, known:] for asking in batch], 1),
            PackedAttention(opening, groups, exact),
            torch.cat(ends),
        ).float()
        log_odds = (last @ self._yes.T).logsumexp(1) - (last @ self._no.T).logsumexp(1)
        return dict(zip(batch, torch.split(log_odds.cpu(), [len(end) for end in ends]), strict=True))


def load_network(folder: str, dtype: torch.dtype | str) -> Any:
    silence_transformers()
    return transformers.AutoModelForImageTextToText.from_pretrained(
        folder, dtype=dtype, use_safetensors=True, attn_implementation="sdpa"
    )


def _widen_the_rest(network: Any) -> None:
    """To float32, but for the two large tables of tokens, of which an answer reads only a few rows."""
    tables = {id(network.get_input_embeddings().weight), id(network.get_output_embeddings().weight)}
    for parameter in network.parameters():
        if id(parameter) not in tables:
            parameter.data = parameter.data.float()


def _passes(askings: Iterable[_Asking]) -> Iterator[list[_Asking]]:
    """Groups rows into forward passes of bounded size."""
    batch: list[_Asking] = []
    tokens = 0
    for asking in askings:
        if batch and tokens + len(asking.row.tokens) > _TOKENS_A_PASS:
            yield batch
            batch, tokens = [], 0
        batch.append(asking)
        tokens += len(asking.row.tokens)
    if batch:
        yield batch
