"""Where `kithguard check` gets its verdicts: a server, or a model in this process."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from kithguard.cli.server_calls import PATIENT, open_client, reaching, reply_of
from kithguard.core.errors import Overloaded
from kithguard.core.settings import ClientSettings, GatewaySettings, ModelSettings, StoreSettings

Checker = Callable[[bytes], Awaitable[dict[str, Any]]]
T = TypeVar("T")

_TRIES_WHEN_BUSY = 60


@asynccontextmanager
async def local_checker(
    store: StoreSettings, model: ModelSettings, prompt: str | None, communities: Sequence[str]
) -> AsyncIterator[Checker]:
    from kithguard.cli import wiring
    from kithguard.gateway.request import ModerationRequest, known_communities, usable_prompt

    with wiring.open_registry(store) as registry:
        snapshot = registry.snapshot()
    # Before the model loads, which takes a while.
    known_communities(communities, snapshot.communities)
    usable_prompt(prompt, "--prompt")
    async with wiring.open_moderator(model, GatewaySettings(), snapshot, store) as moderator:

        async def moderate(image: bytes) -> dict[str, Any]:
            request = ModerationRequest(image, prompt, communities=communities)
            return (await moderator.moderate(request)).model_dump()

        yield patient(moderate)


@asynccontextmanager
async def remote_checker(
    settings: ClientSettings, prompt: str | None, communities: Sequence[str]
) -> AsyncIterator[Checker]:
    async with open_client(settings) as client:

        async def moderate(image: bytes) -> dict[str, Any]:
            # Checking a folder must not fill the reviewers' queue.
            fields = {"prompt": prompt or "", "communities": list(communities), "store": "false"}
            with reaching(client):
                response = await client.post(
                    "/v1/moderate", data=fields, files={"image": image}, timeout=PATIENT
                )
            return dict(reply_of(response))

        yield patient(moderate)


def patient(moderate: Callable[[bytes], Awaitable[T]]) -> Callable[[bytes], Awaitable[T]]:
    async def retrying(image: bytes) -> T:
        for _ in range(_TRIES_WHEN_BUSY):
            try:
                return await moderate(image)
            except Overloaded as busy:
                await asyncio.sleep(busy.retry_after or 1)
        return await moderate(image)

    return retrying
