"""Applies a trained head to one frame."""

from collections.abc import Sequence

import numpy as np

from kithguard.core.errors import Unavailable
from kithguard.core.trained import Head
from kithguard.detector.base import Vector


def log_odds(head: Head, answers: Sequence[float], embedding: Vector) -> float:
    return head.bias + float(
        np.dot(head.answer_weights, answers) + _rows(head.embedding_weights, embedding)[0] @ embedding
    )


def is_familiar(head: Head, embedding: Vector) -> bool:
    return bool((_rows(head.centres, embedding) @ embedding).max() >= head.familiar_from)


def packed(rows: np.ndarray) -> bytes:
    return rows.astype("<f4").tobytes()


def _rows(numbers: bytes, embedding: Vector) -> Vector:
    rows = np.frombuffer(numbers, "<f4")
    if len(rows) % len(embedding) or not np.isfinite(rows).all():
        raise Unavailable("A head does not fit the embedder's output. Train it again.")
    return rows.reshape(-1, len(embedding))
