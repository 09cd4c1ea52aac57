"""Runs the search. A trial keeps its best epoch, and is not run again after a restart."""

import hashlib
import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import orjson

from kithguard.core.errors import Unavailable
from kithguard.core.guideline import Harm
from kithguard.core.lora_options import LoraOptions
from kithguard.trainer.base import Progress
from kithguard.trainer.lora import fit
from kithguard.trainer.lora.exam import Exam
from kithguard.trainer.lora.reader import Reader
from kithguard.trainer.lora.search import Trial, trials_for
from kithguard.trainer.lora.split import Parts

_TRIALS = {"cpu": 4, "cuda": 16}
# A smaller fall in the validation loss is no reason to go on.
_LEAST_GAIN = 0.01


@dataclass(frozen=True)
class Result:
    trial: Trial
    # The peft folder of its best epoch.
    folder: Path
    epoch: int
    f1: float
    loss: float

    @property
    def rank(self) -> tuple[float, float]:
        """Few examples give few values of F1, so ties are common."""
        return self.f1, -self.loss


@dataclass(frozen=True)
class Search:
    reader: Reader
    harms: list[Harm]
    parts: Parts
    val: Exam
    options: LoraOptions
    progress: Progress
    workdir: Path

    def best(self) -> Result:
        model = self.reader.model
        count = self.options.trials or _TRIALS[model.device.type]
        trials = trials_for(model.network.config.model_type, count, self.options.seed)
        results = [self._result(t, f"Trial {number} of {count}") for number, t in enumerate(trials, 1)]
        if not (finite := [result for result in results if result]):
            raise Unavailable(
                "Every trial diverged: the model's answers were not finite. Try --dtype float32."
            )
        return max(finite, key=lambda result: result.rank)

    def _result(self, trial: Trial, stage: str) -> Result | None:
        folder = self.workdir / f"trial-{self._key(trial)}"
        record = folder / "result.json"
        if record.exists():
            return Result(trial, folder, *orjson.loads(record.read_bytes()))
        if best := self._run(trial, folder, stage):
            record.with_suffix(".partial").write_bytes(orjson.dumps([best.epoch, best.f1, best.loss]))
            record.with_suffix(".partial").replace(record)
        return best

    def _run(self, trial: Trial, folder: Path, stage: str) -> Result | None:
        epochs, seed = self.options.epochs, self.options.seed
        best, lowest_loss, gained_at = None, math.inf, 0
        with fit.adapted(self.reader.model, trial, seed) as network:
            fitter = fit.Fitter(network, self.reader, self.harms, self.parts.train, trial.rate, epochs, seed)
            for epoch in range(1, epochs + 1):
                fitter.epoch(partial(self.progress, f"{stage}, epoch {epoch}: fitting"))
                scores = self.val.sit(partial(self.progress, f"{stage}, epoch {epoch}: checking"))
                result = Result(trial, folder, epoch, *self.val.grade(scores))
                if not math.isfinite(result.loss):
                    break
                if best is None or result.f1 > best.f1 or result.loss < lowest_loss - _LEAST_GAIN:
                    lowest_loss, gained_at = min(lowest_loss, result.loss), epoch
                if best is None or result.rank > best.rank:
                    best = result
                    fit.save(network, folder)
                if epoch - gained_at >= self.options.patience:
                    break
        return best

    def _key(self, trial: Trial) -> str:
        """All that a trial's result depends on."""
        cases = [
            [(c.sha256, sorted(c.labels.items())) for c in p] for p in (self.parts.train, self.parts.val)
        ]
        harms = [(harm.id, harm.questions_hash) for harm in self.harms]
        options = self.options.model_dump(exclude={"trials"})
        facts = self.reader.model.info.revision, trial, options, harms, cases
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
