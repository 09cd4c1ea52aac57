"""What callers send to the registry, and what they get back."""

import unicodedata
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StringConstraints,
    model_validator,
)

from kithguard.core.access import Role
from kithguard.core.guideline import Guideline, Id
from kithguard.core.published import Published
from kithguard.core.quality_words import standing_of
from kithguard.core.trained import Quality
from kithguard.core.verdict import Decision

LAST_VERSION = 2**31 - 1
_CENTURY = 100 * 365 * 24 * 3600


def person(name: str) -> str:
    """Names that differ only in case, spacing, punctuation or Unicode form are one person."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(
        letter
        for letter in folded
        if unicodedata.category(letter)[0] in "LMN" and "VARIATION" not in unicodedata.name(letter, "")
    )


def _readable(name: str) -> str:
    name = " ".join(name.split())
    if not person(name) or any(unicodedata.category(letter) == "Cc" for letter in name):
        raise ValueError("should hold a letter or digit, and no control characters")
    return name


def moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"


# PostgreSQL cannot store a NUL.
Words = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]
Reason = Annotated[Words, StringConstraints(max_length=2000)]
Tag = Annotated[Words, StringConstraints(max_length=300)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=100), AfterValidator(_readable)]
VersionNumber = Annotated[int, Field(ge=1, le=LAST_VERSION)]


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", from_attributes=True)


class Why(Shape):
    reason: Reason | None = Field(None, description="Kept in the audit trail.")


class Rollback(Why):
    version: VersionNumber


class Community(Shape):
    id: str
    version: int
    guideline: Guideline
    recovery_due: datetime | None = Field(description="When an admin may take over, unless contested.")


class Approval(Shape):
    name: str
    role: Role


class Proposal(Shape):
    wording: str
    approvals: list[Approval]


class Status(Shape):
    id: str
    version: int | None
    retired: bool
    maintainers: list[str]
    undo_to: int | None = Field(description="The version that one maintainer can put back at once.")
    waiting: list[Proposal]
    recovery_due: datetime | None


class VersionSummary(Shape):
    version: int
    state: Literal["draft", "published", "superseded"]
    base: int | None
    content_hash: str
    author: str
    reason: str | None
    created_at: datetime
    published_at: datetime | None


class DetectorSummary(Shape):
    kind: Literal["head", "adapter"]
    model: str
    in_use: bool = Field(description="False once the harm's questions have changed.")
    validated: bool
    quality: Quality | None
    untrained: Quality | None = Field(description="The questions alone, on the same examples.")
    summary: str

    @classmethod
    def of(cls, version: Published) -> dict[str, Self]:
        return {
            harm.id: cls(
                kind=detector.kind,
                model=detector.basis.model,
                in_use=detector.asks_as(harm),
                validated=detector.validated and detector.asks_as(harm),
                quality=detector.quality,
                untrained=detector.untrained,
                summary=standing_of(detector, harm),
            )
            for harm in version.guideline.harms
            if (detector := version.trained.harms.get(harm.id))
        }


class Version(VersionSummary):
    id: str
    guideline: Guideline
    detectors: dict[str, DetectorSummary] = Field(description="By harm id, for the harms that are trained.")
    approvals: list[Approval]
    needs: list[str] = Field(description="What stands between a draft and publishing.")


class Diff(Shape):
    version: int
    against: int | None
    changes: list[str]


class AuditEntry(Shape):
    id: int
    at: AwareDatetime
    actor: Tag
    role: Role
    token_id: Tag
    action: Tag
    version: VersionNumber | None
    detail: Reason
    reason: Reason | None
    imported: bool = Field(description="Came from another server's export, and was not seen to happen here.")


class TokenRequest(Why):
    name: Name = Field(description="The person or product that will hold it.")
    role: Role
    community: Id | None = Field(None, description="For a maintainer or a reviewer.")
    expires_in: float | None = Field(None, gt=0, le=_CENTURY, description="Seconds. Otherwise it lasts.")

    @model_validator(mode="after")
    def _community_fits_role(self) -> Self:
        if self.community and self.role in ("client", "admin"):
            raise ValueError(f"the role {self.role} belongs to no community; leave community out")
        return self


class Token(Shape):
    id: str
    name: str
    role: Role
    community: str | None
    state: Literal["active", "expired", "suspended", "revoked"]
    created_by: str
    handed_to: str | None = Field(description="Until it is confirmed, it cannot second this maintainer.")
    created_at: datetime
    expires_at: datetime | None


class NewToken(Token):
    token: str = Field(description="Shown this once.", repr=False)


class Labelling(Shape):
    prompt: Words | None = Field(None, repr=False)
    labels: dict[Id, StrictBool] = Field(
        description="By harm id: whether the image shows it. A harm left out was not judged."
    )
    group: Tag | None = None
    generator: Tag | None = None
    rater: Tag | None = None
    split: Literal["train", "val", "test"] | None = None
    rationale: Annotated[Words, StringConstraints(max_length=10_000)] | None = None


class ExampleRequest(Labelling, Why):
    image: str = Field(description="Base64 or a data URL.", repr=False)


class Example(Labelling):
    id: Annotated[str, StringConstraints(pattern=r"^ex_[0-9a-f]+$", max_length=64)]
    sha256: str
    added_by: Tag
    added_at: AwareDatetime


class Flip(Shape):
    example: str
    before: Decision | None = Field(description="Null when nothing is published yet.")
    after: Decision | None
    newly_flagged: list[str]
    no_longer_flagged: list[str]


class Flags(Shape):
    """How one version's harm did on the examples that were labelled for it."""

    false_flags: int
    false_flag_rate: float | None = Field(description="Null when no example is labelled safe.")
    caught: int


class HarmPreview(Shape):
    id: str
    title: str
    status: Literal["tested", "not tested"]
    safe_examples: int
    harmful_examples: int
    tied_examples: int = Field(description="Left out, because their raters split evenly.")
    before: Flags | None = Field(description="Null for a harm that the published version lacks.")
    after: Flags


class Trial(Shape):
    """Two versions, run over the same examples."""

    status: Literal["tested", "not tested"]
    examples: int
    flips: list[Flip]
    harms: list[HarmPreview]


class Preview(Trial):
    version: int
    against: int | None
    ordinary_share: float = Field(description="The share of ordinary prompts that it would route.")
    needs_admin: bool
    summary: list[str]
