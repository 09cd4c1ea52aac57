"""The positive text of a ComfyUI graph, found by walking back from its samplers.

Custom nodes are countless, so inputs are told apart by their names and not by their node's class.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_SAMPLER = re.compile(r"sampler|guider", re.IGNORECASE)
# Not a dual guider's cond2, which is usually fed the negative text.
_SAMPLER_INPUT = re.compile(r"(\w+_)?positive|conditioning|cond1|text_embeds|\w*pipe|context")
_TEXT_INPUT = re.compile(
    r"(?<!con)text|prompt|positive|string|^(value|clip_[gl]|(u?m)?t5\w*|llama|bert|qwen\w+)$"
)
_PASSING_INPUT = re.compile(r"cond|pipe|context|ctx|^(input|any|source|on_true|on_false)")
_NEVER_INPUT = re.compile(r"(?<![a-z])neg|^log|uncond|system|name|file|path|token|weight|style$|mode$")


class _Node(NamedTuple):
    kind: str
    inputs: dict[str, Any]


def positive_texts(graph: dict[str, Any]) -> Iterator[str]:
    nodes = {
        key: _Node(
            str(node.get("class_type")), {name.lower(): value for name, value in node["inputs"].items()}
        )
        for key, node in graph.items()
        if isinstance(node, dict) and isinstance(node.get("inputs"), dict)
    }
    # A stack, and each node entered once a side, keep long chains and cycles linear.
    pending = [value for node in nodes.values() for value in _sampler_inputs(node)][::-1]
    entered = set()
    while pending:
        match pending.pop():
            case str(text):
                yield text
            case [str() | int() as key, int(output)] if node := nodes.get(str(key)):
                second_of_pair = output == 1 and _passes_a_pair(node)
                if (str(key), second_of_pair) not in entered:
                    entered.add((str(key), second_of_pair))
                    pending += [node.inputs["negative"]] if second_of_pair else _text_inputs(node)[::-1]


def _sampler_inputs(node: _Node) -> list[Any]:
    # Detailers and upscalers sample too, under any name.
    if not (_SAMPLER.search(node.kind) or {"model", "positive"} <= node.inputs.keys()):
        return []
    return [value for name, value in node.inputs.items() if _SAMPLER_INPUT.fullmatch(name)]


def _passes_a_pair(node: _Node) -> bool:
    """ControlNet and its like, whose first two outputs continue these two inputs. A loader's do not."""
    return all(
        isinstance(node.inputs.get(name), list) for name in ("positive", "negative")
    ) and not node.inputs.keys() & {"model", "ckpt_name", "clip"}


def _text_inputs(node: _Node) -> list[Any]:
    if node.kind == "ConditioningZeroOut":
        return []
    return [
        value
        for name, value in node.inputs.items()
        if not _NEVER_INPUT.search(name)
        and (_TEXT_INPUT.search(name) or (isinstance(value, list) and _PASSING_INPUT.search(name)))
    ]
