"""Puts questions to the model about labelled cases, encoding each image only once."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import safetensors.torch
import torch

from kithguard.core.errors import KithguardError
from kithguard.core.intake import decode_image
from kithguard.core.picture import Frame
from kithguard.datasets.cases import Case
from kithguard.engines.base import Look
from kithguard.engines.model import YesNoModel


class Reader:
    """The encodings stay on disk, so memory does not grow with the set and a restart finds them."""

    def __init__(self, model: YesNoModel, workdir: Path) -> None:
        self.model = model
        self._folder = workdir / f"encoded-{hashlib.sha256(model.info.revision.encode()).hexdigest()[:16]}"
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Without their pixels.
        self._frames: dict[str, list[Frame]] = {}
        # One image nearly fills a CPU, where a batch only adds padding.
        self._at_once = 4 if model.device.type == "cuda" else 1

    def encode(self, case: Case) -> Case:
        """The case as the other methods take it: known by its pixels, so that copies can be merged."""
        try:
            frames = decode_image(case.read(), self.model.info.tile).frames
        except KithguardError as error:
            raise error.about(case.name) from None
        for frame in frames:
            if not (file := self._folder / frame.digest).exists():
                image = self.model.encode([frame])[frame.digest]
                safetensors.torch.save_file({"image": image.contiguous()}, file.with_suffix(".partial"))
                file.with_suffix(".partial").replace(file)
        pixels = hashlib.sha256("".join(frame.digest for frame in frames).encode()).hexdigest()
        self._frames[pixels] = [replace(frame, rgb=b"") for frame in frames]
        return replace(case, sha256=pixels)

    def frames(self, case: Case) -> list[Frame]:
        return self._frames[case.sha256]

    def passes(self, count: int) -> Iterator[slice]:
        """How to cut a list of looks into forward passes."""
        return (slice(start, start + self._at_once) for start in range(0, count, self._at_once))

    def read(self, looks: Sequence[Look]) -> list[dict[str, torch.Tensor]]:
        """Each look's log-odds by question, on the network as it stands. Gradients flow."""
        digests = {look.frame.digest for look in looks}
        images = {
            d: safetensors.torch.load_file(self._folder / d)["image"].to(self.model.device) for d in digests
        }
        rows = zip(looks, self.model.read(looks, images), strict=True)
        return [dict(zip(look.questions, values, strict=True)) for look, values in rows]

    @torch.no_grad()
    def answers(self, case: Case, questions: tuple[str, ...]) -> list[dict[str, float]]:
        """For each frame."""
        looks = [Look(frame, questions) for frame in self.frames(case)]
        rows = (row for part in self.passes(len(looks)) for row in self.read(looks[part]))
        return [{ask: float(value) for ask, value in row.items()} for row in rows]
