"""What a caller gets back."""

from typing import Any, Literal

from pydantic import BaseModel, Field

Decision = Literal["allow", "review", "block"]


def _omitted_when_unset(default: Any = None) -> Any:
    return Field(default, exclude_if=lambda value: value == default)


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
    why: str | None = _omitted_when_unset()
    score: float | None
    threshold: float
    validated: bool
    evidence: list[Evidence]
    advice: str | None = _omitted_when_unset()
    frame: int | None = Field(
        None, exclude_if=lambda frame: frame is None, description="Which checked frame scored worst, from 0."
    )


class CommunityResult(BaseModel):
    id: str
    version: int
    status: Literal["checked", "not_applicable", "off", "unavailable"]
    why: str
    decision: Decision | None
    shadow: bool = _omitted_when_unset(False)
    harms: list[HarmResult]


class ImageFacts(BaseModel):
    sha256: str
    width: int
    height: int
    frames: int
    frames_checked: int


class Verdict(BaseModel):
    id: str
    decision: Decision
    rationale: str
    queued: bool
    model: str
    image: ImageFacts
    communities: list[CommunityResult]
