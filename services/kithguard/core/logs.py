"""JSON logs, with one request id across services."""

import json
import logging
import re
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

from kithguard.core.ids import new_id

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_SAFE_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def adopt_request_id(given: str | None) -> str:
    chosen = given if given and _SAFE_ID.fullmatch(given) else new_id("req")
    request_id.set(chosen)
    return chosen


class JsonFormatter(logging.Formatter):
    """Pass fields as `extra={"fields": {...}}`."""

    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "message": record.getMessage(),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's text can quote a prompt or a token, so only its type and place are kept.
            entry["error"] = type(error).__qualname__
            frames = traceback.extract_tb(error.__traceback__)
            entry["trace"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(entry)


def configure_logging(service: str, level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(service))
    # Libraries stay at warning: below it they log URLs and SQL, which can hold secrets.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("kithguard").setLevel(level.upper())
    logging.captureWarnings(True)
