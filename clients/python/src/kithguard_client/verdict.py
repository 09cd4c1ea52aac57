"""Typed views of what the server answers. Fields that this release does not know stay in `raw`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from .errors import KithguardError

Value = TypeVar("Value")
Decision = Literal["allow", "review", "block"]


@dataclass(frozen=True, repr=False)
class View:
    raw: dict[str, Any]

    def __repr__(self) -> str:
        shown = ("id", "question", "answer", "status", "decision", "outcome", "rationale")
        fields = ", ".join(f"{name}={self.raw[name]!r}" for name in shown if name in self.raw)
        return f"{type(self).__name__}({fields})"


class Field(Generic[Value]):
    """Read on use, since most callers want only the decision."""

    def __init__(self, convert: Callable[[Any], Value] = lambda value: value) -> None:
        self._convert = convert

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, view: View | None, owner: type) -> Value:
        # help() and mock.create_autospec() read fields from the class.
        return self if view is None else self._convert(view.raw.get(self._name))  # type: ignore[return-value]


def _list_of(kind: Callable[[dict[str, Any]], Value]) -> Field[list[Value]]:
    return Field(lambda items: [kind(item) for item in items or ()])


class Evidence(View):
    question = Field[str]()
    answer = Field[Literal["yes", "no"]]()
    p_yes = Field[float]()


class Harm(View):
    id = Field[str]()
    code = Field[str | None]()
    title = Field[str]()
    status = Field[Literal["flagged", "clear", "skipped"]]()
    why = Field[str | None]()
    score = Field[float | None]()
    threshold = Field[float]()
    validated = Field[bool]()
    advice = Field[str | None]()
    evidence = _list_of(Evidence)


class Community(View):
    id = Field[str]()
    version = Field[int]()
    status = Field[str]()
    why = Field[str]()
    decision = Field[Decision | None]()
    shadow = Field(bool)
    harms = _list_of(Harm)


class Verdict(View):
    """True only if `allowed`, so that `if client.moderate(image):` is safe."""

    id = Field[str]()
    decision = Field[Decision]()
    rationale = Field[str]()
    queued = Field(bool)
    model = Field[str]()
    image = Field[dict[str, Any]]()
    explanation = Field[str | None]()
    communities = _list_of(Community)

    @property
    def allowed(self) -> bool:
        return self.decision == "allow"

    def __bool__(self) -> bool:
        return self.allowed

    @property
    def flagged(self) -> dict[str, Harm]:
        """The harms behind the decision, by `community/harm`. A community in shadow decides nothing."""
        return {
            f"{community.id}/{harm.id}": harm
            for community in self.communities
            if not community.shadow
            for harm in community.harms
            if harm.status == "flagged"
        }

    @property
    def advice(self) -> list[str]:
        return list(dict.fromkeys(harm.advice for harm in self.flagged.values() if harm.advice))


class Moderation(Verdict):
    """A verdict that went to review. It is `allowed` once the reviewers have said so."""

    prompt = Field[str | None]()
    outcome = Field[Literal["pending", "allow", "block", "expired"]]()

    @property
    def allowed(self) -> bool:
        return self.outcome == "allow"


@dataclass(frozen=True)
class NoVerdict:
    """Stands in a batch's results for an item that failed."""

    error: KithguardError
    allowed: Literal[False] = False

    def __bool__(self) -> bool:
        return False
