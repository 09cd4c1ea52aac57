"""From labelled cases to an adapter, and an account of each harm."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from kithguard.core.errors import InvalidRequest
from kithguard.core.guideline import Guideline, Harm
from kithguard.core.lora_options import LoraOptions
from kithguard.core.settings import ModelSettings
from kithguard.core.trained import HarmDetector, image_mark
from kithguard.datasets.cases import Case, for_fitting, merge
from kithguard.engines import vllm_families
from kithguard.engines.adapters import open_adapter
from kithguard.engines.device import choose_device
from kithguard.engines.lora import LoraSwitch
from kithguard.engines.model import YesNoModel
from kithguard.trainer import examples, measure
from kithguard.trainer.base import Outcome, Progress
from kithguard.trainer.lora.exam import Exam
from kithguard.trainer.lora.reader import Reader
from kithguard.trainer.lora.split import Parts, can_judge, count_labels, split
from kithguard.trainer.lora.trials import Search

_TOO_FEW_APART = (
    "An adapter needs harmful and safe examples to fit, and about 4 more of each, from other prompts or "
    "groups, to choose by. Add examples from other prompts, check any `split` marks, or train a head instead."
)


def train_lora(
    guideline: Guideline,
    cases: Sequence[Case],
    model: ModelSettings,
    options: LoraOptions,
    progress: Progress,
    workdir: Path,
) -> Outcome:
    """Blocks, and loads the model in this process whatever the engine. Run again in `workdir`, it resumes."""
    cases = for_fitting(cases)
    # Before the model loads, so that a set which cannot do is refused at once.
    candidates = {harm.id for harm in _plan(guideline, cases, options.seed)[0]}
    used = sorted((case for case in cases if candidates & case.labels.keys()), key=lambda case: case.sha256)
    progress("Loading the model", 0, 1)
    reader = Reader(load_for_training(model), workdir)
    encoded = []
    for done, case in enumerate(used):
        progress("Encoding the images", done, len(used))
        encoded.append(reader.encode(case))
    # Copies of one picture in different files would be tested on what was learned from them.
    harms, parts = _plan(guideline, merge(encoded), options.seed)

    thresholds = guideline.thresholds_for(reader.model.info.name)
    asking = partial(progress, "Asking the untrained questions")
    val, held_out = (Exam(reader, harms, part, thresholds, asking) for part in (parts.val, parts.held_out))
    best = Search(reader, harms, parts, val, options, progress, workdir).best()
    shutil.copytree(
        best.folder, workdir / "adapter", ignore=shutil.ignore_patterns("result.*"), dirs_exist_ok=True
    )
    adapter = open_adapter(workdir / "adapter")

    # Measured from the saved files, as they will be served.
    LoraSwitch(reader.model.network).use(adapter)
    on_val, on_held_out = (exam.sit(partial(progress, "Measuring the adapter")) for exam in (val, held_out))
    # The harms share the adapter, so each has learned from the others' images too.
    hashes = {case.sha256 for case in used} | {reader.frames(case)[0].digest for case in encoded}
    marks = tuple(sorted(map(image_mark, hashes)))
    detectors, reports = {}, []
    for harm in guideline.harms:
        if harm not in harms:
            reports.append(examples.report(harm, cases, examples.shortage(harm, cases) or _TOO_FEW_APART))
            continue
        apart = can_judge(harm.id, parts.held_out)
        exam, after = (held_out, on_held_out[harm.id]) if apart else (val, on_val[harm.id])
        block_from = measure.block_threshold(val.harmful[harm.id], on_val[harm.id]) if apart else None
        blocks = after >= (np.inf if block_from is None else block_from)
        result = measure.judge(
            exam.harmful[harm.id], exam.untrained[harm.id], after, blocks, picked=not apart
        )
        if result.kept:
            detectors[harm.id] = HarmDetector(
                basis=reader.model.info.basis,
                questions_hash=harm.questions_hash,
                adapter=adapter.content_hash,
                block_from=block_from,
                quality=result.trained,
                untrained=result.untrained,
                fitted_on=marks,
            )
        summary = f"{result.summary} The best trial had {best.trial}, at epoch {best.epoch}."
        qualities = {"untrained": result.untrained, "trained": result.trained}
        reports.append(examples.report(harm, cases, summary, kept=result.kept, **qualities))
    return Outcome(detectors, reports, adapter.folder if detectors else None)


def load_for_training(settings: ModelSettings) -> YesNoModel:
    name = settings.model or (vllm_families.DEFAULT_MODEL if settings.engine == "vllm" else None)
    if (family := vllm_families.family_named(name or "")) and not family.lora_layers:
        raise InvalidRequest(f"vLLM cannot apply an adapter to {family.name}. Train a head instead.")
    dtype = "float32" if choose_device(settings).type == "cpu" else settings.dtype
    return YesNoModel(replace(settings, model=name, dtype=dtype), trainable=True)


def _plan(guideline: Guideline, cases: Sequence[Case], seed: int) -> tuple[list[Harm], Parts]:
    """The harms that can be trained, and the cases with only their labels. Raises if there is none."""
    harms = examples.trainable(guideline, cases)
    parts = split(_labelled_for(harms, cases), seed)
    counts = count_labels(parts.train)
    ready = [h for h in harms if counts[h.id, True] and counts[h.id, False] and can_judge(h.id, parts.val)]
    if not ready:
        raise InvalidRequest(f"Nothing can be trained for {', '.join(h.id for h in harms)}. {_TOO_FEW_APART}")
    return ready, Parts(*(_labelled_for(ready, part) for part in (parts.train, parts.val, parts.held_out)))


def _labelled_for(harms: Sequence[Harm], cases: Sequence[Case]) -> list[Case]:
    kept = (replace(c, labels={h.id: c.labels[h.id] for h in harms if h.id in c.labels}) for c in cases)
    return [case for case in kept if case.labels]
