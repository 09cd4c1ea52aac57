"""Who may moderate: anyone with a token and, on a loopback `kithguard serve`, a direct caller with none."""

import asyncio
import time
from collections.abc import Mapping
from urllib.parse import urlsplit

from kithguard.core.access import LOOPBACK_CALLER, Caller, hash_token, is_loopback
from kithguard.core.errors import Unauthenticated
from kithguard.gateway.catalog import Catalog
from kithguard.transport.http import bearer_token

_FORWARDING = ("forwarded", "x-forwarded", "x-original-", "x-envoy-", "via")
_CLIENT_ADDRESSES = ("-ip", "-ipv6")
_NEWS_SECONDS = 0.4
_NEWS_CHECKS = 16
_WAITING_AT_ONCE = 64


class Gate:
    def __init__(self, catalog: Catalog, *, open_to_loopback: bool) -> None:
        self._catalog = catalog
        self._open = open_to_loopback
        self._waiting = asyncio.Semaphore(_WAITING_AT_ONCE)

    async def admit(self, headers: Mapping[str, str]) -> Caller:
        """`headers` have lower-case names."""
        if "authorization" not in headers:
            if self._open and _is_direct(headers):
                return LOOPBACK_CALLER
            raise Unauthenticated("Send a token as Authorization: Bearer TOKEN.")
        token_hash = hash_token(bearer_token(headers["authorization"]) or "")
        caller = self._lookup(token_hash) or await self._wait_for_news_of(token_hash)
        if caller is None or (caller.expires_at is not None and caller.expires_at <= time.time()):
            raise Unauthenticated("The token is unknown, expired or revoked.")
        return caller

    def _lookup(self, token_hash: str) -> Caller | None:
        return self._catalog.snapshot().callers_by_token_hash.get(token_hash)

    async def _wait_for_news_of(self, token_hash: str) -> Caller | None:
        """A token that was made a moment ago may still be on its way from the registry."""
        if self._waiting.locked():
            return None
        async with self._waiting:
            for _ in range(_NEWS_CHECKS):
                await asyncio.sleep(_NEWS_SECONDS / _NEWS_CHECKS)
                if caller := self._lookup(token_hash):
                    return caller
        return None


def _is_direct(headers: Mapping[str, str]) -> bool:
    """False for a proxy, and for a web page: one from another site, or one whose name was rebound to us."""
    host = headers.get("host", "")
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return False
    return (
        is_loopback(name)
        and not any(key.startswith(_FORWARDING) or key.endswith(_CLIENT_ADDRESSES) for key in headers)
        and headers.get("origin") in (None, f"http://{host}", f"https://{host}")
        and headers.get("sec-fetch-site") in (None, "same-origin", "none")
    )
