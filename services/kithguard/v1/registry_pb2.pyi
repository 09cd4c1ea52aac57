from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class WatchRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class AdapterRequest(_message.Message):
    __slots__ = ("content_hash",)
    CONTENT_HASH_FIELD_NUMBER: _ClassVar[int]
    content_hash: str
    def __init__(self, content_hash: _Optional[str] = ...) -> None: ...

class AdapterFiles(_message.Message):
    __slots__ = ("files",)
    class FilesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bytes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...
    FILES_FIELD_NUMBER: _ClassVar[int]
    files: _containers.ScalarMap[str, bytes]
    def __init__(self, files: _Optional[_Mapping[str, bytes]] = ...) -> None: ...

class RegistryChange(_message.Message):
    __slots__ = ("published", "withdrawn_community", "token", "withdrawn_token_hash", "revision")
    PUBLISHED_FIELD_NUMBER: _ClassVar[int]
    WITHDRAWN_COMMUNITY_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    WITHDRAWN_TOKEN_HASH_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    published: PublishedGuideline
    withdrawn_community: str
    token: TokenInForce
    withdrawn_token_hash: str
    revision: int
    def __init__(self, published: _Optional[_Union[PublishedGuideline, _Mapping]] = ..., withdrawn_community: _Optional[str] = ..., token: _Optional[_Union[TokenInForce, _Mapping]] = ..., withdrawn_token_hash: _Optional[str] = ..., revision: _Optional[int] = ...) -> None: ...

class PublishedGuideline(_message.Message):
    __slots__ = ("version", "guideline_json", "trained_json")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    GUIDELINE_JSON_FIELD_NUMBER: _ClassVar[int]
    TRAINED_JSON_FIELD_NUMBER: _ClassVar[int]
    version: int
    guideline_json: bytes
    trained_json: bytes
    def __init__(self, version: _Optional[int] = ..., guideline_json: _Optional[bytes] = ..., trained_json: _Optional[bytes] = ...) -> None: ...

class TokenInForce(_message.Message):
    __slots__ = ("hash", "token_id", "name", "role", "community", "expires_at")
    HASH_FIELD_NUMBER: _ClassVar[int]
    TOKEN_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    COMMUNITY_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_FIELD_NUMBER: _ClassVar[int]
    hash: str
    token_id: str
    name: str
    role: str
    community: str
    expires_at: float
    def __init__(self, hash: _Optional[str] = ..., token_id: _Optional[str] = ..., name: _Optional[str] = ..., role: _Optional[str] = ..., community: _Optional[str] = ..., expires_at: _Optional[float] = ...) -> None: ...
