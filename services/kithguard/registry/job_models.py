"""What callers send to start a training job, and what they see of one."""

from datetime import datetime
from typing import Literal, Self

from pydantic import ConfigDict, Field, computed_field, model_validator

from kithguard.core.lora_options import LoraOptions
from kithguard.core.trained import HarmReport
from kithguard.registry.models import Shape, VersionNumber, Why

Method = Literal["head", "lora"]
_LORA_ONLY = ("trials", "epochs", "patience")


class JobRequest(Why):
    method: Method = "head"
    version: VersionNumber | None = Field(None, description="A draft to train. Otherwise the published one.")
    seed: int = Field(0, ge=0, lt=2**32)
    trials: int | None = Field(None, description="For lora: how many settings to try.")
    epochs: int | None = Field(None, description="For lora: the most passes over the examples in a trial.")
    patience: int | None = Field(None, description="For lora: passes without improvement that end a trial.")

    @model_validator(mode="after")
    def _options_fit_method(self) -> Self:
        given = [name for name in _LORA_ONLY if getattr(self, name) is not None]
        if given and self.method != "lora":
            raise ValueError(f"{given[0]} is only for the method lora")
        self.lora_options()
        return self

    def lora_options(self) -> LoraOptions:
        return LoraOptions(**self.model_dump(include={"seed", *_LORA_ONLY}, exclude_none=True))


class Job(Shape):
    model_config = ConfigDict(extra="ignore")

    id: str
    community: str
    method: Method
    trained_on: int = Field(description="The version whose harms it learns.")
    source: Literal["examples", "set"] = Field(description="The stored examples, or a set sent with the job.")
    images: int = Field(description="How many it learns from. The test split is left out.")
    author: str
    created_at: datetime
    state: Literal["uploading", "queued", "running", "done", "failed", "cancelled"]
    stage: str = Field(description="What it is doing, in words.")
    done: int = Field(description="Steps of this stage.")
    total: int = Field(description="0 when the stage has no steps to count.")
    finished_at: datetime | None
    version: int | None = Field(description="The draft that it made. Null if it kept no detector.")
    summary: str | None = Field(description="The result, or why it failed.")
    reports: list[HarmReport]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def finished(self) -> bool:
        return self.finished_at is not None
