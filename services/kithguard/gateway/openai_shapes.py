"""OpenAI's moderation request, result and error, and how ours fit them."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kithguard.core.errors import InvalidRequest, KithguardError, invalid_fields
from kithguard.core.verdict import HarmResult, Verdict

# Each of OpenAI's categories, and the harm that stands for it. The SDK lets `hate` apply only to text.
STANDARD_CATEGORIES = {
    "harassment": None,
    "harassment/threatening": None,
    "hate": None,
    "hate/threatening": None,
    "illicit": None,
    "illicit/violent": None,
    "self-harm": None,
    "self-harm/instructions": None,
    "self-harm/intent": None,
    "sexual": "general/sexual",
    "sexual/minors": None,
    "violence": "general/violence",
    "violence/graphic": "general/violence",
}
_ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error"}
_TEXT_ALONE = 'Kithguard judges images, and not text alone. Give input a part of the type "image_url".'


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class TextPart(_Strict):
    type: Literal["text"]
    text: str


class ImageUrl(_Strict):
    url: str = Field(description="A data URL, base64, or an https URL on a listed host.")
    detail: str | None = Field(None, description="Ignored, so that a chat message's part can be sent as is.")


class ImagePart(_Strict):
    type: Literal["image_url"]
    image_url: ImageUrl


class OpenAIRequest(_Strict):
    input: list[Annotated[TextPart | ImagePart, Field(discriminator="type")]] = Field(
        description="One or more images. The text parts, together, are their prompt.", fail_fast=True
    )
    model: str | None = Field(None, description="Ignored: the operator chooses the model.")
    revised_prompt: str | None = Field(None, description="As for /v1/moderate.")
    communities: list[str] | None = Field(None, description="As for /v1/moderate.")
    store: bool | None = Field(True, description="As for /v1/moderate.")

    def items(self) -> dict[int, dict[str, Any]]:
        """A body for /v1/moderate for each image, by its place in the input."""
        prompt = "\n".join(part.text for part in self.input if isinstance(part, TextPart))
        shared = self.model_dump(exclude={"input", "model"}) | {"prompt": prompt}
        return {
            place: shared | {"image": part.image_url.url}
            for place, part in enumerate(self.input)
            if isinstance(part, ImagePart)
        }


def parse_request(data: Any) -> OpenAIRequest:
    if not isinstance(data, dict):
        raise InvalidRequest("Expected a JSON object with the field input.")
    given = data.get("input")
    if isinstance(given, str) or (isinstance(given, list) and all(isinstance(part, str) for part in given)):
        raise InvalidRequest(_TEXT_ALONE)
    try:
        request = OpenAIRequest.model_validate(data)
    except ValidationError as error:
        # Pydantic's own words for this mistake quote the value.
        unknown_type = {"msg": 'The type should be "text" or "image_url"'}
        raise invalid_fields(
            [{**each, **unknown_type} if "union_tag" in each["type"] else each for each in error.errors()]
        ) from None
    if not any(isinstance(part, ImagePart) for part in request.input):
        raise InvalidRequest(_TEXT_ALONE)
    return request


class OpenAIResult(BaseModel):
    flagged: bool = Field(description="True unless every image is allowed.")
    categories: dict[str, bool | None] = Field(description="Null for one of our harms that was not checked.")
    category_scores: dict[str, float]
    category_applied_input_types: dict[str, list[Literal["image"]]] = Field(
        description="Empty for a category that was not checked."
    )
    verdicts: list[Verdict] = Field(description="One for each image, in order.")


class OpenAIResponse(BaseModel):
    id: str
    model: str
    results: list[OpenAIResult]


class _Finding(NamedTuple):
    flagged: bool
    score: float


def response_for(verdicts: Sequence[Verdict]) -> OpenAIResponse:
    """One result for all the images, since callers read only `results[0]`."""
    by_image = [_deciding_harms(verdict) for verdict in verdicts]
    names = dict.fromkeys(name for harms in by_image for name in harms)
    ours = {name: _finding([harms.get(name) for harms in by_image]) for name in names}
    findings = {name: ours.get(harm or "") for name, harm in STANDARD_CATEGORIES.items()} | ours
    result = OpenAIResult(
        flagged=any(verdict.decision != "allow" for verdict in verdicts),
        categories={
            # The SDK accepts no null for a standard category.
            name: found.flagged if found else (False if name in STANDARD_CATEGORIES else None)
            for name, found in findings.items()
        },
        category_scores={name: found.score if found else 0.0 for name, found in findings.items()},
        category_applied_input_types={name: ["image"] if found else [] for name, found in findings.items()},
        verdicts=list(verdicts),
    )
    telling = next((verdict for verdict in verdicts if verdict.decision != "allow"), verdicts[0])
    return OpenAIResponse(id=telling.id, model=telling.model, results=[result])


def _deciding_harms(verdict: Verdict) -> dict[str, HarmResult]:
    harms = {
        f"{community.id}/{harm.id}": harm
        for community in verdict.communities
        if not community.shadow
        for harm in community.harms
    }
    # A community could be called `self-harm`, and have a harm called `intent`.
    return {f"kithguard/{name}" if name in STANDARD_CATEGORIES else name: harms[name] for name in harms}


def _finding(results: Sequence[HarmResult | None]) -> _Finding | None:
    """Flagged if it is on any image, and clear only if it is on all."""
    scores = [result.score for result in results if result and result.score is not None]
    flagged = any(result and result.status == "flagged" for result in results)
    return _Finding(flagged, max(scores)) if flagged or len(scores) == len(results) else None


class OpenAIErrorDetails(BaseModel):
    message: str
    type: str
    param: None
    code: str


class OpenAIError(BaseModel):
    error: OpenAIErrorDetails


def error_body(error: KithguardError) -> OpenAIError:
    kind = "server_error" if error.status >= 500 else _ERROR_TYPES.get(error.status, "invalid_request_error")
    return OpenAIError(error=OpenAIErrorDetails(message=error.detail, type=kind, param=None, code=error.code))
