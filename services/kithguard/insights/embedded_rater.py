"""The embedded autorater: a sentence encoder, and a logistic regression for each foundation.

The regressions are fitted when it first runs, on model-written examples, so any encoder can be used.
"""

from collections.abc import Sequence
from functools import cached_property
from importlib.resources import files
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from kithguard.core.errors import InvalidRequest
from kithguard.engines.model_files import model_folder
from kithguard.insights.foundations import FOUNDATIONS
from kithguard.insights.labelled_texts import LabelledTexts, read_labelled_texts
from kithguard.insights.ratings import Floats

_MOST_TOKENS = 128
_TEXTS_A_PASS = 32


def examples() -> LabelledTexts:
    return read_labelled_texts((files(__package__) / "foundation_examples.csv").read_bytes())


def classifier() -> Any:
    return OneVsRestClassifier(LogisticRegression(C=10, class_weight="balanced"))


class EmbeddedRater:
    """Finds the model's files at once, and loads them when it is asked to rate."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._folder = model_folder(name)
        if not (self._folder / "modules.json").exists():
            raise InvalidRequest(f"{name} is not a sentence-transformers model.")

    def rate(self, texts: Sequence[str]) -> Floats:
        return np.asarray(self._heads.predict(self.embed(texts)), float).reshape(-1, len(FOUNDATIONS))

    def embed(self, texts: Sequence[str]) -> Floats:
        import torch

        tokenizer, network = self._encoder
        vectors = np.empty((len(texts), network.config.hidden_size))
        cut = [text[: 10 * _MOST_TOKENS] for text in texts]
        ids = tokenizer(cut, truncation=True, max_length=_MOST_TOKENS)["input_ids"]
        # Texts of like length need little padding.
        order = np.argsort([len(each) for each in ids], kind="stable")
        for start in range(0, len(texts), _TEXTS_A_PASS):
            batch = order[start : start + _TEXTS_A_PASS]
            tokens = tokenizer.pad({"input_ids": [ids[at] for at in batch]}, return_tensors="pt")
            with torch.inference_mode():
                states = network(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
            vectors[batch] = torch.nn.functional.normalize(states.sum(dim=1)).numpy()
        return vectors

    @cached_property
    def _heads(self) -> Any:
        labelled = examples()
        return classifier().fit(self.embed(labelled.texts), labelled.has)

    @cached_property
    def _encoder(self) -> tuple[Any, Any]:
        import transformers

        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        network = transformers.AutoModel.from_pretrained(self._folder, dtype="float32", use_safetensors=True)
        return transformers.AutoTokenizer.from_pretrained(self._folder), network
