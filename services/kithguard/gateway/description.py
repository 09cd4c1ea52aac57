"""Has the model describe an image, for a reviewer who cannot see it or would rather not."""

import re

from kithguard.core.picture import Frame
from kithguard.gateway.panel import Panel

_INSTRUCTION = (
    "Describe this image in two plain sentences: who is in it, what they wear and what they are doing."
)
_MOST_TOKENS = 64


async def describe(panel: Panel, frame: Frame) -> str:
    text = " ".join((await panel.generate(frame, _INSTRUCTION, _MOST_TOKENS)).split())
    # The last sentence may have been cut short.
    whole = re.match(r".*[.!?](?= |$)", text)
    return whole[0] if whole else text
