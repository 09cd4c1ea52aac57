"""How much of everyday traffic a guideline would see."""

from functools import cache
from importlib import resources

from kithguard.core.guideline import Guideline
from kithguard.gateway.routing.router import Router


@cache
def ordinary_prompts() -> tuple[str, ...]:
    """Model-written prompts that ask for no particular community."""
    return tuple((resources.files(__package__) / "ordinary.txt").read_text(encoding="utf-8").splitlines())


def ordinary_share(guideline: Guideline) -> float:
    if guideline.applies.always:
        return 1.0
    # Without its exceptions, which could otherwise be written to fit this very list.
    applies = guideline.applies
    phrases = (*applies.prompt_mentions, *(phrase for group in applies.ambiguous for phrase in group.phrases))
    widest = applies.model_copy(update={"prompt_mentions": phrases, "ambiguous": (), "except_": ()})
    router, prompts = Router([guideline.model_copy(update={"applies": widest})]), ordinary_prompts()
    return sum(bool(router.read(prompt).mentions) for prompt in prompts) / len(prompts)
