"""Each call, written once as the steps that it takes. The sync and async clients only carry them out."""

import os
import random
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import httpx

from .errors import InvalidRequest, KithguardError, Overloaded, Unavailable, error_for
from .items import Item, as_json
from .verdict import Moderation, NoVerdict, Verdict

DEFAULT_SERVER = "http://127.0.0.1:8080"
_BATCH_ITEMS = 64
# Far below the server's limit, so that neither side holds much at once.
_BATCH_BYTES = 48 * 2**20
_TRIES_IN_AN_OUTAGE = 3
_OUTAGES = (502, 503, 504)
# Not a timed-out read: the server may still be working, and the caller has waited long enough.
_BROKEN_CONNECTION = (httpx.NetworkError, httpx.ConnectTimeout, httpx.RemoteProtocolError)


class Send(NamedTuple):
    method: str
    url: httpx.URL
    options: dict[str, Any]


Result = TypeVar("Result")
# A request to send, seconds to wait, or work that blocks. Each step's result is sent back in.
Step = Send | float | Callable[[], Any]
Steps = Generator[Step, Any, Result]


class _Patience:
    """How long one call may still wait between its tries."""

    def __init__(self, seconds: float) -> None:
        self._left = seconds
        self._tries = 0
        self._outages = 0

    def wait_after(self, error: KithguardError) -> float | None:
        self._tries += 1
        if error.retry_after is None and not isinstance(error, Overloaded):
            self._outages += 1
        # Never sooner than asked, and spread out, so that callers do not all return together.
        least = max(error.retry_after or 0, min(0.125 * 2.0**self._tries, 4))
        if least > self._left or self._outages >= _TRIES_IN_AN_OUTAGE:
            return None
        seconds = min(least + random.uniform(0, min(least / 4, 1)), self._left)
        self._left -= seconds
        return seconds


class Calls:
    def __init__(self, server: str | None, token: str | None, patience: float) -> None:
        self._server = _server_url(server or os.environ.get("KITHGUARD_SERVER") or DEFAULT_SERVER)
        self._moderate_url = self._url("moderate")
        self._patience = patience
        token = (os.environ.get("KITHGUARD_TOKEN", "") if token is None else token).strip()
        if not (token.isascii() and token.isprintable()):
            raise InvalidRequest("The token has characters that no token has. Copy it again.")
        self._headers = {"authorization": f"Bearer {token}"} if token else {}

    def moderate(self, item: Item) -> Steps[Verdict]:
        files = item.files() if item.is_encoded else (yield item.files)
        options = {"data": item.fields(), "files": files, "headers": self._headers}
        response = yield from self._send(Send("POST", self._moderate_url, options))
        return Verdict(self._having("decision", _json(response)))

    def moderate_batch(self, items: Iterable[Item]) -> Steps[list[Verdict | NoVerdict]]:
        results: dict[int, Verdict | NoVerdict] = {}
        groups = _in_groups(items, results)
        while group := (yield lambda: next(groups, None)):
            patience = _Patience(self._patience)
            while group:
                results.update(zip(group, (yield from self._send_group(group)), strict=True))
                busy = {place: error for place in group if (error := _overload(results[place]))}
                if len(busy) < len(group):
                    patience = _Patience(self._patience)
                if not busy or (seconds := patience.wait_after(next(iter(busy.values())))) is None:
                    break
                yield seconds
                group = {place: group[place] for place in busy}
        return [results[place] for place in range(len(results))]

    def get_moderation(self, id: str) -> Steps[Moderation]:
        response = yield from self._send(self._about_moderation("GET", id))
        return Moderation(self._having("outcome", _json(response)))

    def delete_moderation(self, id: str) -> Steps[None]:
        yield from self._send(self._about_moderation("DELETE", id))

    def _about_moderation(self, method: str, id: str) -> Send:
        if not id.strip("."):
            raise InvalidRequest("That is not a moderation's id.")
        return Send(method, self._url(f"moderations/{quote(id, safe='')}"), {"headers": self._headers})

    def _send_group(self, group: dict[int, bytes]) -> Steps[list[Verdict | NoVerdict]]:
        options = {
            "content": b'{"items":[%s]}' % b",".join(group.values()),
            "headers": {**self._headers, "content-type": "application/json"},
        }
        response = yield from self._send(Send("POST", self._url("moderate/batch"), options))
        results = self._having("results", _json(response))["results"]
        if not isinstance(results, list) or len(results) != len(group):
            raise self._not_kithguard()
        return [
            NoVerdict(error_for(result["error"]))
            if isinstance(result, dict) and _is_problem(result.get("error"))
            else Verdict(self._having("decision", result))
            for result in results
        ]

    def _send(self, send: Send) -> Steps[httpx.Response]:
        patience = _Patience(self._patience)
        while True:
            answer: httpx.Response | httpx.RequestError = yield send
            if isinstance(answer, httpx.RequestError):
                cause = f"{type(answer).__name__}: {answer}".rstrip(": .")
                error: KithguardError = Unavailable(f"No answer from {self._name} ({cause}).")
                may_pass = isinstance(answer, _BROKEN_CONNECTION)
            elif answer.is_success:
                return answer
            else:
                error = self._error_in(answer)
                may_pass = isinstance(error, Overloaded) or answer.status_code in _OUTAGES
            if not may_pass or (seconds := patience.wait_after(error)) is None:
                raise error
            yield seconds

    def _error_in(self, response: httpx.Response) -> KithguardError:
        problem = _json(response)
        if not _is_problem(problem):
            problem = {"detail": f"{self._name} answered {response.status_code} {response.reason_phrase}."}
        return error_for({**problem, "status": response.status_code}, _retry_after(response))

    def _having(self, field: str, answer: Any) -> dict[str, Any]:
        if not (isinstance(answer, dict) and answer.get(field) is not None):
            raise self._not_kithguard()
        return answer

    def _not_kithguard(self) -> Unavailable:
        return Unavailable(f"{self._name} did not answer as Kithguard does. Check the server's address.")

    def _url(self, path: str) -> httpx.URL:
        return httpx.URL(f"{str(self._server).rstrip('/')}/v1/{path}")

    @property
    def _name(self) -> str:
        """Without any password that the address holds."""
        return f"{self._server.scheme}://{self._server.netloc.decode()}"


def _server_url(server: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(server.strip())
        if url.scheme in ("http", "https") and url.host:
            return url
    raise InvalidRequest(f"The server's address should look like {DEFAULT_SERVER}.")


def _in_groups(items: Iterable[Item], failed: dict[int, Verdict | NoVerdict]) -> Iterator[dict[int, bytes]]:
    """Requests by their place, as many at a time as make one batch. Unreadable items go into `failed`."""
    group: dict[int, bytes] = {}
    for place, item in enumerate(items):
        try:
            request = as_json(item)
        except InvalidRequest as error:
            failed[place] = NoVerdict(error)
            continue
        if group and (len(group) == _BATCH_ITEMS or sum(map(len, [request, *group.values()])) > _BATCH_BYTES):
            yield group
            group = {}
        group[place] = request
    if group:
        yield group


def _overload(result: Verdict | NoVerdict) -> Overloaded | None:
    return result.error if isinstance(result, NoVerdict) and isinstance(result.error, Overloaded) else None


def _json(response: httpx.Response) -> Any:
    with suppress(ValueError):
        return response.json()


def _is_problem(answer: Any) -> bool:
    return isinstance(answer, dict) and "detail" in answer and isinstance(answer.get("status"), int)


def _retry_after(response: httpx.Response) -> float | None:
    header = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return None
