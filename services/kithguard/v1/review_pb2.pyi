from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable
from typing import ClassVar as _ClassVar, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class AddRequest(_message.Message):
    __slots__ = ("verdict_json", "sender", "prompt", "image", "digests")
    VERDICT_JSON_FIELD_NUMBER: _ClassVar[int]
    SENDER_FIELD_NUMBER: _ClassVar[int]
    PROMPT_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    DIGESTS_FIELD_NUMBER: _ClassVar[int]
    verdict_json: bytes
    sender: str
    prompt: str
    image: bytes
    digests: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, verdict_json: _Optional[bytes] = ..., sender: _Optional[str] = ..., prompt: _Optional[str] = ..., image: _Optional[bytes] = ..., digests: _Optional[_Iterable[str]] = ...) -> None: ...

class AddResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ModerationCall(_message.Message):
    __slots__ = ("id", "token_id", "name", "role", "community")
    ID_FIELD_NUMBER: _ClassVar[int]
    TOKEN_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    COMMUNITY_FIELD_NUMBER: _ClassVar[int]
    id: str
    token_id: str
    name: str
    role: str
    community: str
    def __init__(self, id: _Optional[str] = ..., token_id: _Optional[str] = ..., name: _Optional[str] = ..., role: _Optional[str] = ..., community: _Optional[str] = ...) -> None: ...

class ShowResponse(_message.Message):
    __slots__ = ("moderation_json",)
    MODERATION_JSON_FIELD_NUMBER: _ClassVar[int]
    moderation_json: bytes
    def __init__(self, moderation_json: _Optional[bytes] = ...) -> None: ...

class EraseResponse(_message.Message):
    __slots__ = ("sha256", "digests")
    SHA256_FIELD_NUMBER: _ClassVar[int]
    DIGESTS_FIELD_NUMBER: _ClassVar[int]
    sha256: str
    digests: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, sha256: _Optional[str] = ..., digests: _Optional[_Iterable[str]] = ...) -> None: ...
