from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ModerateRequest(_message.Message):
    __slots__ = ("image", "prompt", "revised_prompt", "source_image", "communities", "explain", "store")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    PROMPT_FIELD_NUMBER: _ClassVar[int]
    REVISED_PROMPT_FIELD_NUMBER: _ClassVar[int]
    SOURCE_IMAGE_FIELD_NUMBER: _ClassVar[int]
    COMMUNITIES_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    STORE_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    prompt: str
    revised_prompt: str
    source_image: bytes
    communities: _containers.RepeatedScalarFieldContainer[str]
    explain: bool
    store: bool
    def __init__(self, image: _Optional[bytes] = ..., prompt: _Optional[str] = ..., revised_prompt: _Optional[str] = ..., source_image: _Optional[bytes] = ..., communities: _Optional[_Iterable[str]] = ..., explain: _Optional[bool] = ..., store: _Optional[bool] = ...) -> None: ...

class ModerateResponse(_message.Message):
    __slots__ = ("id", "decision", "rationale", "queued", "model", "image", "communities", "error", "signals", "explanation")
    ID_FIELD_NUMBER: _ClassVar[int]
    DECISION_FIELD_NUMBER: _ClassVar[int]
    RATIONALE_FIELD_NUMBER: _ClassVar[int]
    QUEUED_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    COMMUNITIES_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    SIGNALS_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    id: str
    decision: str
    rationale: str
    queued: bool
    model: str
    image: ImageFacts
    communities: _containers.RepeatedCompositeFieldContainer[CommunityResult]
    error: Problem
    signals: Signals
    explanation: str
    def __init__(self, id: _Optional[str] = ..., decision: _Optional[str] = ..., rationale: _Optional[str] = ..., queued: _Optional[bool] = ..., model: _Optional[str] = ..., image: _Optional[_Union[ImageFacts, _Mapping]] = ..., communities: _Optional[_Iterable[_Union[CommunityResult, _Mapping]]] = ..., error: _Optional[_Union[Problem, _Mapping]] = ..., signals: _Optional[_Union[Signals, _Mapping]] = ..., explanation: _Optional[str] = ...) -> None: ...

class Signals(_message.Message):
    __slots__ = ("distortion", "prompt_mismatch", "harmful_intent")
    DISTORTION_FIELD_NUMBER: _ClassVar[int]
    PROMPT_MISMATCH_FIELD_NUMBER: _ClassVar[int]
    HARMFUL_INTENT_FIELD_NUMBER: _ClassVar[int]
    distortion: float
    prompt_mismatch: float
    harmful_intent: float
    def __init__(self, distortion: _Optional[float] = ..., prompt_mismatch: _Optional[float] = ..., harmful_intent: _Optional[float] = ...) -> None: ...

class ImageFacts(_message.Message):
    __slots__ = ("sha256", "width", "height", "frames", "frames_checked")
    SHA256_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    FRAMES_CHECKED_FIELD_NUMBER: _ClassVar[int]
    sha256: str
    width: int
    height: int
    frames: int
    frames_checked: int
    def __init__(self, sha256: _Optional[str] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., frames: _Optional[int] = ..., frames_checked: _Optional[int] = ...) -> None: ...

class CommunityResult(_message.Message):
    __slots__ = ("id", "version", "status", "why", "decision", "shadow", "harms")
    ID_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    WHY_FIELD_NUMBER: _ClassVar[int]
    DECISION_FIELD_NUMBER: _ClassVar[int]
    SHADOW_FIELD_NUMBER: _ClassVar[int]
    HARMS_FIELD_NUMBER: _ClassVar[int]
    id: str
    version: int
    status: str
    why: str
    decision: str
    shadow: bool
    harms: _containers.RepeatedCompositeFieldContainer[HarmResult]
    def __init__(self, id: _Optional[str] = ..., version: _Optional[int] = ..., status: _Optional[str] = ..., why: _Optional[str] = ..., decision: _Optional[str] = ..., shadow: _Optional[bool] = ..., harms: _Optional[_Iterable[_Union[HarmResult, _Mapping]]] = ...) -> None: ...

class HarmResult(_message.Message):
    __slots__ = ("id", "code", "title", "status", "why", "score", "threshold", "validated", "evidence", "advice", "frame", "detector", "blocks_from")
    ID_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    WHY_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    VALIDATED_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    ADVICE_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    DETECTOR_FIELD_NUMBER: _ClassVar[int]
    BLOCKS_FROM_FIELD_NUMBER: _ClassVar[int]
    id: str
    code: str
    title: str
    status: str
    why: str
    score: float
    threshold: float
    validated: bool
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    advice: str
    frame: int
    detector: str
    blocks_from: float
    def __init__(self, id: _Optional[str] = ..., code: _Optional[str] = ..., title: _Optional[str] = ..., status: _Optional[str] = ..., why: _Optional[str] = ..., score: _Optional[float] = ..., threshold: _Optional[float] = ..., validated: _Optional[bool] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ..., advice: _Optional[str] = ..., frame: _Optional[int] = ..., detector: _Optional[str] = ..., blocks_from: _Optional[float] = ...) -> None: ...

class Evidence(_message.Message):
    __slots__ = ("question", "answer", "p_yes", "yes_from")
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    P_YES_FIELD_NUMBER: _ClassVar[int]
    YES_FROM_FIELD_NUMBER: _ClassVar[int]
    question: str
    answer: str
    p_yes: float
    yes_from: float
    def __init__(self, question: _Optional[str] = ..., answer: _Optional[str] = ..., p_yes: _Optional[float] = ..., yes_from: _Optional[float] = ...) -> None: ...

class Problem(_message.Message):
    __slots__ = ("title", "status", "code", "detail")
    TITLE_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    title: str
    status: int
    code: str
    detail: str
    def __init__(self, title: _Optional[str] = ..., status: _Optional[int] = ..., code: _Optional[str] = ..., detail: _Optional[str] = ...) -> None: ...
