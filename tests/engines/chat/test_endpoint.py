import logging
import socket

import pytest

from kithguard.core.errors import InvalidRequest, Unavailable
from kithguard.core.settings import ModelSettings
from kithguard.engines.chat import endpoint
from kithguard.engines.chat.base import ask, user
from kithguard.engines.chat.opening import open_chat
from kithguard.engines.chat.settings import ChatSettings
from tests.support.chats import case_of, chat_server, images_of, text_of
from tests.support.moderators import noise

KEY = "sk-a-secret-key"


def chat_at(url, **settings):
    return open_chat(
        ChatSettings(**{"chat_model": "big", "chat_url": url, "chat_key": KEY} | settings), ModelSettings()
    )


async def test_replies_come_back_in_order_from_greedy_requests_with_the_key():
    texts = [f"text {number}" for number in range(20)]
    with chat_server(lambda request: text_of(request).upper()) as server:
        async with chat_at(server.url + "/") as chat:
            assert await ask(chat, texts, 7) == [text.upper() for text in texts]
    sent = {
        (r["model"], r["temperature"], r["max_completion_tokens"], r["authorization"])
        for r in server.requests
    }
    assert sent == {("big", 0, 7, f"Bearer {KEY}")}


async def test_an_image_is_sent_as_a_png_in_its_own_proportions():
    with chat_server(lambda request: "seen") as server:
        async with chat_at(server.url) as chat:
            image = case_of(noise(size=(80, 20), format="BMP"))
            assert [each async for each in chat.replies([[user(image, "What is it?")]])] == [(0, "seen")]
    [sent] = images_of(server.requests[0])
    assert (sent.format, sent.size) == ("PNG", (1536, 384))


@pytest.mark.parametrize("status", [429, 500, 503])
async def test_a_passing_failure_is_retried_five_times(status):
    with chat_server(lambda _: "at last" if len(server.requests) == 6 else (status, {})) as server:
        async with chat_at(server.url) as chat:
            assert await ask(chat, ["hello"]) == ["at last"]
            with pytest.raises(Unavailable, match=f"answered {status}, after 6 attempts"):
                await ask(chat, ["hello"])
    assert len(server.requests) == 12


async def test_a_server_that_is_down_is_named(monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_WAIT", 0)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        async with chat_at(f"http://{address}/v1") as chat:
            with pytest.raises(Unavailable, match=f"{address} did not answer"):
                await ask(chat, ["hello"])


async def test_a_refused_key_is_not_retried_and_never_shown(caplog):
    caplog.set_level(logging.DEBUG)
    with chat_server(lambda _: (401, {"error": {"message": f"Incorrect key: {KEY}"}})) as server:
        async with chat_at(server.url) as chat:
            with pytest.raises(InvalidRequest, match="Check --chat-key") as refusal:
                await ask(chat, ["hello"])
    assert len(server.requests) == 1
    assert KEY not in f"{refusal.value} {caplog.text} {chat.identity}"


async def test_a_model_that_takes_no_temperature_is_asked_without_one():
    refusal = 400, {"error": {"param": "temperature"}}
    with chat_server(lambda request: refusal if "temperature" in request else "fine") as server:
        async with chat_at(server.url) as chat:
            assert await ask(chat, ["one", "two"]) == ["fine", "fine"]


async def test_a_refusal_is_an_empty_reply_and_another_kind_of_server_is_an_error():
    with chat_server(lambda request: None if text_of(request) == "no" else (200, ["what"])) as server:
        async with chat_at(server.url) as chat:
            assert await ask(chat, ["no"]) == [""]
            with pytest.raises(Unavailable, match="OpenAI-compatible"):
                await ask(chat, ["other"])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"chat_url": "localhost:1"}, "should be a URL"),
        ({"chat_model": None}, "needs --chat-model"),
        ({"chat_key": "a\nb"}, "no key has"),
    ],
)
async def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(InvalidRequest, match=cause):
        async with chat_at("http://127.0.0.1/v1", **settings):
            pass
