"""One look, many questions: a vision-language model that answers them all in one forward pass."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, cast

import numpy as np
import torch
import transformers
from cachetools import LRUCache

from kithguard.core.errors import InvalidRequest
from kithguard.core.picture import Frame
from kithguard.core.settings import ModelSettings
from kithguard.engines.base import NO_WORDS, YES_WORDS, Look, ModelInfo
from kithguard.engines.device import choose_device, choose_dtype
from kithguard.engines.families import FAMILIES
from kithguard.engines.lora import LoraSwitch
from kithguard.engines.model_files import fingerprint, model_folder
from kithguard.engines.packing import Pack, pack

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"

_TOKENS_A_PASS = 8192
_QUESTION = "\0question\0"


@dataclass(frozen=True)
class _Row:
    """One image followed by a pack of questions."""

    embeddings: torch.Tensor
    positions: torch.Tensor
    questions: Pack

    @property
    def start(self) -> int:
        return len(self.embeddings) - len(self.questions.tokens)


class YesNoModel:
    """Not thread-safe: LocalEngine calls it from one thread."""

    def __init__(self, settings: ModelSettings) -> None:
        name = settings.model or DEFAULT_MODEL
        folder = model_folder(name)
        self.device = choose_device(settings)
        self.dtype = choose_dtype(settings, self.device)
        self.network = _load_network(name, str(folder), self.dtype).to(self.device)
        self._family = FAMILIES[self.network.config.model_type](self.network, settings.resolution)
        self._language = self.network.get_decoder()
        self._lora = LoraSwitch(self.network)
        self.info = ModelInfo(
            name,
            f"{fingerprint(folder)}:{self.dtype}",
            self._family.tile,
            fingerprint(folder),
            settings.embedder,
        )

        pixel_config, _ = transformers.ImageProcessingMixin.get_image_processor_dict(folder)
        self._mean, self._deviation = (
            255 * torch.tensor(pixel_config[key], device=self.device)[:, None, None]
            for key in ("image_mean", "image_std")
        )
        self._tokenizer = cast(Any, transformers.AutoTokenizer.from_pretrained(folder))
        self._image_token = self._tokenizer.convert_ids_to_tokens(self.network.config.image_token_id)
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": _QUESTION}]}
        template = transformers.ProcessorMixin.get_processor_dict(folder)[0].get("chat_template")
        prompt = self._tokenizer.apply_chat_template(
            [turn], chat_template=template, add_generation_prompt=True, tokenize=False
        )
        self._before_image, _, self._after_image = prompt.partition(self._image_token)

        # An answer needs only these rows of the output layer.
        output = self.network.get_output_embeddings().weight
        self._yes, self._no = (output[self._single_tokens(words)].float() for words in (YES_WORDS, NO_WORDS))
        stops = self.network.generation_config.eos_token_id
        self._stops = {*self._tokenizer.all_special_ids, *(stops if isinstance(stops, list) else [stops])}

        # A frame is asked about again with another adapter, or after it shows a community.
        self._encoded: LRUCache[str, torch.Tensor] = LRUCache(64)
        self._packs = functools.lru_cache(64)(self._pack)
        self._prefixes = functools.lru_cache(64)(self._prefix)

    @torch.no_grad()
    def ask(self, looks: Sequence[Look]) -> list[list[float]]:
        images = self.encode([look.frame for look in looks])
        answers: list[list[float]] = [[] for _ in looks]
        for adapter in dict.fromkeys(look.adapter for look in looks):
            self._lora.use(adapter)
            chosen = [index for index, look in enumerate(looks) if look.adapter == adapter]
            for index, values in zip(chosen, self.read([looks[i] for i in chosen], images), strict=True):
                answers[index] = values.tolist()
        return answers

    @torch.no_grad()
    def generate(self, frame: Frame, instruction: str, max_tokens: int) -> str:
        self._lora.use(None)
        row = self._row(frame, self.encode([frame])[frame.digest], self._pack((instruction,))[0])
        embeddings, positions = row.embeddings[None], row.positions[:, None].to(self.device)
        cache = transformers.DynamicCache()
        reply: list[int] = []
        while len(reply) < max_tokens:
            hidden = self._language(
                inputs_embeds=embeddings,
                position_ids=positions.squeeze(0),
                cache=cache,
                use_cache=True,
            ).last_hidden_state
            token = self.network.get_output_embeddings()(hidden[:, -1:]).argmax(2)
            if int(token) in self._stops:
                break
            reply.append(int(token))
            embeddings, positions = self._language.get_input_embeddings()(token), positions[..., -1:] + 1
        return str(self._tokenizer.decode(reply)).strip()

    def read(self, looks: Sequence[Look], images: Mapping[str, torch.Tensor]) -> list[torch.Tensor]:
        """Each look's log-odds, from `encode`'s images, on the network as it stands. Gradients flow."""
        rows = (
            (index, self._row(look.frame, images[look.frame.digest], questions))
            for index, look in enumerate(looks)
            for questions in self._packs(look.questions)
        )
        parts: list[list[torch.Tensor]] = [[] for _ in looks]
        for batch in _passes(rows):
            for (index, _), values in zip(batch, self._read([row for _, row in batch]), strict=True):
                parts[index].append(values)
        return [torch.cat(values) if values else torch.empty(0) for values in parts]

    @torch.no_grad()
    def encode(self, frames: Sequence[Frame]) -> dict[str, torch.Tensor]:
        """What the language model is shown of each frame, by digest. No adapter changes it."""
        images = {f.digest: self._encoded[f.digest] for f in frames if f.digest in self._encoded}
        fresh = sorted({frame for frame in frames if frame.digest not in images}, key=lambda f: f.size)
        for (width, height), same_size in groupby(fresh, key=lambda frame: frame.size):
            group = list(same_size)
            rgb = np.stack([np.frombuffer(frame.rgb, np.uint8).reshape(height, width, 3) for frame in group])
            pixels = torch.from_numpy(rgb).to(self.device).permute(0, 3, 1, 2)
            encoded = self._family.encode(((pixels - self._mean) / self._deviation).to(self.dtype))
            images.update(zip((frame.digest for frame in group), encoded, strict=True))
        self._encoded.update(images)
        return images

    def _row(self, frame: Frame, image: torch.Tensor, questions: Pack) -> _Row:
        prefix, is_image, positions = self._prefixes(frame.size, len(image))
        tokens = torch.cat([prefix, questions.tokens]).to(self.device)
        embeddings = self._language.get_input_embeddings()(tokens)
        embeddings[: len(prefix)][is_image] = image
        restarted = (positions.max() + 1 + questions.depths).expand(len(positions), -1)
        return _Row(embeddings, torch.cat([positions, restarted], dim=1), questions)

    def _read(self, rows: Sequence[_Row]) -> Sequence[torch.Tensor]:
        embeddings = torch.nn.utils.rnn.pad_sequence([row.embeddings for row in rows], batch_first=True)
        count, length, _ = embeddings.shape
        positions = torch.zeros(len(rows[0].positions), count, length, dtype=torch.long)
        # Padding comes last, so under a causal mask nothing sees it.
        sees = torch.ones(length, length, dtype=torch.bool).tril().repeat(count, 1, 1, 1)
        for index, row in enumerate(rows):
            end = len(row.embeddings)
            positions[:, index, :end] = row.positions
            sees[index, 0, row.start : end, row.start : end] = row.questions.sees
        hidden = self._language(
            inputs_embeds=embeddings,
            attention_mask=sees.to(self.device),
            position_ids=positions.squeeze(0).to(self.device),
            use_cache=False,
        ).last_hidden_state
        ends = [hidden[index, row.start + row.questions.ends] for index, row in enumerate(rows)]
        last = torch.cat(ends).float()
        log_odds = (last @ self._yes.T).logsumexp(1) - (last @ self._no.T).logsumexp(1)
        return torch.split(log_odds.cpu(), [len(end) for end in ends])

    def _prefix(self, size: tuple[int, int], image_tokens: int) -> tuple[torch.Tensor, ...]:
        text = self._before_image + self._family.spell(self._image_token * image_tokens)
        tokens = torch.tensor(self._tokens(text))
        is_image = tokens == self.network.config.image_token_id
        return tokens, is_image, self._family.positions(is_image, size)

    def _pack(self, questions: tuple[str, ...]) -> list[Pack]:
        return list(pack([self._tokens(self._after_image.replace(_QUESTION, ask)) for ask in questions]))

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def _single_tokens(self, words: Sequence[str]) -> list[int]:
        return sorted({tokens[0] for tokens in map(self._tokens, words) if len(tokens) == 1})


def _load_network(name: str, folder: str, dtype: torch.dtype) -> Any:
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    kind = transformers.PreTrainedConfig.get_config_dict(folder)[0].get("model_type")
    if kind not in FAMILIES:
        raise InvalidRequest(f"{name} is not a SmolVLM, Qwen2.5-VL or LLaVA-OneVision model.")
    return transformers.AutoModelForImageTextToText.from_pretrained(
        folder, dtype=dtype, use_safetensors=True, attn_implementation="sdpa"
    ).requires_grad_(False)


def _passes(rows: Iterator[tuple[int, _Row]]) -> Iterator[list[tuple[int, _Row]]]:
    """Groups rows into forward passes of bounded size, padding included."""
    batch: list[tuple[int, _Row]] = []
    longest = 0
    for index, row in rows:
        longest = max(longest, len(row.embeddings))
        if batch and longest * (len(batch) + 1) > _TOKENS_A_PASS:
            yield batch
            batch, longest = [], len(row.embeddings)
        batch.append((index, row))
    if batch:
        yield batch
