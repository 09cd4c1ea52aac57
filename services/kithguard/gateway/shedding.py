"""Remembers that a detector is full, so that an image bound for it is refused before it is decoded."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from kithguard.core.errors import Overloaded

_BELIEVED_SECONDS = 5.0


class Occupancy:
    """One detector's load, as this gateway sees it."""

    def __init__(self) -> None:
        self._asking = 0
        # Its last refusal: when, how many of our frames it then held, and its Retry-After.
        self._refusal: tuple[float, int, int | None] | None = None

    @contextmanager
    def asking(self) -> Iterator[None]:
        self._asking += 1
        try:
            yield
        except Overloaded as error:
            self._refusal = time.monotonic(), self._asking - 1, error.retry_after
            raise
        finally:
            self._asking -= 1

    def check_room(self, on_their_way: int) -> None:
        """One frame more than it held goes on, to learn whether it is still full."""
        if self._refusal:
            when, held, retry_after = self._refusal
            if self._asking + on_their_way > held and time.monotonic() - when < _BELIEVED_SECONDS:
                raise Overloaded("The model's queue is full.", retry_after=retry_after)
