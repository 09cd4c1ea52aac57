"""Opens the generating model that the settings name."""

import dataclasses
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import ModelSettings
from kithguard.engines.chat.base import Chat
from kithguard.engines.chat.settings import ChatSettings


@asynccontextmanager
async def open_chat(settings: ChatSettings, model: ModelSettings) -> AsyncIterator[Chat]:
    """Nothing is loaded or called until a reply is asked for."""
    chat: Chat
    if settings.chat_url:
        from kithguard.engines.chat.endpoint import EndpointChat

        chat = EndpointChat(settings, model.resolution)
    elif model.engine == "vllm" and not settings.chat_model:
        raise InvalidRequest(
            "To write replies on vLLM, give its URL with /v1 as --chat-url, and its model as --chat-model."
        )
    else:
        from kithguard.engines.chat.local import LocalChat

        chat = LocalChat(
            dataclasses.replace(model, model=settings.chat_model or model.model), settings.chat_batch
        )
    try:
        yield chat
    finally:
        await chat.close()
