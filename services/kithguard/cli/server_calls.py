"""What every command that calls a Kithguard server shares."""

from typing import Any

import httpx

from kithguard.core.errors import InvalidRequest, Unavailable, error_for
from kithguard.core.settings import ClientSettings


def connection(settings: ClientSettings) -> dict[str, Any]:
    """The arguments of an httpx client."""
    server, token = settings.server or "", (settings.token or "").strip()
    if not server.startswith(("http://", "https://")):
        raise InvalidRequest("--server should be a URL, such as http://127.0.0.1:8080.")
    if not (token.isascii() and token.isprintable()):
        raise InvalidRequest("--token holds characters that no token has.")
    return {
        "base_url": server,
        "headers": {"authorization": f"Bearer {token}"} if token else {},
        # The server has its own deadlines, and a preview can take minutes.
        "timeout": httpx.Timeout(3600, connect=10),
    }


def raise_for_problem(response: httpx.Response) -> None:
    if response.is_success:
        return
    if response.headers.get("content-type") != "application/problem+json":
        raise Unavailable(f"The server answered {response.status_code}, and not as Kithguard does.")
    problem = response.json()
    error = error_for(problem["code"], problem["detail"])
    if (wait := response.headers.get("retry-after", "")).isdigit():
        error.retry_after = int(wait)
    raise error
