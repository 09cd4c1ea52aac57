"""Calls a Kithguard server. Only a verdict that is `allowed` means "show it"."""

# Imports are relative throughout, because ComfyUI loads this package under another name.
from .client import AsyncClient, Client
from .errors import (
    AccessDenied,
    InvalidRequest,
    InvalidSignature,
    KithguardError,
    NotFound,
    Overloaded,
    Unavailable,
)
from .items import Item
from .pipelines import GuardedOutput, GuardedPipeline
from .screening import Attempt
from .verdict import Community, Evidence, Harm, Moderation, NoVerdict, Verdict
from .webhooks import WebhookEvent, verify_webhook

__all__ = [
    "AccessDenied",
    "AsyncClient",
    "Attempt",
    "Client",
    "Community",
    "Evidence",
    "GuardedOutput",
    "GuardedPipeline",
    "Harm",
    "InvalidRequest",
    "InvalidSignature",
    "Item",
    "KithguardError",
    "Moderation",
    "NoVerdict",
    "NotFound",
    "Overloaded",
    "Unavailable",
    "Verdict",
    "WebhookEvent",
    "verify_webhook",
]
