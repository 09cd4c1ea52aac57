"""The paper's search space, and the order in which to try it."""

import random
from collections import Counter
from itertools import product
from typing import NamedTuple

_QWEN_RATES = (1e-5, 5e-5, 1e-4, 5e-4)
# The paper's rates for LLaVA-OneVision, its smallest model.
_SMALL_MODEL_RATES = (7.5e-5, 1e-4, 5e-4, 1e-3)
_RANKS = (2, 4, 8)
_DROPOUTS = (0.0, 0.1, 0.2)
_TARGETS = ("q,v", "q,v,o", "q,k,v,o", "q,k,v,o,gate,up,down")


class Trial(NamedTuple):
    rate: float
    rank: int
    dropout: float
    targets: str

    def __str__(self) -> str:
        return f"rate {self.rate:g}, rank {self.rank}, dropout {self.dropout:g}, projections {self.targets}"


def trials_for(model_type: str, count: int, seed: int) -> list[Trial]:
    """Each takes the values that have been tried least, so that four trials try every value."""
    rates = _QWEN_RATES if model_type == "qwen2_5_vl" else _SMALL_MODEL_RATES
    untried = [Trial(*values) for values in product(rates, _RANKS, _DROPOUTS, _TARGETS)]
    random.Random(seed).shuffle(untried)
    uses: Counter[tuple[int, object]] = Counter()
    chosen = []
    for _ in range(count):
        chosen.append(trial := min(untried, key=lambda trial: sum(uses[value] for value in enumerate(trial))))
        untried.remove(trial)
        uses.update(enumerate(trial))
    return chosen
