"""What `kithguard eval` can be asked for. Quick to import."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import setting

METHODS = (
    "kithguard",
    "heads",
    "zero-shot",
    "icl",
    "vqa",
    "finetune",
    "nearest-neighbour",
    "random",
    "flag-all",
)
STUDIES = ("consistency", "removal", "addition", "learning-curve")
LEARNING = ("heads", "icl", "finetune", "nearest-neighbour")
RATING = ("zero-shot", "icl", "finetune")


@dataclass(frozen=True)
class ReplySettings:
    max_tokens: int | None = setting(None, "The longest reply: 512 in process, else the endpoint's.", min=1)
    work_dir: Path | None = setting(None, "Keeps what a run resumes from. Else the data folder.")  # noqa: RUF009


@dataclass(frozen=True)
class EvalSettings:
    method: Sequence[str] = setting((), f"Repeatable: {', '.join(METHODS)}. By default, the first.")
    study: Sequence[str] = setting((), f"Repeatable: {', '.join(STUDIES)}.")
    neighbour_model: str | None = setting(None, "nearest-neighbour's CLIP or SigLIP model. Else --embedder.")
    trials: int = setting(1, "Recipes for finetune to try, ranked by F1 on the val split.", min=1)
    judge_model: str | None = setting(None, "The model that reads rationales. Else the one that wrote them.")
    judge_url: str | None = setting(None, "Its OpenAI-compatible endpoint. Else --chat-url.")
    judge_key: str | None = setting(None, "That endpoint's API key.")

    @property
    def methods(self) -> list[str]:
        """flag-all is always among them."""
        return _known("method", [*(self.method or METHODS[:1]), "flag-all"], METHODS)

    @property
    def studies(self) -> list[str]:
        return _known("study", self.study, STUDIES)


def _known(kind: str, given: Sequence[str], known: Sequence[str]) -> list[str]:
    names = [name.lower().replace("_", "-").replace("neighbor", "neighbour") for name in given]
    if unknown := [name for name in names if name not in known]:
        raise InvalidRequest(f"There is no {kind} {unknown[0]}. Choose from: {', '.join(known)}.")
    return list(dict.fromkeys(names))
