"""A version: a guideline and its trained detectors, together."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from kithguard.core.guideline import Guideline
from kithguard.core.trained import Trained


@dataclass(frozen=True)
class Published:
    version: int
    guideline: Guideline
    trained: Trained = field(default_factory=Trained)

    @cached_property
    def content_hash(self) -> str:
        if not self.trained.harms:
            return self.guideline.content_hash
        return hashlib.sha256(
            f"{self.guideline.content_hash} {self.trained.model_dump_json()}".encode()
        ).hexdigest()
