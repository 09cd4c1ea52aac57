from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DescribeRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Model(_message.Message):
    __slots__ = ("name", "revision", "tile_side", "tile_step", "weights", "embedder")
    NAME_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    TILE_SIDE_FIELD_NUMBER: _ClassVar[int]
    TILE_STEP_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    EMBEDDER_FIELD_NUMBER: _ClassVar[int]
    name: str
    revision: str
    tile_side: int
    tile_step: int
    weights: str
    embedder: str
    def __init__(self, name: _Optional[str] = ..., revision: _Optional[str] = ..., tile_side: _Optional[int] = ..., tile_step: _Optional[int] = ..., weights: _Optional[str] = ..., embedder: _Optional[str] = ...) -> None: ...

class AskRequest(_message.Message):
    __slots__ = ("width", "height", "rgb", "questions", "adapter")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    RGB_FIELD_NUMBER: _ClassVar[int]
    QUESTIONS_FIELD_NUMBER: _ClassVar[int]
    ADAPTER_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    rgb: bytes
    questions: _containers.RepeatedScalarFieldContainer[str]
    adapter: str
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., rgb: _Optional[bytes] = ..., questions: _Optional[_Iterable[str]] = ..., adapter: _Optional[str] = ...) -> None: ...

class AskResponse(_message.Message):
    __slots__ = ("log_odds", "model", "adapter")
    LOG_ODDS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    ADAPTER_FIELD_NUMBER: _ClassVar[int]
    log_odds: _containers.RepeatedScalarFieldContainer[float]
    model: Model
    adapter: str
    def __init__(self, log_odds: _Optional[_Iterable[float]] = ..., model: _Optional[_Union[Model, _Mapping]] = ..., adapter: _Optional[str] = ...) -> None: ...

class EmbedRequest(_message.Message):
    __slots__ = ("width", "height", "rgb")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    RGB_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    rgb: bytes
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., rgb: _Optional[bytes] = ...) -> None: ...

class EmbedResponse(_message.Message):
    __slots__ = ("vector", "model")
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    vector: _containers.RepeatedScalarFieldContainer[float]
    model: Model
    def __init__(self, vector: _Optional[_Iterable[float]] = ..., model: _Optional[_Union[Model, _Mapping]] = ...) -> None: ...

class GenerateRequest(_message.Message):
    __slots__ = ("width", "height", "rgb", "instruction", "max_tokens")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    RGB_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    MAX_TOKENS_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    rgb: bytes
    instruction: str
    max_tokens: int
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., rgb: _Optional[bytes] = ..., instruction: _Optional[str] = ..., max_tokens: _Optional[int] = ...) -> None: ...

class GenerateResponse(_message.Message):
    __slots__ = ("text",)
    TEXT_FIELD_NUMBER: _ClassVar[int]
    text: str
    def __init__(self, text: _Optional[str] = ...) -> None: ...
