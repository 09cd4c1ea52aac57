"""What a gateway knows of the registry."""

from collections.abc import Mapping
from dataclasses import dataclass

from kithguard.core.access import Caller
from kithguard.core.published import Published


@dataclass(frozen=True)
class Snapshot:
    """The guidelines and tokens in force at one moment. Every change to them raises `revision`."""

    revision: int
    communities: Mapping[str, Published]
    callers_by_token_hash: Mapping[str, Caller]
