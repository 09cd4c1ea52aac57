"""Checks that a call to your webhook came from Kithguard. The scheme is that of Standard Webhooks."""

import base64
import hmac
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from .errors import InvalidSignature

_TOLERANCE_SECONDS = 300


@dataclass(frozen=True)
class WebhookEvent:
    """A message can arrive twice, with the same `id`. An outcome can change: the later `timestamp` wins."""

    id: str
    moderation_id: str
    outcome: Literal["allow", "block", "expired"]
    timestamp: datetime
    raw: dict[str, Any]

    @property
    def allowed(self) -> bool:
        return self.outcome == "allow"


def verify_webhook(body: bytes | str, headers: Mapping[str, str], secret: str) -> WebhookEvent:
    """`body` is as it arrived, unparsed. Raises InvalidSignature if it is forged, changed or stale."""
    key = _key(secret)
    given = {name.lower(): value for name, value in headers.items()}
    try:
        id_, timestamp, signatures = (given[f"webhook-{name}"] for name in ("id", "timestamp", "signature"))
    except KeyError as error:
        raise InvalidSignature(f"The header {error.args[0]} is missing.") from None
    content = body.encode(errors="replace") if isinstance(body, str) else body
    signed = f"{id_}.{timestamp}.".encode(errors="replace") + content
    expected = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    if not any(hmac.compare_digest(each, expected) for each in signatures.encode(errors="replace").split()):
        raise InvalidSignature("The signature does not match. Check the secret, and pass the body unparsed.")
    if abs(time.time() - int(timestamp)) > _TOLERANCE_SECONDS:
        raise InvalidSignature("The message was signed over five minutes from now. Check both clocks.")
    message = json.loads(content)
    data = message["data"]
    return WebhookEvent(
        id_, data["id"], data["outcome"], datetime.fromisoformat(message["timestamp"]), message
    )


def _key(secret: str) -> bytes:
    try:
        key = base64.b64decode(secret.strip().removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    # Anyone can sign with an empty key, which is what an unset variable would give.
    if not key:
        raise ValueError("A webhook's secret is whsec_ and then base64, as the server gave it.")
    return key
