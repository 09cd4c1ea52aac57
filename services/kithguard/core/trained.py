"""What training adds to a version: a detector for each harm that it learned, and how well that did."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from math import exp, lgamma, log
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, computed_field, model_validator

from kithguard.core.guideline import Guideline, Harm, Id, Line
from kithguard.core.model_names import same_model

ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")
HARMFUL_TO_VALIDATE = 20
SAFE_TO_VALIDATE = 60
_MOST_FALSE_BLOCKS = 0.05
_DOUBT = 0.05

Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
Count = Annotated[int, Field(ge=0)]


class _Part(BaseModel):
    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, ser_json_bytes="base64", val_json_bytes="base64"
    )


class Quality(_Part):
    """Counted on examples used neither to fit a detector nor to choose its thresholds."""

    harmful: Count
    safe: Count
    caught: Count
    false_flags: Count
    blocked: Count = Field(0, description="Harmful examples on which it was sure enough to block.")
    false_blocks: Count = 0
    auroc: float | None = None
    grouped: bool = Field(True, description="False if one group held all of a kind, and had to be split.")
    picked: bool = Field(
        False, description="True if, for want of others, it was picked for doing best on these."
    )

    @computed_field  # type: ignore[prop-decorator]
    @property
    def f1(self) -> float:
        return 2 * self.caught / (self.harmful + self.caught + self.false_flags) if self.caught else 0.0

    @computed_field  # type: ignore[prop-decorator]
    @property
    def validated(self) -> bool:
        return (
            self.grouped
            and not self.picked
            and self.harmful >= HARMFUL_TO_VALIDATE
            and 2 * self.blocked >= self.harmful
            and self.safe >= SAFE_TO_VALIDATE
            and rules_out_false_blocks(self.false_blocks, self.safe)
        )


def rules_out_false_blocks(false_blocks: int, safe: int) -> bool:
    """Whether the exact one-sided 95% upper bound on the rate is 5% or less."""

    def chance_of(count: int) -> float:
        ways = lgamma(safe + 1) - lgamma(count + 1) - lgamma(safe - count + 1)
        return exp(ways + count * log(_MOST_FALSE_BLOCKS) + (safe - count) * log(1 - _MOST_FALSE_BLOCKS))

    return false_blocks < safe and sum(map(chance_of, range(false_blocks + 1))) <= _DOUBT


class Head(_Part):
    """Log-odds of the harm, linear in its questions' log-odds and the image's embedding."""

    bias: float
    answer_weights: tuple[float, ...] = Field(description="One for each thing that the harm asks, in order.")
    embedder: Line
    embedding_weights: bytes = Field(min_length=4, description="Little-endian float32.")
    centres: bytes = Field(
        min_length=4, description="Rows of the same: the means of clusters of its examples."
    )
    familiar_from: float = Field(description="Less alike to every centre, an image is unlike its examples.")


class Basis(_Part):
    """The model that a detector was fitted to."""

    model: Line
    side: int
    weights: str | None = Field(None, description="Their fingerprint, where the engine can tell it.")


class HarmDetector(_Part):
    """A head on the bare model's answers, or an adapter that answers the harm's questions anew."""

    basis: Basis
    questions_hash: Sha256
    head: Head | None = None
    adapter: Sha256 | None = None
    block_from: float | None = Field(None, description="The log-odds from which a validated harm blocks.")
    quality: Quality | None = Field(None, description="Null for an adapter that was uploaded, not measured.")
    untrained: Quality | None = Field(None, description="The questions alone, on the same examples.")
    fitted_on: tuple[str, ...] = Field(
        (), description="Marks of each file that it learned from, and of its pixels."
    )

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.head is None) == (self.adapter is None):
            raise ValueError("should have either a head or an adapter")
        return self

    @property
    def kind(self) -> Literal["head", "adapter"]:
        return "head" if self.head else "adapter"

    @cached_property
    def validated(self) -> bool:
        return self.block_from is not None and self.quality is not None and self.quality.validated

    def asks_as(self, harm: Harm) -> bool:
        return self.questions_hash == harm.questions_hash

    def fits(self, serving: Basis, embedder: str) -> bool:
        fitted = self.basis
        if fitted.side != serving.side or (self.head and not same_model(self.head.embedder, embedder)):
            return False
        if fitted.weights and serving.weights:
            return fitted.weights == serving.weights
        return same_model(fitted.model, serving.model)


class Trained(_Part):
    harms: dict[Id, HarmDetector] = Field(default_factory=dict)

    def for_harms_of(self, guideline: Guideline) -> "Trained":
        """A detector whose questions changed stays, unused, so that the version can say what was lost."""
        return Trained(harms={h.id: self.harms[h.id] for h in guideline.harms if h.id in self.harms})

    @property
    def adapters(self) -> set[str]:
        return {detector.adapter for detector in self.harms.values() if detector.adapter}


def adapter_hash(files: Mapping[str, bytes]) -> str:
    return hashlib.sha256(
        b"".join(hashlib.sha256(files[name]).digest() for name in ADAPTER_FILES)
    ).hexdigest()


def image_mark(sha256: str) -> str:
    """Enough of a hash to know it again."""
    return sha256[:16]


class HarmReport(_Part):
    """What one training made of one harm."""

    id: str
    title: str
    harmful_examples: int
    safe_examples: int
    tied_examples: int = 0
    kept: bool
    untrained: Quality | None = None
    trained: Quality | None = None
    summary: str = Field(description="What happened and what to do next, in plain words.")
