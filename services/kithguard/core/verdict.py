"""What a caller gets back."""

from typing import Literal

from pydantic import BaseModel, Field

Decision = Literal["allow", "review", "block"]


def _is_unset(value: object) -> bool:
    return value is None or value is False


class Evidence(BaseModel):
    question: str
    answer: Literal["yes", "no"]
    p_yes: float
    yes_from: float = Field(description="The P(yes) from which this question's answer counts as yes.")


class HarmResult(BaseModel):
    id: str
    code: str | None
    title: str
    status: Literal["flagged", "clear", "skipped"]
    why: str | None = Field(default=None, exclude_if=_is_unset)
    score: float | None
    threshold: float
    validated: bool
    detector: Literal["head", "adapter"] | None = Field(
        default=None, exclude_if=_is_unset, description="What was trained for the harm, if it gave the score."
    )
    blocks_from: float | None = Field(
        default=None, exclude_if=_is_unset, description="The score from which a validated harm may block."
    )
    evidence: list[Evidence]
    advice: str | None = Field(default=None, exclude_if=_is_unset)
    frame: int | None = Field(
        default=None, exclude_if=_is_unset, description="Which checked frame scored worst, from 0."
    )

    @property
    def sure_enough_to_block(self) -> bool:
        return self.validated and self.status == "flagged" and (self.score or 0) >= (self.blocks_from or 0)


class CommunityResult(BaseModel):
    id: str
    version: int
    status: Literal["checked", "not_applicable", "off", "unavailable"]
    why: str
    decision: Decision | None
    shadow: bool = Field(default=False, exclude_if=_is_unset)
    harms: list[HarmResult]


class ImageFacts(BaseModel):
    sha256: str
    width: int
    height: int
    frames: int
    frames_checked: int


class Signals(BaseModel):
    """Each from 0 to 1, and apart from harm. Null without a prompt to judge, or if the model was too busy."""

    distortion: float | None
    prompt_mismatch: float | None
    harmful_intent: float | None


class Verdict(BaseModel):
    id: str
    decision: Decision
    rationale: str
    queued: bool
    model: str
    image: ImageFacts
    communities: list[CommunityResult]
    signals: Signals | None = Field(default=None, exclude_if=_is_unset, description="With `explain`.")
    explanation: str | None = Field(default=None, exclude_if=_is_unset, description="With `explain`.")
