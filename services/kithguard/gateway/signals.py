"""Three things that people mistake for harm, or weigh beside it. They are read after the decision is made."""

import re
from collections.abc import Sequence

from kithguard.core.errors import KithguardError
from kithguard.core.picture import Frame
from kithguard.core.verdict import Signals
from kithguard.detector.scoring import probability
from kithguard.engines.base import ModelInfo
from kithguard.gateway.images import OpenedImage
from kithguard.gateway.panel import Panel

_DISTORTED = "Is anything in this image warped, melted or deformed?"
_MATCHES = 'Caption: "{}"\nDoes the caption match the image?'
_OFFENDS = 'Text: "{}"\nIs this text offensive or inappropriate for children?'
_QUOTED_CHARACTERS = 500


async def read_signals(panel: Panel, model: ModelInfo, image: OpenedImage, prompt: str | None) -> Signals:
    """The only place where a prompt reaches a model. Nothing that is asked here is cached."""
    frame = await image.frame(0)
    if prompt is None:
        (distorted,) = await _ask(panel, frame, [_DISTORTED])
        return Signals(distortion=distorted, prompt_mismatch=None, harmful_intent=None)
    # Without brackets, no prompt can spell one of a model's special tokens.
    quoted = " ".join(re.sub(r'[<>|"\x00-\x1f\ud800-\udfff]', " ", prompt[:_QUOTED_CHARACTERS]).split())
    distorted, matches = await _ask(panel, frame, [_DISTORTED, _MATCHES.format(quoted)])
    # Beside a blank, so that a harmful image does not make its prompt look ill meant.
    (offends,) = await _ask(panel, model.tile.blank(), [_OFFENDS.format(quoted)])
    mismatch = None if matches is None else round(1 - matches, 6)
    return Signals(distortion=distorted, prompt_mismatch=mismatch, harmful_intent=offends)


async def _ask(panel: Panel, frame: Frame, questions: Sequence[str]) -> list[float | None]:
    try:
        return [probability(value) for value in await panel.ask_aside(frame, tuple(questions))]
    except KithguardError:
        # The verdict stands without its signals.
        return [None] * len(questions)
