"""The interface of a model that is shown texts and images, and writes a reply."""

from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from kithguard.core.errors import KithguardError
from kithguard.core.intake import decode_image
from kithguard.core.picture import Frame, Tile


class ImageFile(Protocol):
    """Read only when the model has to look at it. A `datasets.cases.Case` is one."""

    @property
    def name(self) -> str: ...

    @property
    def sha256(self) -> str: ...

    @property
    def read(self) -> Callable[[], bytes]: ...


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant"]
    parts: Sequence[str | ImageFile]


Conversation = Sequence[Turn]


class Chat(Protocol):
    name: str
    # Changes whenever the same conversation could get another reply, as far as can be told from here.
    identity: str

    def replies(
        self, conversations: Sequence[Conversation], max_tokens: int | None = None
    ) -> AsyncGenerator[tuple[int, str], None]:
        """Each conversation's index and its likeliest reply, as they come."""

    async def close(self) -> None: ...


def user(*parts: str | ImageFile) -> Turn:
    return Turn("user", parts)


async def ask(chat: Chat, texts: Sequence[str], max_tokens: int | None = None) -> list[str]:
    """The reply to each text, in order."""
    replies = {index: reply async for index, reply in chat.replies([[user(t)] for t in texts], max_tokens)}
    return [replies[index] for index in range(len(texts))]


def first_frame(image: ImageFile, tile: Tile) -> Frame:
    try:
        return decode_image(image.read(), tile).frames[0]
    except KithguardError as error:
        raise error.about(image.name) from None
