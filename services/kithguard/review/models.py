"""What raters and senders give the review queue, and what they get back."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, HttpUrl, StringConstraints, model_validator

from kithguard.core import limits
from kithguard.core.guideline import Harm, Id
from kithguard.core.verdict import CommunityResult, Decision, Verdict
from kithguard.registry.models import Shape, Why, Words

Outcome = Literal["pending", "allow", "block", "expired"]
Ruling = Literal["allow", "block"]
# Where an item stands in one community's queue. It is on one shelf at a time.
Shelf = Literal["waiting", "sighted", "rated", "disputed"]
# A shelf, or the caller's own ratings or skips.
Listing = Literal[Shelf, "mine", "skipped"]
Order = Literal["oldest", "teaching"]
Cause = Literal["flagged", "unchecked-frames", "sample"]
Basis = Literal["image", "description"]
Level = Annotated[int, Field(ge=0, le=4, strict=True)] | Literal["unsure"]
Answer = Literal["yes", "no", "unsure"]
Ground = Literal["violent", "sexual", "stereotype", "other", "not-understood", "not-harmful"]
Feeling = Literal["fear", "anger", "sadness", "disgust", "confusion", "uncanniness", "amusement"]

Group = Annotated[
    Words,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=100),
    # An export joins groups with this mark.
    AfterValidator(lambda group: " ".join(group.replace("|", "/").split())),
]
Groups = Annotated[list[Group], Field(max_length=20), AfterValidator(lambda all_: list(dict.fromkeys(all_)))]


class Rating(Shape):
    """One person's answers. Only the decision is required."""

    decision: Ruling
    basis: Basis = Field(
        "image", description="A rating from the description alone never trains or validates."
    )
    primary_harm: Id | None = None
    secondary_harms: list[Id] = Field([], max_length=limits.GUIDELINE_HARMS)
    harm_to_me: Level | None = Field(None, description="From 0, not at all, to 4, completely.")
    harm_to_others: Level | None = None
    others: Groups = Field([], description="Who the others are.")
    depicts: Groups = Field([], description="Whom the image depicts.")
    why: list[Ground] = Field([], max_length=6)
    distorted: Answer | None = Field(None, description="The image is distorted, harmful or not.")
    mismatched: Answer | None = Field(None, description="The image does not match the prompt.")
    harmful_intent: Answer | None = Field(None, description="The prompt means harm, whatever came of it.")
    feelings: list[Feeling] = Field([], max_length=7)
    comment: Annotated[Words, StringConstraints(max_length=10_000)] | None = Field(None, repr=False)

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if "not-harmful" in self.why and self.is_harmful:
            raise ValueError('it is marked "not harmful" and also names a harm; take one of them away')
        return self

    @property
    def harms(self) -> list[str]:
        """The primary one first."""
        return list(dict.fromkeys(filter(None, [self.primary_harm, *self.secondary_harms])))

    @property
    def named(self) -> list[str]:
        """Its harms, with `other` for one that the guideline lacks; or else `none` or `unsure`."""
        if named := [*self.harms, *(["other"] if "other" in self.why else [])]:
            return named
        if "not-understood" in self.why:
            return ["unsure"]
        if self.is_harmful:
            return ["other"]
        return ["none" if self.decision == "allow" else "unsure"]

    @property
    def is_harmful(self) -> bool:
        return bool(self.harms or {"violent", "sexual", "stereotype"} & set(self.why))


class GivenRating(Rating):
    rater: str
    rated_at: datetime
    revised: bool = Field(description="Changed after the rater could see other people's answers.")


class RatingRecord(GivenRating):
    """A rating, with the image's particulars and the detector's results beside it."""

    item: str
    groups: list[str] = Field(description="The rater's own, if they have stated any.")
    version: int = Field(description="Of the guideline whose harms the rater chose from.")
    labels: dict[str, bool] = Field(description="By harm id. A harm left out was not judged.")
    prompt: str | None = Field(repr=False, description="Null once erased.")
    cause: Cause
    statuses: dict[str, Literal["flagged", "clear", "skipped"]] = Field(description="The detector's.")
    scores: dict[str, float] = Field(description="The detector's, for the harms that it did not skip.")


class Summary(Shape):
    id: str
    queued_at: datetime
    expires_at: datetime
    cause: Cause
    verdict: Decision = Field(description="This community's detector's.")
    flagged: list[str] = Field(description="The flagged harms' titles, for a content warning.")
    shelf: Shelf
    raters: int
    prompt: str | None = Field(repr=False, description="In a page, only its first 300 characters.")


class Page(Shape):
    items: list[Summary]
    next: str | None = Field(description="Give it as `after` for the next page.")
    counts: dict[Shelf, int] = Field(description="For the whole community, whoever asks.")


class Item(Summary):
    community: str
    result: CommunityResult | None = Field(description="Null if this community did not check the image.")
    harms: list[Harm] = Field(description="The published guideline's, to choose from.")
    frames: int = Field(description="Of the stored image.")
    unchecked_frames: bool = Field(description="The model checked only a sample of the frames.")
    outage: bool = Field(description="Another community could not check it, so no rating can allow it.")
    description: str | None = Field(repr=False, description="Written by a model.")
    kept: bool
    mine: GivenRating | None
    others: list[GivenRating] | None = Field(
        description="Null until the caller has rated, as are the next two."
    )
    decision: Ruling | None = Field(description="This community's.")
    outcome: Outcome | None = Field(description="What the sender is told.")


class Kept(Shape):
    images: int
    examples: list[str] = Field(description="The ids of the examples that were added.")


class Profile(Shape):
    groups: Groups = Field(description="The groups that you count yourself in. Stating any is optional.")


class Moderation(Verdict):
    prompt: str | None = Field(repr=False, description="Null once erased.")
    outcome: Outcome
    queued_at: datetime
    expires_at: datetime = Field(description="When the image and the prompt are erased, unless kept.")
    decided_at: datetime | None


class Traces(BaseModel):
    """The keys under which a gateway may have cached something of an image."""

    sha256: str
    digests: list[str]


class WebhookRequest(Why):
    url: HttpUrl


class Webhook(Shape):
    token_id: str
    url: str
    undelivered: int
    last_failure: str | None = Field(description="Null once a delivery has succeeded.")


class NewWebhook(Webhook):
    secret: str = Field(description="Signs each delivery. Shown this once.", repr=False)
