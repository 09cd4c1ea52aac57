"""LoRA training: an epoch beside plain peft's, or an adapter beside its base on a test set and in service.

python -m benchmarks.lora [--examples 8]
python -m benchmarks.lora --train SET --test SET [--community dwarfism] [--epochs 12] [--workdir DIR]
"""

import argparse
import hashlib
import io
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image
from scipy.special import expit

from benchmarks.images import encoded, fresh_image
from kithguard import guidelines
from kithguard.cli.wiring import open_registry
from kithguard.core.guideline import Harm
from kithguard.core.lora_options import LoraOptions
from kithguard.core.settings import ModelSettings, StoreSettings
from kithguard.datasets.cases import Case
from kithguard.datasets.labelled_set import read_set
from kithguard.datasets.metrics import Counts, auroc
from kithguard.engines.adapters import open_adapter
from kithguard.engines.lora import LoraSwitch
from kithguard.engines.model_files import model_folder
from kithguard.registry import detectors, versions
from kithguard.registry.store import OPERATOR
from kithguard.trainer.lora import fit, train_lora
from kithguard.trainer.lora.exam import Exam
from kithguard.trainer.lora.reader import Reader
from kithguard.trainer.lora.search import Trial
from kithguard.trainer.lora.train import load_for_training
from kithguard.trainer.measure import SKIPPED
from tests.support.processes import Service

# One question, since plain peft would encode the image again for each further one.
HARM = Harm(id="flower", title="A flower", questions=[{"ask": "Is there a flower?", "safe": "no"}])
TRIAL = Trial(rate=1e-4, rank=8, dropout=0.1, targets="q,k,v,o")
SERVED = 6


def quiet(*_):
    pass


def seconds(model, action):
    """Of the processor's time, or on a GPU of the clock's."""
    on_gpu = model.device.type == "cuda"
    clock = time.perf_counter if on_gpu else time.process_time
    started = clock()
    action()
    if on_gpu:
        torch.cuda.synchronize()
    return clock() - started


def plain_epoch(network, processor, cases, batch_size):
    """Stock transformers on one tile, with the output layer run only where the answer is."""
    optimizer = torch.optim.AdamW([w for w in network.parameters() if w.requires_grad], TRIAL.rate)
    turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": HARM.asks[0]}]}
    text = processor.apply_chat_template([turn], add_generation_prompt=True)
    no, yes = (processor.tokenizer.encode(word, add_special_tokens=False)[0] for word in (" No", " Yes"))
    one_tile = {"do_image_splitting": False, "size": processor.image_processor.max_image_size}
    network.train()
    for start in range(0, len(cases), batch_size):
        batch = cases[start : start + batch_size]
        images = [[Image.open(io.BytesIO(case.read()))] for case in batch]
        inputs = processor(text=[text] * len(batch), images=images, return_tensors="pt", **one_tile)
        logits = network(**inputs.to(network.device), logits_to_keep=1, use_cache=False).logits[:, -1]
        answers = torch.tensor([yes if case.unsafe else no for case in batch], device=network.device)
        torch.nn.functional.cross_entropy(logits, answers).backward()
        optimizer.step()
        optimizer.zero_grad()


def time_an_epoch(settings, count, workdir):
    files = [encoded(fresh_image(seed, 512)) for seed in range(count)]
    cases = [
        Case(
            name=str(i),
            sha256=hashlib.sha256(f).hexdigest(),
            read=partial(bytes, f),
            labels={HARM.id: i % 2 == 1},
        )
        for i, f in enumerate(files)
    ]
    model = load_for_training(settings)
    reader, known = Reader(model, workdir), []
    once = seconds(model, lambda: known.extend(map(reader.encode, cases)))
    processor = transformers.AutoProcessor.from_pretrained(model_folder(settings.model))
    with fit.adapted(model, TRIAL, 0) as network:
        fitter = fit.Fitter(network, reader, [HARM], known, TRIAL.rate, 1, 0)
        ours = seconds(model, partial(fitter.epoch, quiet))
        plain = seconds(model, partial(plain_epoch, network, processor, cases, fit.BATCH))
    print(f"An epoch of {count} examples on {model.device}, {torch.get_num_threads()} threads:")
    print(f"plain peft {plain:.1f} s; ours {ours:.1f} s, after encoding once in {once:.1f} s")
    print(f"{plain / ours:.1f}x as fast (target: 2x)")


def score_the_test_set(settings, guideline, outcome, cases, workdir):
    """The adapter's log-odds, by kept harm and then by image. Those not kept are printed too."""
    harms = [harm for harm, report in zip(guideline.harms, outcome.reports, strict=True) if report.trained]
    reader = Reader(load_for_training(settings), workdir)
    thresholds = guideline.thresholds_for(settings.model)
    exam = Exam(reader, harms, [reader.encode(case) for case in cases], thresholds, quiet)
    LoraSwitch(reader.model.network).use(open_adapter(outcome.adapter_folder))
    adapted = exam.sit(quiet)
    for harm, harmful in exam.harmful.items():
        skipped = (adapted[harm] == SKIPPED)[harmful].sum()
        print(f"{harm}: {harmful.sum()} harmful ({skipped} skipped by only_if), {(~harmful).sum()} safe")
        rows = {"flag-all": np.zeros(len(harmful)), "base": exam.untrained[harm], "adapter": adapted[harm]}
        for name, scores in rows.items():
            counts = Counts.of(harmful, scores >= 0)
            print(f"  {name:9}F1 {counts.f1:.3f}  AUROC {auroc(harmful, scores):.3f}  {counts}")
    return {
        harm: dict(zip((case.name for case in cases if harm in case.labels), scores, strict=True))
        for harm, scores in adapted.items()
        if harm in outcome.detectors
    }


def publish_and_serve(settings, community, outcome, cases, expected, folder):
    store = StoreSettings(data_dir=folder / "data")
    with open_registry(store) as registry:
        (adapter,) = {detector.adapter for detector in outcome.detectors.values()}
        detectors.put_adapter(registry.blobs, adapter, outcome.adapter_folder)
        with registry.change(OPERATOR, None) as change:
            number = detectors.add_trained_draft(
                change, community, 1, outcome.detectors, "Trained version {}."
            )
        versions.publish(registry, OPERATOR, community, number, None, None)
    options = {"data_dir": store.data_dir, "adapter_dir": folder / "adapters", "off": "general"}
    gaps = []
    with Service("serve", folder / "log", model=settings.model, dtype="float32", **options) as service:
        for case in cases[:: max(1, len(cases) // SERVED)][:SERVED]:
            reply = service.http.post(
                "/v1/moderate", files={"image": case.read()}, data={"communities": community}
            )
            (result,) = (
                each for each in reply.raise_for_status().json()["communities"] if each["id"] == community
            )
            for harm in result["harms"]:
                if case.name in expected.get(harm["id"], ()):
                    gaps.append(abs((harm["score"] or 0) - expit(expected[harm["id"]][case.name])))
    print(f"Served as version {result['version']}: {len(gaps)} scores differ by at most {max(gaps):.1g}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct", help="A SmolVLM.")
    parser.add_argument("--examples", type=int, default=8)
    parser.add_argument("--train", type=Path)
    parser.add_argument("--test", type=Path)
    parser.add_argument("--community", default="dwarfism", help="A built-in one.")
    parser.add_argument("--epochs", type=int, default=LoraOptions().epochs)
    parser.add_argument("--trials", type=int)
    parser.add_argument("--workdir", type=Path, help="Keeps the adapter, and lets a run resume.")
    arguments = parser.parse_args()
    if bool(arguments.train) != bool(arguments.test):
        parser.error("--train and --test go together")
    settings = ModelSettings(model=arguments.model)
    with tempfile.TemporaryDirectory() as scratch:
        if not arguments.train:
            return time_an_epoch(settings, arguments.examples, Path(scratch))
        workdir = arguments.workdir or Path(scratch)
        (guideline,) = (each for each in guidelines.built_in() if each.id == arguments.community)
        train, test = read_set(arguments.train, guideline), read_set(arguments.test, guideline)
        options = LoraOptions(epochs=arguments.epochs, trials=arguments.trials)
        outcome = train_lora(guideline, train, settings, options, quiet, workdir)
        for report in outcome.reports:
            print(f"{report.id}: {report.summary}")
        if not outcome.detectors:
            raise SystemExit("No harm was kept.")
        expected = score_the_test_set(settings, guideline, outcome, test, workdir)
        return publish_and_serve(settings, guideline.id, outcome, test, expected, Path(scratch))


if __name__ == "__main__":
    main()
