"""One tree of errors. Each means that there is no verdict, and so that the image must not be shown."""

from collections.abc import Mapping
from typing import Any


class KithguardError(Exception):
    """`code` is the server's stable name for the error. `status` is None if the server did not answer."""

    code = "internal"

    def __init__(
        self,
        detail: str,
        *,
        code: str | None = None,
        status: int | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.status = status
        self.retry_after = retry_after


class InvalidRequest(KithguardError):
    """Sending it again will not help: a bad, unsupported or oversized image, or an unknown community."""

    code = "invalid_request"


class AccessDenied(KithguardError):
    code = "unauthenticated"


class NotFound(KithguardError):
    code = "not_found"


class Overloaded(KithguardError):
    code = "overloaded"


class Unavailable(KithguardError):
    """The server could not be reached, could not check the image, or did not answer as Kithguard does."""

    code = "unavailable"


class InvalidSignature(KithguardError):
    code = "invalid_signature"


def error_for(problem: Mapping[str, Any], retry_after: float | None = None) -> KithguardError:
    status = problem["status"]
    kinds = {401: AccessDenied, 403: AccessDenied, 404: NotFound, 429: Overloaded}
    kind = kinds.get(status, InvalidRequest if 400 <= status < 500 else Unavailable)
    return kind(problem["detail"], code=problem.get("code"), status=status, retry_after=retry_after)
