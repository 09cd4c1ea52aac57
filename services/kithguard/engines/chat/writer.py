"""Greedy decoding of a batch, and the loss on given replies. What the rows start with is computed once."""

import re
from collections.abc import Sequence

import torch
import transformers
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from kithguard.core.errors import InvalidRequest, TooLarge
from kithguard.core.settings import ModelSettings
from kithguard.engines.chat.attention import ATTENTION, Layers, Memory
from kithguard.engines.chat.base import Conversation
from kithguard.engines.chat.prompter import Prompt, Prompter, shared_length
from kithguard.engines.device import choose_device, choose_dtype
from kithguard.engines.families import FAMILIES
from kithguard.engines.model import load_network
from kithguard.engines.model_files import model_folder

_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"?', re.DOTALL)


class Writer:
    """Not thread-safe: LocalChat calls it from one thread."""

    def __init__(self, name: str, settings: ModelSettings) -> None:
        folder = model_folder(name)
        if transformers.PreTrainedConfig.get_config_dict(folder)[0].get("model_type") not in FAMILIES:
            raise InvalidRequest(
                f"{name} is not a SmolVLM, Qwen2.5-VL or LLaVA-OneVision model. Serve it, and use --chat-url."
            )
        if settings.dtype == "int8":
            raise InvalidRequest(
                "Replies are not written in int8. Leave --dtype out, or run that method apart."
            )
        device = choose_device(settings)
        network = load_network(str(folder), choose_dtype(settings, device))
        network.set_attn_implementation({"text_config": ATTENTION})
        self.network = network.requires_grad_(False).to(device)
        self.language = network.get_decoder()
        self.prompter = Prompter(network, folder, settings.resolution)
        ends = network.generation_config.eos_token_id
        self._ends = {self.prompter.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._context = self.language.config.max_position_embeddings
        self.forget_prefix()

    def forget_prefix(self) -> None:
        """For whoever changes the weights."""
        self._prefix: tuple[list[int | str], Layers] = [], {}

    @torch.no_grad()
    def write(self, conversations: Sequence[Conversation], max_tokens: int) -> list[str]:
        """A reply ends early once it has closed a JSON object."""
        prompts = self._prompts(conversations)
        longest = max(len(prompt.keys) for prompt in prompts)
        shared = shared_length(prompts, min(len(prompt.keys) for prompt in prompts) - 1)
        if prompts[0].keys[:shared] != self._prefix[0]:
            self._prefix = prompts[0].keys[:shared], self._read_prefix(prompts[0], shared)
        hidden, memory = self._read(prompts, shared, self._prefix[1])
        positions = torch.stack([prompt.positions[:, -1:] for prompt in prompts], dim=1).to(hidden.device)
        written: list[list[int]] = [[] for _ in prompts]
        writing = list(written)
        for left in reversed(range(min(max_tokens, self._context - longest))):
            tokens = self.network.get_output_embeddings()(hidden[:, -1]).argmax(-1)
            going = [row for row, token in enumerate(tokens.tolist()) if self._goes_on(writing[row], token)]
            if not (going and left):
                break
            if len(going) < len(writing):
                memory.keep(going)
                writing, tokens, positions = (
                    [writing[row] for row in going],
                    tokens[going],
                    positions[:, going],
                )
            memory.advance()
            positions = positions + 1
            hidden = self._forward(self.language.get_input_embeddings()(tokens[:, None]), positions, memory)
        return [self._text(tokens).strip() for tokens in written]

    def loss(self, lessons: Sequence[Conversation]) -> Tensor:
        """The mean cross-entropy of the tokens of each conversation's last turn. Gradients flow."""
        prompts = self._prompts(lessons)
        asked = self._prompts([lesson[:-1] for lesson in lessons])
        starts = [shared_length(pair, len(pair[0].keys)) for pair in zip(asked, prompts, strict=True)]
        shared = shared_length(prompts, min(starts) - 1)
        hidden, _ = self._read(prompts, shared, self._read_prefix(prompts[0], shared))
        replies = [prompt.keys[start:] for prompt, start in zip(prompts, starts, strict=True)]
        before = torch.cat([row[-len(reply) - 1 : -1] for row, reply in zip(hidden, replies, strict=True)])
        wanted = torch.tensor([token for reply in replies for token in reply], device=hidden.device)
        return torch.nn.functional.cross_entropy(self.network.get_output_embeddings()(before).float(), wanted)

    def _prompts(self, conversations: Sequence[Conversation]) -> list[Prompt]:
        prompts = [self.prompter.prompt(conversation) for conversation in conversations]
        if (longest := max(len(prompt.keys) for prompt in prompts)) >= self._context:
            raise TooLarge(f"The model would be given {longest:,} tokens, and it reads {self._context:,}.")
        return prompts

    def _read_prefix(self, prompt: Prompt, length: int) -> Layers:
        return self._read([prompt], 0, {}, length)[1].layers if length else {}

    def _read(
        self, prompts: Sequence[Prompt], start: int, prefix: Layers, end: int | None = None
    ) -> tuple[Tensor, Memory]:
        def padded(rows: list[Tensor]) -> Tensor:
            cut = [row[start:end] for row in rows]
            return pad_sequence(cut, batch_first=True, padding_side="left").to(self.network.device)

        memory = Memory(prefix, padded([torch.ones(len(p.keys), dtype=torch.bool) for p in prompts]))
        positions = padded([prompt.positions.T for prompt in prompts]).permute(2, 0, 1)
        embeddings = padded([self.prompter.embeddings(prompt) for prompt in prompts])
        return self._forward(embeddings, positions, memory), memory

    def _forward(self, embeddings: Tensor, positions: Tensor, memory: Memory) -> Tensor:
        hidden: Tensor = self.language(
            inputs_embeds=embeddings, position_ids=positions.squeeze(0), use_cache=False, memory=memory
        ).last_hidden_state
        return hidden

    def _goes_on(self, written: list[int], token: int) -> bool:
        if token in self._ends:
            return False
        written.append(token)
        return not ("}" in self._text([token]) and closes_json(self._text(written)))

    def _text(self, tokens: list[int]) -> str:
        return str(self.prompter.tokenizer.decode(tokens, skip_special_tokens=True))


def closes_json(text: str) -> bool:
    """Whether the text opens with a JSON object, perhaps in a code fence, and has closed it."""
    bare = _JSON_STRING.sub("", text.strip().removeprefix("```").removeprefix("json").lstrip())
    return bare.startswith("{") and bare.count("}") >= bare.count("{")
