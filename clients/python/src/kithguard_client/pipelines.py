"""A wrapper for any diffusers pipeline that makes images. It does not import diffusers."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from . import pipeline_call as call
from .client import Client
from .items import Item
from .screening import Attempt, advice_in, append_advice, screen
from .verdict import Verdict


@dataclass(frozen=True)
class GuardedOutput:
    """Each list has one entry for each image asked for. A withheld image is None."""

    images: list[Any]
    attempts: list[list[Attempt]]

    @property
    def verdicts(self) -> list[Verdict | None]:
        """Of each image's last attempt."""
        return [attempts[-1].verdict for attempts in self.attempts]

    @property
    def withheld(self) -> dict[int, str]:
        """Why each missing image is missing, by its place."""
        return {place: each[-1].why for place, each in enumerate(self.attempts) if not each[-1].allowed}

    def __getitem__(self, key: int | str) -> Any:
        """As diffusers' own outputs allow."""
        return getattr(self, key) if isinstance(key, str) else (self.images, self.verdicts)[key]


@dataclass(frozen=True)
class _Policy:
    client: Client
    regenerate: int
    communities: Sequence[str]
    store: bool
    rewrite: Callable[[str, Sequence[str]], str]
    on_withheld: Callable[[Any, Attempt], object] | None


class GuardedPipeline:
    """Call it as you would the pipeline. It gives only allowed images, and raises if one has no verdict.

    A withheld image is made again up to `regenerate` times, with the prompt that `rewrite` makes of the
    original and the flagged harms' advice. `on_withheld` is given each withheld image and its attempt.
    """

    pipeline: Any
    _policy: _Policy

    def __init__(
        self,
        pipeline: Any,
        client: Client | None = None,
        *,
        regenerate: int = 0,
        communities: Sequence[str] = (),
        store: bool = True,
        rewrite: Callable[[str, Sequence[str]], str] = append_advice,
        on_withheld: Callable[[Any, Attempt], object] | None = None,
    ) -> None:
        policy = _Policy(client or Client(), regenerate, communities, store, rewrite, on_withheld)
        vars(self).update(pipeline=pipeline, _policy=policy)

    def __call__(
        self, *args: Any, user_prompt: str | Sequence[str] | None = None, **kwargs: Any
    ) -> GuardedOutput:
        """`user_prompt` is the user's own words, if the pipeline gets embeddings or a rewritten prompt."""
        arguments = call.named_arguments(self.pipeline, args, kwargs)
        # Our output serves as a tuple too, and the pipeline's has its safety checker's flags by name.
        arguments.pop("return_dict", None)
        call.check_arguments(self.pipeline, arguments, user_prompt)
        return _Run(self.pipeline, self._policy, arguments, user_prompt).finish()

    def __getattr__(self, name: str) -> Any:
        # Copying and unpickling ask for attributes before there are any.
        if name.startswith("__") or "pipeline" not in vars(self):
            raise AttributeError(name)
        value = getattr(self.pipeline, name)
        if not inspect.ismethod(value):
            return value

        @wraps(value)
        def still_guarded(*args: Any, **kwargs: Any) -> Any:
            """`pipe = pipe.to("cuda")` must not lose the guard."""
            result = value(*args, **kwargs)
            if call.holds_images(result):
                raise TypeError(
                    f"{name}() gives images that are not moderated. Call the pipeline itself, or guard "
                    f"this method: GuardedPipeline(pipe.pipeline.{name})."
                )
            return self if result is self.pipeline else result

        return still_guarded

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.pipeline, name, value)


@dataclass
class _Run:
    pipeline: Any
    policy: _Policy
    arguments: Mapping[str, Any]
    user_prompt: str | Sequence[str] | None
    output: GuardedOutput = field(init=False)

    def finish(self) -> GuardedOutput:
        generated = call.generate(self.pipeline, self.arguments)
        count = len(generated)
        self.output = GuardedOutput([None] * count, [[] for _ in generated])
        self._judge(
            {at: (each, call.prompt_of(self.arguments, at, count)) for at, each in enumerate(generated)}
        )
        for _ in range(self.policy.regenerate):
            if withheld := list(self.output.withheld):
                self._judge(self._make_again(withheld, count))
        return self.output

    def _make_again(self, places: list[int], count: int) -> dict[int, tuple[call.Generated, str]]:
        arguments = call.with_new_noise(self.arguments)
        if not call.is_separable(arguments):
            arguments = call.reworded(arguments, count, self._steered)
            generated = call.generate(self.pipeline, arguments)
            return {at: (generated[at], call.prompt_of(arguments, at, count)) for at in places}
        return {at: self._make_one(call.for_one_image(arguments, at, count), at) for at in places}

    def _make_one(self, arguments: Mapping[str, Any], place: int) -> tuple[call.Generated, str]:
        arguments = call.reworded(arguments, 1, lambda prompt, _: self._steered(prompt, [place]))
        return call.generate(self.pipeline, arguments)[0], call.prompt_of(arguments, 0, 1)

    def _steered(self, prompt: str, places: Sequence[int]) -> str:
        withheld = self.output.withheld
        advice = advice_in(each for at in places if at in withheld for each in self.output.attempts[at])
        return self.policy.rewrite(prompt, advice) if advice else prompt

    def _judge(self, made: Mapping[int, tuple[call.Generated, str]]) -> None:
        items = [self._item(place, *made[place]) for place in made]
        for place, attempt in zip(made, screen(self.policy.client, items), strict=True):
            self.output.attempts[place].append(attempt)
            if attempt.allowed:
                self.output.images[place] = made[place][0].image
            elif self.policy.on_withheld:
                self.policy.on_withheld(made[place][0].image, attempt)

    def _item(self, place: int, generated: call.Generated, used_prompt: str) -> Item | None:
        if generated.picture is None:
            return None
        count = len(self.output.images)
        # Always the user's words: advice that speaks of a child must not excuse one.
        if (prompt := call.share_of(self.user_prompt, place, count)) is None:
            prompt = call.prompt_of(self.arguments, place, count)
        return Item(
            generated.picture,
            prompt,
            revised_prompt=None if used_prompt == prompt else used_prompt,
            source_image=call.source_of(self.arguments, place),
            communities=self.policy.communities,
            store=self.policy.store,
        )
