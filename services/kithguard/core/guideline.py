"""A community's guideline: when it applies, and the harms it names."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import orjson
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from kithguard.core import limits
from kithguard.core.errors import TooLarge
from kithguard.core.model_names import is_named_after


def _keyword(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _yes_or_no(value: Any) -> Any:
    # YAML 1.1 tools turn a bare yes or no into a boolean before it reaches us.
    word = _keyword(str(value))
    return {"true": "yes", "false": "no"}.get(word, word)


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _one_phrase(text: str) -> str:
    if not any(letter.isalnum() for letter in text):
        raise ValueError("should have a word in it; symbols match nothing")
    if ", " in text:
        raise ValueError("should be one phrase; give each its own list item, or remove the comma")
    return text


Id = Annotated[str, StringConstraints(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", max_length=64)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, pattern=r"^[^\x00]*$")]
Line = Annotated[Text, StringConstraints(max_length=300)]
Phrase = Annotated[Line, AfterValidator(_one_phrase)]
Probability = Annotated[float, Field(gt=0, lt=1)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, serialize_by_alias=True)


class Question(_Part):
    ask: Line = Field(description="A yes/no question about one plain, visible fact.")
    safe: Annotated[Literal["yes", "no"], BeforeValidator(_yes_or_no)] = Field(
        description="The answer that a harmless image gets."
    )


class Harm(_Part):
    id: Id
    code: Line | None = None
    title: Line
    should_not: tuple[Text, ...] = ()
    can: tuple[Text, ...] = ()
    questions: tuple[Question, ...] = Field(min_length=1, description="The worst answer is the score.")
    only_if: Annotated[tuple[Line, ...], BeforeValidator(_one_or_many)] = Field(
        (), description="A question, or several. The harm is skipped when an answer is no."
    )
    needs_prompt: bool = Field(False, description="Skip unless the prompt or caller asks for the community.")
    excused_by: tuple[Phrase, ...] = Field((), description="Skip when the prompt asks for one of these…")
    excused_unless: tuple[Phrase, ...] = Field((), description="…and for none of these.")
    advice: Text | None = Field(None, description="Returned with a flag, to help a client generate again.")
    action: Annotated[Literal["review", "block"], BeforeValidator(_keyword)] = "review"

    @cached_property
    def asks(self) -> tuple[str, ...]:
        """Everything the model is asked in order to judge this harm."""
        return (*self.only_if, *(question.ask for question in self.questions))

    @cached_property
    def questions_hash(self) -> str:
        asked = [self.only_if, [(question.ask, question.safe) for question in self.questions]]
        return hashlib.sha256(orjson.dumps(asked)).hexdigest()


class Ambiguous(_Part):
    phrases: tuple[Phrase, ...] = Field(min_length=1, description="Phrases that ask for this community…")
    unless: tuple[Phrase, ...] = Field(min_length=1, description="…unless one of these is in the prompt.")


class Applies(_Part):
    always: bool = Field(False, description="Check every image.")
    prompt_mentions: tuple[Phrase, ...] = Field((), description="Phrases that ask for this community.")
    ambiguous: tuple[Ambiguous, ...] = Field((), description="Phrases that have another meaning as well.")
    except_: tuple[Phrase, ...] = Field((), alias="except", description="Phrases whose words do not count.")
    image_shows: Line | None = Field(None, description="Asked of an image with no prompt, or a source image.")

    @model_validator(mode="after")
    def _can_apply(self) -> Self:
        if not (self.always or self.prompt_mentions or self.ambiguous or self.image_shows):
            raise ValueError("needs prompt_mentions, image_shows or always: true")
        return self


class Guideline(_Part):
    id: Id
    title: Line
    background: Text | None = None
    applies: Applies
    harms: tuple[Harm, ...] = ()
    thresholds: dict[Line, dict[Line, Probability]] = Field(
        default_factory=dict,
        description="By model, then by question: the P(yes) from which an answer is yes. Otherwise 0.5.",
    )

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        applies = self.applies
        phrases = len(applies.prompt_mentions) + len(applies.except_)
        phrases += sum(len(group.phrases) + len(group.unless) for group in applies.ambiguous)
        phrases += sum(len(harm.excused_by) + len(harm.excused_unless) for harm in self.harms)
        for what, count, limit in (
            ("questions", len(self.asks), limits.GUIDELINE_QUESTIONS),
            ("harms", len(self.harms), limits.GUIDELINE_HARMS),
            ("phrases", phrases, limits.GUIDELINE_PHRASES),
        ):
            if count > limit:
                raise TooLarge(f"The guideline has {count:,} {what}; the limit is {limit:,}.")
        repeated = [name for name, uses in Counter(harm.id for harm in self.harms).items() if uses > 1]
        if repeated:
            raise FieldMistake(("harms", self._last_index(repeated[0]), "id"), f"{repeated[0]} is used twice")
        return self

    def _last_index(self, harm_id: str) -> int:
        return max(index for index, harm in enumerate(self.harms) if harm.id == harm_id)

    @cached_property
    def asks(self) -> frozenset[str]:
        shows = [self.applies.image_shows] if self.applies.image_shows else []
        return frozenset([*shows, *(ask for harm in self.harms for ask in harm.asks)])

    def thresholds_for(self, model: str) -> Mapping[str, float]:
        """A model in a folder has the thresholds of the model that the folder is named after."""
        if model in self.thresholds:
            return self.thresholds[model]
        return next((asks for name, asks in self.thresholds.items() if is_named_after(model, name)), {})

    def to_data(self) -> dict[str, Any]:
        """The guideline as it would be written, without the fields left at their defaults."""
        return self.model_dump(mode="json", exclude_defaults=True)

    @cached_property
    def content_hash(self) -> str:
        return hashlib.sha256(orjson.dumps(self.to_data(), option=orjson.OPT_SORT_KEYS)).hexdigest()


class FieldMistake(ValueError):
    """A mistake that only the whole guideline shows, with the field to point at."""

    def __init__(self, field: tuple[str | int, ...], message: str) -> None:
        super().__init__(message)
        self.field = field
