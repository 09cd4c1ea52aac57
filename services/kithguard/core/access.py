"""Who is calling."""

import hashlib
import ipaddress
from dataclasses import dataclass
from typing import Literal

Role = Literal["client", "admin", "reviewer", "maintainer"]


@dataclass(frozen=True)
class Caller:
    token_id: str
    name: str
    role: Role
    community: str | None = None
    # Seconds since the epoch.
    expires_at: float | None = None


# Every tokenless caller of a loopback `kithguard serve` counts as this one sender.
LOOPBACK_CALLER = Caller(token_id="loopback", name="loopback", role="client")


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
