"""Scores cases that are not fitted, as a request would be scored."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress

import numpy as np

from kithguard.core.guideline import Harm
from kithguard.datasets.cases import Case
from kithguard.datasets.metrics import Counts
from kithguard.detector import scoring
from kithguard.trainer.lora.reader import Reader
from kithguard.trainer.measure import SKIPPED, Floats

# Told how many cases are done, of how many.
Tick = Callable[[int, int], None]
# By harm id, then case, frame and question.
_Answers = dict[str, list[list[dict[str, float]]]]


class Exam:
    """Set while the network has no adapter, since `only_if` is asked of the bare model."""

    def __init__(
        self,
        reader: Reader,
        harms: Sequence[Harm],
        cases: Sequence[Case],
        thresholds: scoring.Thresholds,
        tick: Tick,
    ) -> None:
        self._reader, self._harms, self._cases = reader, harms, cases
        # Like every result here: by harm id, one value for each case that is labelled for it.
        self.harmful = {
            h.id: np.array([c.labels[h.id] for c in cases if h.id in c.labels], bool) for h in harms
        }
        bare = self._ask(lambda harm: harm.asks, tick)
        self._applies = {
            harm.id: [
                [all(scoring.says_yes(ask, frame, thresholds) for ask in harm.only_if) for frame in frames]
                for frames in bare[harm.id]
            ]
            for harm in harms
        }
        self.untrained = self._worst(bare, thresholds)

    def sit(self, tick: Tick) -> dict[str, Floats]:
        """The worst answer's log-odds, on the network as it stands."""
        return self._worst(self._ask(questions_of, tick), {})

    def grade(self, scores: dict[str, Floats]) -> tuple[float, float]:
        """F1 and log loss, each the mean over the harms."""
        f1s, losses = [], []
        for harm, harmful in self.harmful.items():
            f1s.append(Counts.of(harmful, scores[harm] >= 0).f1)
            wrongness = np.where(harmful, -scores[harm], scores[harm])
            # No adapter changes what is skipped.
            losses.append(np.logaddexp(0, wrongness).dot(scores[harm] != SKIPPED) / len(harmful))
        return float(np.mean(f1s)), float(np.mean(losses))

    def _ask(self, asks: Callable[[Harm], Sequence[str]], tick: Tick) -> _Answers:
        answers: _Answers = {harm.id: [] for harm in self._harms}
        for done, case in enumerate(self._cases):
            tick(done, len(self._cases))
            if harms := [harm for harm in self._harms if harm.id in case.labels]:
                frames = self._reader.answers(case, tuple(dict.fromkeys(a for h in harms for a in asks(h))))
                for harm in harms:
                    answers[harm.id].append(frames)
        return answers

    def _worst(self, answers: _Answers, thresholds: scoring.Thresholds) -> dict[str, Floats]:
        def worst(harm: Harm, frames: list[dict[str, float]], applies: list[bool]) -> float:
            checked = compress(frames, applies)
            return max((scoring.worst_margin(harm, frame, thresholds) for frame in checked), default=SKIPPED)

        return {
            harm.id: np.array(list(map(partial(worst, harm), answers[harm.id], self._applies[harm.id])))
            for harm in self._harms
        }


def questions_of(harm: Harm) -> list[str]:
    return [question.ask for question in harm.questions]
