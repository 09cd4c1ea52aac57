"""Lays an image's questions out as one sequence in which no question sees another.

The questions form a tree of tokens, so words that they start with in common are computed once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch

# The table of who sees whom is the square of a row's length, so a long list of questions takes several rows.
ROW_TOKENS = 1024


@dataclass(frozen=True)
class Pack:
    tokens: torch.Tensor
    # Each token's distance from the image: its position, had its question been asked alone.
    depths: torch.Tensor
    # sees[i, j]: token j is token i, or comes before it in the same question.
    sees: torch.Tensor
    # Where each question's answer is read.
    ends: torch.Tensor


def pack(questions: Sequence[Sequence[int]]) -> Iterator[Pack]:
    nodes: dict[tuple[int, int], int] = {}
    ends: list[int] = []
    for question in questions:
        if ends and len(nodes) + len(question) > ROW_TOKENS:
            yield _finish(nodes, ends)
            nodes, ends = {}, []
        node = -1
        for token in question:
            node = nodes.setdefault((node, token), len(nodes))
        ends.append(node)
    if ends:
        yield _finish(nodes, ends)


def _finish(nodes: dict[tuple[int, int], int], ends: list[int]) -> Pack:
    sees = torch.eye(len(nodes), dtype=torch.bool)
    for (parent, _), node in nodes.items():
        if parent >= 0:
            sees[node] |= sees[parent]
    return Pack(torch.tensor([token for _, token in nodes]), sees.sum(dim=1) - 1, sees, torch.tensor(ends))
