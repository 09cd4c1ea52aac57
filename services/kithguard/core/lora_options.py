"""How hard to search for a LoRA adapter."""

from pydantic import BaseModel, ConfigDict, Field


class LoraOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    trials: int | None = Field(None, ge=1, le=64, description="Settings to try: 4 on a CPU, 16 on a GPU.")
    epochs: int = Field(12, ge=1, le=100, description="The most passes over the examples in one trial.")
    patience: int = Field(3, ge=1, le=100, description="Passes without improvement that end a trial.")
    seed: int = Field(0, ge=0, lt=2**32)
