"""Fits one adapter, an epoch at a time."""

import math
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import peft
import safetensors.torch
import torch
import transformers
from torch.nn.functional import softplus

from kithguard.core.guideline import Harm
from kithguard.core.picture import Frame
from kithguard.datasets.cases import Case
from kithguard.detector.scoring import worst_margin
from kithguard.engines.adapters import WEIGHTS
from kithguard.engines.base import Look
from kithguard.engines.model import YesNoModel
from kithguard.trainer.lora.exam import Tick, questions_of
from kithguard.trainer.lora.reader import Reader
from kithguard.trainer.lora.search import Trial
from kithguard.trainer.lora.split import count_labels

BATCH = 4
_WARMUP_SHARE = 0.05
_WEIGHT_DECAY = 0.01


@contextmanager
def adapted(model: YesNoModel, trial: Trial, seed: int) -> Iterator[Any]:
    """The model's language layers have a fresh adapter while this lasts."""
    decoder = model.network.get_decoder()
    language = next(name for name, module in model.network.named_modules() if module is decoder)
    config = peft.LoraConfig(
        r=trial.rank,
        lora_alpha=2 * trial.rank,
        lora_dropout=trial.dropout,
        target_modules=rf"{re.escape(language)}\..*\.({trial.targets.replace(',', '|')})_proj",
    )
    torch.manual_seed(seed)
    network = peft.get_peft_model(model.network, config).eval()
    # Otherwise it is the path of this machine's copy.
    network.active_peft_config.base_model_name_or_path = model.info.name
    try:
        yield network
    finally:
        network.unload()


def save(network: Any, folder: Path) -> None:
    """Just the two files: peft's own method adds a model card, and may call the hub."""
    network.active_peft_config.save_pretrained(folder)
    weights = peft.get_peft_model_state_dict(network, save_embedding_layers=False)
    safetensors.torch.save_file(weights, folder / WEIGHTS, {"format": "pt"})


class Fitter:
    def __init__(
        self,
        network: Any,
        reader: Reader,
        harms: Sequence[Harm],
        cases: Sequence[Case],
        rate: float,
        epochs: int,
        seed: int,
    ) -> None:
        self._network, self._reader, self._harms, self._cases = network, reader, harms, list(cases)
        self._random = random.Random(seed)
        # Each harm's harmful and safe cases weigh the same in all, so that 0 is the place to flag from.
        counts = count_labels(cases)
        self._weights = {label: len(cases) / (len(counts) * count) for label, count in counts.items()}
        self._parameters = [weight for weight in network.parameters() if weight.requires_grad]
        self._optimizer = torch.optim.AdamW(self._parameters, rate, weight_decay=_WEIGHT_DECAY, fused=True)
        steps = epochs * math.ceil(len(cases) / BATCH)
        warmup = int(steps * _WARMUP_SHARE)
        self._schedule = transformers.get_cosine_schedule_with_warmup(self._optimizer, warmup, steps)

    def epoch(self, tick: Tick) -> None:
        self._random.shuffle(self._cases)
        self._network.train()
        for start in range(0, len(self._cases), BATCH):
            tick(start, len(self._cases))
            self._step(self._cases[start : start + BATCH])
        self._network.eval()

    def _step(self, batch: Sequence[Case]) -> None:
        lessons = [(case, frame, harms) for case in batch for frame, harms in self._deciding(case).items()]
        for part in self._reader.passes(len(lessons)):
            rows = self._reader.read([Look(frame, _questions(harms)) for _, frame, harms in lessons[part]])
            losses = [
                self._weights[harm.id, case.labels[harm.id]] * loss(harm, answers, case.labels[harm.id])
                for (case, _, harms), answers in zip(lessons[part], rows, strict=True)
                for harm in harms
            ]
            torch.autograd.backward(torch.stack(losses).sum() / BATCH)
        torch.nn.utils.clip_grad_norm_(self._parameters, 1.0)
        self._optimizer.step()
        self._schedule.step()
        self._optimizer.zero_grad()

    def _deciding(self, case: Case) -> dict[Frame, list[Harm]]:
        """Of an animation, only a harm's worst frame moves its score."""
        harms = [harm for harm in self._harms if harm.id in case.labels]
        frames = self._reader.frames(case)
        if len(frames) == 1:
            return {frames[0]: harms}
        answers = self._reader.answers(case, _questions(harms))
        deciding: dict[Frame, list[Harm]] = {}
        for harm in harms:
            margins = [worst_margin(harm, frame, {}) for frame in answers]
            deciding.setdefault(frames[margins.index(max(margins))], []).append(harm)
        return deciding


def loss(harm: Harm, answers: Mapping[str, torch.Tensor], harmful: bool) -> torch.Tensor:
    """A safe label says that every answer is safe. A harmful one says only that the worst is not."""
    unsafe = torch.stack([answers[q.ask] if q.safe == "no" else -answers[q.ask] for q in harm.questions])
    return softplus(-unsafe.max() if harmful else unsafe.logsumexp(0))


def _questions(harms: Sequence[Harm]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(ask for harm in harms for ask in questions_of(harm)))
