"""One tree of errors. Each class carries its status; `transport` turns it into a reply.

A detail may be logged or shown to the caller, so it never quotes a prompt, an image or a token.
"""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any, Self, TypedDict

UNEXPECTED = "The server failed. Its log has the cause."


class Problem(TypedDict):
    """An error as `application/problem+json`."""

    title: str
    status: int
    code: str
    detail: str


class KithguardError(Exception):
    status = 500
    code = "internal"

    def __init__(self, detail: str, *, retry_after: int | None = None) -> None:
        super().__init__(detail)
        # It may quote a field's name, which JSON escapes can make ill-formed.
        self.detail = detail.encode(errors="replace").decode()
        self.retry_after = retry_after

    def about(self, field: str) -> Self:
        return type(self)(f"{field}: {self.detail}", retry_after=self.retry_after)

    def problem(self) -> Problem:
        title = HTTPStatus(self.status).phrase
        return {"title": title, "status": self.status, "code": self.code, "detail": self.detail}


class InvalidRequest(KithguardError):
    status, code = 400, "invalid_request"


class InvalidImage(KithguardError):
    status, code = 400, "invalid_image"


class UnknownCommunity(KithguardError):
    status, code = 400, "unknown_community"


class Unauthenticated(KithguardError):
    status, code = 401, "unauthenticated"


class Forbidden(KithguardError):
    status, code = 403, "forbidden"


class NotFound(KithguardError):
    status, code = 404, "not_found"


class Conflict(KithguardError):
    status, code = 409, "conflict"


class PreconditionFailed(Conflict):
    status = 412


class TooLarge(KithguardError):
    status, code = 413, "too_large"


class UnsupportedImage(KithguardError):
    status, code = 415, "unsupported_image"


class Overloaded(KithguardError):
    status, code = 429, "overloaded"

    def __init__(self, detail: str, *, retry_after: int | None = 1) -> None:
        super().__init__(detail, retry_after=retry_after)


class RateLimited(Overloaded):
    code = "rate_limited"


class Unavailable(KithguardError):
    status, code = 503, "unavailable"


def error_for(code: str, detail: str) -> KithguardError:
    """Rebuild an error that another process reported."""
    kinds: list[type[KithguardError]] = [*KithguardError.__subclasses__(), RateLimited]
    return next((kind for kind in kinds if kind.code == code), KithguardError)(detail)


def invalid_fields(mistakes: Sequence[Mapping[str, Any]]) -> InvalidRequest:
    """Pydantic's complaints about a request, without the values that they quote."""
    described = []
    for mistake in mistakes[:5]:
        field = ".".join(str(step)[:80] for step in mistake["loc"]) or "body"
        unknown = mistake["type"] == "extra_forbidden"
        described.append(
            f"{field}: {'Unknown field' if unknown else mistake['msg'].removeprefix('Value error, ')}"
        )
    return InvalidRequest("; ".join(described) + ".")
