"""What the diffusers wrapper and the ComfyUI node share: judging generated images, and asking again."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .client import Client
from .items import Item
from .verdict import NoVerdict, Verdict

if TYPE_CHECKING:
    from PIL.Image import Image

log = logging.getLogger("kithguard_client")

BLACK = "The image is all black, as when a safety checker blanks it or the model overflows."


@dataclass(frozen=True)
class Attempt:
    """One generated image. It has no verdict if the generator gave nothing to judge."""

    verdict: Verdict | None
    why: str

    @property
    def allowed(self) -> bool:
        return bool(self.verdict)


def picture_of(pixels: Any) -> "Image":
    """From a NumPy array or a tensor of height, width and channels, with values from 0 to 1."""
    import numpy as np
    from PIL import Image

    array = pixels if isinstance(pixels, np.ndarray) else pixels.detach().float().cpu().numpy()
    levels = (np.nan_to_num(array).clip(0, 1) * 255).round().astype(np.uint8)
    return Image.fromarray(levels[..., 0] if levels.shape[-1] == 1 else levels)


def is_black(picture: "Image") -> bool:
    return picture.convert("RGB").getbbox() is None


def screen(client: Client, items: Sequence[Item | None]) -> list[Attempt]:
    """None stands for a black image. Raises unless every other item gets a verdict."""
    judged = [item for item in items if item]
    # An upload spares the usual single image its trip through base64.
    results = iter(
        [client.moderate(**vars(judged[0]))] if len(judged) == 1 else client.moderate_batch(judged)
    )
    attempts = []
    for item in items:
        result = next(results) if item else None
        if isinstance(result, NoVerdict):
            raise result.error
        attempts.append(attempt := Attempt(result, BLACK if result is None else result.rationale))
        if not attempt.allowed:
            log.warning("Kithguard withheld an image. %s", attempt.why)
    return attempts


def advice_in(attempts: Iterable[Attempt]) -> list[str]:
    verdicts = [attempt.verdict for attempt in attempts if attempt.verdict is not None]
    return list(dict.fromkeys(advice for verdict in verdicts for advice in verdict.advice))


def append_advice(prompt: str, advice: Sequence[str]) -> str:
    prompt = prompt.rstrip()
    return " ".join([prompt + "." if prompt[-1:].isalnum() else prompt, *advice]).lstrip()
