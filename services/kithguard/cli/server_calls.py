"""What every command that calls Kithguard's REST routes shares."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx

from kithguard.core.errors import InvalidRequest, Unavailable, error_for
from kithguard.core.settings import ClientSettings

# For calls that wait on the model, or whose time grows with the community's examples.
PATIENT = httpx.Timeout(60, connect=10, read=None)


def open_client(
    settings: ClientSettings, transport: httpx.AsyncBaseTransport | None = None
) -> httpx.AsyncClient:
    token = (settings.token or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise InvalidRequest("The token holds a character that no token has.")
    return httpx.AsyncClient(
        base_url=_server_url(settings.server or "http://localhost"),
        headers={"Authorization": f"Bearer {token}"} if token else {},
        transport=transport,
        timeout=httpx.Timeout(60, connect=10),
    )


@contextmanager
def reaching(client: httpx.AsyncClient) -> Iterator[None]:
    try:
        yield
    except httpx.HTTPError as error:
        cause = str(error) or type(error).__name__
        raise Unavailable(f"No answer from {client.base_url.netloc.decode()}: {cause}") from None


def reply_of(response: httpx.Response) -> Any:
    """The reply's JSON. A problem is raised as the error that it was on the server."""
    try:
        if response.is_success:
            return response.json() if response.status_code != httpx.codes.NO_CONTENT else None
        error = error_for(response.json()["code"], response.json()["detail"])
    except (ValueError, KeyError, TypeError):
        raise Unavailable(f"The server answered {response.status_code}, and not as Kithguard does.") from None
    if (wait := response.headers.get("retry-after", "")).isdigit():
        error.retry_after = int(wait)
    raise error


def _server_url(text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        if (url := httpx.URL(text)).scheme in ("http", "https"):
            return url
    raise InvalidRequest("The server should be a URL, such as http://127.0.0.1:8080.")
