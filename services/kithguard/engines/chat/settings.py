"""Where a command's generating model runs, and how it is tuned. Quick to import."""

from dataclasses import dataclass
from typing import Literal

from kithguard.core.settings import setting


@dataclass(frozen=True)
class ChatSettings:
    chat_model: str | None = setting(None, "The model that writes replies. In process, --model by default.")
    chat_url: str | None = setting(None, "An OpenAI-compatible endpoint, such as https://api.openai.com/v1.")
    chat_key: str | None = setting(None, "The endpoint's API key.")
    chat_batch: int = setting(16, "Replies that are written at once.", min=1)


@dataclass(frozen=True)
class Recipe:
    modules: Literal["all", "q,v", "q,v,o", "q,k,v,o", "full"] = setting(
        "all", "The projections that get LoRA. With full, every weight of the language model is tuned."
    )
    rate: float = setting(1e-4, "The peak learning rate.", min=0, max=1)
    rank: int = setting(8, "LoRA's rank.", min=1, max=256)
    dropout: float = setting(0.1, "LoRA's dropout.", min=0, max=0.9)
    epochs: int = setting(30, "Passes over the training set.", min=1)
    batch: int = setting(8, "Examples in one step.", min=1)

    def __str__(self) -> str:
        tuned = f"LoRA on {self.modules}, rank {self.rank}, dropout {self.dropout:g}"
        steps = f"rate {self.rate:g}, {self.epochs} epochs, batches of {self.batch}"
        return f"{'every weight' if self.modules == 'full' else tuned}, {steps}"
