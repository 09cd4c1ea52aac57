"""One page of a long list."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from kithguard.console.forms import whole_number

T = TypeVar("T")


@dataclass(frozen=True)
class Paged(Generic[T]):
    items: Sequence[T]
    number: int
    last: int
    # How many items come before this page, and in all.
    skipped: int
    total: int


def page_of(items: Sequence[T], wanted: str, size: int) -> Paged[T]:
    last = max(1, math.ceil(len(items) / size))
    number = min(whole_number(wanted) or 1, last)
    skipped = (number - 1) * size
    return Paged(items[skipped : skipped + size], number, last, skipped, len(items))
