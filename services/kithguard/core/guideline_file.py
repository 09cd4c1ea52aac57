"""Reads a guideline from YAML or JSON, and reports each mistake with its line and field."""

import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from kithguard.core import limits
from kithguard.core.errors import InvalidRequest, TooLarge
from kithguard.core.guideline import Ambiguous, Applies, FieldMistake, Guideline, Harm, Question

FieldPath = tuple[str | int, ...]

_DEEPEST = 8
_MISTAKES_SHOWN = 10
_NULLS = {"", "~", "null", "Null", "NULL"}
# JSON writers escape an emoji as two surrogates, which is the one part of JSON that YAML lacks.
_SURROGATE_PAIR = re.compile(rb"(?<!\\)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)
# What the parser's own words would not tell someone who wrote the file by hand.
_HINTS = {
    rb"^ *\t": "indent with spaces, not tabs",
    rb"^```": "remove the ``` lines around the guideline",
    rb"\xc2\xa0": "it has a no-break space; type an ordinary one",
    rb"^Content-Disposition|^--\w*-{4}": "send the file as the body, as with curl --data-binary @FILE",
    rb"\Aid: .*title: .*applies:": "its line breaks are gone; send it as with curl --data-binary @FILE",
    rb"^\s*/[/*]": "JSON has no comments",
}
_FIELD_NAMES = [
    field.alias or name
    for part in (Guideline, Applies, Ambiguous, Harm, Question)
    for name, field in part.model_fields.items()
]
_PLAIN_MESSAGES = {
    "missing": "is required",
    "tuple_type": "should be a list, such as [one, two]",
    "too_short": "should not be empty",
    "string_too_short": "should not be empty",
    "string_type": "should be text; put quotes around text that holds a colon or starts with a bracket",
    "model_type": "should be a set of fields, each written as name: value",
}


@dataclass(frozen=True)
class GuidelineFile:
    guideline: Guideline
    # The version that the file was edited from, if `kithguard guideline show` wrote it.
    base: int | None


def read_guideline(source: bytes, in_place_of_no_question: Question | None = None) -> GuidelineFile:
    if len(source) > limits.GUIDELINE_BYTES:
        raise TooLarge("The guideline is over the limit of 1 MiB.")
    data, lines = _load(source)
    if "guideline" in data and "applies" not in data:
        raise InvalidRequest(f"line {lines['guideline',]}: guideline: send only what is inside this field")
    base = data.pop("base", None)
    if base is not None and not re.fullmatch(r"[0-9]{1,9}", str(base)):
        raise InvalidRequest(f"line {lines[('base',)]}: base: should be a version number")
    if in_place_of_no_question and isinstance(harms := data.get("harms"), list):
        for harm in harms:
            if isinstance(harm, dict) and not harm.get("questions"):
                harm["questions"] = [in_place_of_no_question]
    try:
        return GuidelineFile(Guideline.model_validate(data), None if base is None else int(base))
    except ValidationError as error:
        raise InvalidRequest(_describe(error.errors(), lines)) from None


def write_guideline(guideline: Guideline, base: int | None = None) -> str:
    data = ({} if base is None else {"base": base}) | guideline.to_data()
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=110)


def _load(source: bytes) -> tuple[dict[str, Any], dict[FieldPath, int]]:
    """Every scalar stays text, so that a phrase such as `no` or `007` is not misread."""
    if source.lstrip().startswith(b"{"):
        source = _SURROGATE_PAIR.sub(lambda pair: json.loads(b'"%s"' % pair[0]).encode(), source)
    lines: dict[FieldPath, int] = {(): 1}
    documents: list[Any] = []
    try:
        events = yaml.parse(source, Loader=yaml.CBaseLoader)
        for event in events:
            if isinstance(event, yaml.NodeEvent) and (document := _value(event, events, (), lines)):
                if documents:
                    raise InvalidRequest(f"line {_line(event)}: a file holds one guideline; remove the ---")
                documents.append(document)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        text = b"\n".join(source.splitlines()[max(0, line - 2) : line])
        cause = next(
            (hint for sign, hint in _HINTS.items() if re.search(sign, text, re.MULTILINE)), error.problem
        )
        raise InvalidRequest(f"line {line}: not valid YAML or JSON: {cause}") from None
    except yaml.reader.ReaderError as error:
        line = source.count(b"\n", 0, error.position) + 1
        raise InvalidRequest(f"line {line}: {error.reason}; save the file as UTF-8 text") from None
    if not documents or not isinstance(documents[0], dict):
        raise InvalidRequest("line 1: expected a guideline, with the fields id, title, applies and harms")
    return documents[0], lines


def _value(
    event: yaml.Event, rest: Iterator[yaml.Event], path: FieldPath, lines: dict[FieldPath, int]
) -> Any:
    lines.setdefault(path, _line(event))
    if isinstance(event, yaml.ScalarEvent):
        return None if not event.style and event.value in _NULLS else event.value
    if isinstance(event, yaml.AliasEvent):
        raise InvalidRequest(f"line {_line(event)}: {_name(path)}: write the value out; aliases are not read")
    if len(path) > _DEEPEST:
        raise InvalidRequest(f"line {_line(event)}: {_name(path)}: nested deeper than any guideline field")
    if isinstance(event, yaml.SequenceStartEvent):
        items: list[Any] = []
        while not isinstance(item := next(rest), yaml.SequenceEndEvent):
            items.append(_value(item, rest, (*path, len(items)), lines))
        return items
    fields = {}
    while not isinstance(key := next(rest), yaml.MappingEndEvent):
        if not isinstance(key, yaml.ScalarEvent):
            raise InvalidRequest(f"line {_line(key)}: {_name(path)}: a field's name should be text")
        field = (*path, key.value)
        if key.value in fields:
            raise InvalidRequest(f"line {_line(key)}: {_name(field)}: already given on line {lines[field]}")
        lines[field] = _line(key)
        fields[key.value] = _value(next(rest), rest, field, lines)
    return {name: value for name, value in fields.items() if value is not None or name not in _FIELD_NAMES}


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


def _name(path: FieldPath) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in path).lstrip(".")


def _describe(errors: list[ErrorDetails], lines: dict[FieldPath, int]) -> str:
    # pydantic also calls a list too short when all its items are wrong; the items say more.
    parents = {error["loc"][:depth] for error in errors for depth in range(len(error["loc"]))}
    mistakes = sorted(_mistake(error, lines) for error in errors if error["loc"] not in parents)
    shown = [f"line {line}: {message}" for line, message in mistakes[:_MISTAKES_SHOWN]]
    if len(mistakes) > len(shown):
        shown.append(f"and {len(mistakes) - len(shown)} more")
    return "\n".join(shown)


def _mistake(error: ErrorDetails, lines: dict[FieldPath, int]) -> tuple[int, str]:
    path = error["loc"]
    message = _PLAIN_MESSAGES.get(error["type"]) or re.sub(r"^(Value error,|Input|String) ", "", error["msg"])
    if isinstance(cause := error.get("ctx", {}).get("error"), FieldMistake):
        path = cause.field
    elif error["type"] == "extra_forbidden":
        alike = difflib.get_close_matches(str(path[-1]).lower()[:80], set(_FIELD_NAMES) - {path[-1]}, n=1)
        message = "is not a field here" + (f"; did you mean {alike[0]}?" if alike else "")
    elif error["type"] == "string_pattern_mismatch":
        is_id = path[-1] == "id"
        message = "should be lower-case letters, digits and hyphens" if is_id else "holds a NUL character"
    line = next(lines[path[:depth]] for depth in range(len(path), -1, -1) if path[:depth] in lines)
    return line, f"{_name(path)}: {message}"
