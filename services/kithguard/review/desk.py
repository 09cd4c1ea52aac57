"""The review queue as a gateway sees it, in this process or another."""

from dataclasses import dataclass, field
from typing import Protocol

from kithguard.core.access import Caller
from kithguard.core.errors import NotFound
from kithguard.core.verdict import Verdict
from kithguard.review.models import Moderation, Traces


@dataclass(frozen=True)
class Submission:
    verdict: Verdict
    # The id of the sender's token.
    sender: str
    prompt: str | None = field(repr=False)
    # A clean copy, never the file as it was sent.
    image: bytes = field(repr=False)
    # Of the frames that the model saw.
    digests: list[str]


def unknown_moderation() -> NotFound:
    """The same whether it is gone, never was, or is not the caller's to see."""
    return NotFound("No queued moderation has that id.")


class Desk(Protocol):
    async def add(self, submission: Submission) -> None:
        """Returns once the item is durable. Overloaded if the queue is full. Safe to repeat."""

    async def show(self, caller: Caller, moderation_id: str) -> Moderation: ...

    async def erase(self, caller: Caller, moderation_id: str) -> Traces: ...
