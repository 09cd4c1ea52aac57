"""A run's results, as `--json` prints them."""

from pydantic import BaseModel, Field

from kithguard.datasets.metrics import Interval, Metrics


class Judgment(BaseModel):
    image: str
    harmful: bool
    flagged: bool
    harms: list[str]
    score: float | None
    parsed: bool
    reply: str | None


class Consistency(BaseModel):
    judge: str
    consistent: int
    read: int = Field(description="The rationales that the judge gave a readable answer on.")
    unreadable: int
    rate: float | None
    interval: Interval | None


class MethodResult(BaseModel):
    setup: str
    overall: Metrics
    with_unjudged_harms: Metrics | None = Field(
        description="If flags for harms that nobody judged count too."
    )
    by_harm: dict[str, Metrics]
    by_generator: dict[str, Metrics]
    unparseable: int
    scored_by_trained: dict[str, int] = Field(
        description="By harm, the images that a head or adapter scored."
    )
    consistency: Consistency | None = None
    images: list[Judgment]


class Shift(BaseModel):
    before: float | None
    after: float | None
    relative: float | None


class Change(BaseModel):
    """What removing or adding one harm does to a method that is not taught again."""

    method: str
    harm: str
    own: Shift = Field(
        description="Removal: the harm's flags for each true case. "
        "Addition: its F1 when it was taught, and when it was only added."
    )
    others: dict[str, Shift] = Field(description="The F1 of each other harm.")


class CurvePoint(BaseModel):
    examples: int
    overall: Metrics


class Report(BaseModel):
    community: str
    title: str
    version: int
    seed: int
    test_images: int
    train_images: int
    harms: dict[str, str] = Field(description="The title of each harm that the test set judges.")
    notes: list[str]
    methods: dict[str, MethodResult]
    removal: list[Change] = []
    addition: list[Change] = []
    learning_curves: dict[str, list[CurvePoint]] = {}
