"""The tiles that each model family can look at, whichever engine runs it."""

from kithguard.core.errors import InvalidRequest
from kithguard.core.picture import Tile


def smolvlm_tile(resolution: int | None, *, largest: int, step: int) -> Tile:
    side = resolution or largest
    if side % step or side > largest:
        raise InvalidRequest(f"--resolution must be a multiple of {step}, up to {largest}, for this model.")
    return Tile(side)


def qwen_tile(resolution: int | None, *, step: int) -> Tile:
    return Tile(resolution or 448, step=step)


def llava_tile(resolution: int | None, *, side: int) -> Tile:
    if resolution not in (None, side):
        raise InvalidRequest(f"--resolution must be {side} for this model.")
    return Tile(side)
