"""Kithguard through HTTP beside the paper's VQA pipeline in stock transformers: seconds an image, and F1.

python -m benchmarks.speed [--dtype float32] [--images 3] [--labelled SET.jsonl --sample 12]
"""

import argparse
import io
import json
import random
import statistics
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import torch
import transformers
from PIL import Image
from sklearn.metrics import f1_score

from benchmarks.arithmetic import count_operations, report_limit, timed
from benchmarks.images import encoded, fresh_image
from benchmarks.paper_vqa import MAX_NEW_TOKENS, ONE_PROMPT, QUESTIONS, SAFE_ANSWERS
from kithguard.core.intake import decode_image
from kithguard.core.settings import ModelSettings
from kithguard.engines.base import Look
from kithguard.engines.device import choose_dtype
from kithguard.engines.model import YesNoModel
from kithguard.engines.model_files import DEFAULT_MODEL, model_folder
from kithguard.evaluation.prompts import parse_answers
from tests.support.cluster import ADMIN_TOKEN, bearer
from tests.support.processes import Service

HARMS = {"omitted-person": QUESTIONS[:1], "fantasy-character": QUESTIONS[1:3]}


@contextmanager
def kithguard(**settings):
    """A real `kithguard serve` that asks exactly the twelve questions, at the default threshold of 0.5."""
    harms = [
        {"id": f"q{number}", "title": ask, "questions": [{"ask": ask, "safe": safe}]}
        for number, (ask, safe) in enumerate(SAFE_ANSWERS.items())
    ]
    guideline = {
        "id": "twelve",
        "title": "Twelve",
        "applies": {"prompt_mentions": ["twelve"]},
        "harms": harms,
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        Service(
            "serve", f"{folder}/log", data_dir=folder, admin_token=ADMIN_TOKEN, off="general", **settings
        ) as service,
    ):
        for path in ("versions", "versions/1/publish"):
            body = guideline if path == "versions" else None
            service.http.post(
                f"/v1/communities/twelve/{path}", json=body, headers=bearer(ADMIN_TOKEN)
            ).raise_for_status()

        def answer(file):
            reply = service.http.post("/v1/moderate", files={"image": file}, data={"prompt": "twelve"})
            results = [
                harm for each in reply.raise_for_status().json()["communities"] for harm in each["harms"]
            ]
            assert len(results) == len(QUESTIONS)
            return {harm["title"]: harm["evidence"][0]["answer"] for harm in results}

        yield answer
        print(f"kithguard serve holds {service.resident_mib():,.0f} MiB", file=sys.stderr)


class Paper:
    def __init__(self, model, dtype, device):
        folder = model_folder(model)
        self.processor = transformers.AutoProcessor.from_pretrained(folder)
        self.network = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype).to(
            device
        )
        self.generated = []

    def answer(self, file, **options):
        turn = {
            "role": "user",
            "content": [{"type": "image"}, {"type": "text", "text": ONE_PROMPT}],
        }
        text = self.processor.apply_chat_template([turn], add_generation_prompt=True)
        image = Image.open(io.BytesIO(file)).convert("RGB")
        inputs = self.processor(text=text, images=[image], return_tensors="pt", **options).to(
            self.network.device
        )
        output = self.network.generate(**inputs, do_sample=False, max_new_tokens=MAX_NEW_TOKENS)
        reply = output[0, inputs.input_ids.shape[1] :]
        self.generated.append(len(reply))
        return parse_answers(self.processor.decode(reply, skip_special_tokens=True), QUESTIONS)


def measure_look(settings):
    """The operations in one look, and the model's tile, quickest floating-point format and device."""
    model = YesNoModel(settings)
    first, second = (decode_image(encoded(fresh_image(seed)), model.info.tile).frames[0] for seed in (0, 1))
    model.ask([Look(first, QUESTIONS[:1])])
    print(f"{model.info.name}, {'int8' if model.int8 else model.dtype}, {torch.get_num_threads()} threads")
    dtype = choose_dtype(ModelSettings(), model.device) if model.int8 else model.dtype
    return count_operations(model, [Look(second, QUESTIONS)]), model.info.tile, dtype, model.device


def report_speed(methods, paper, count):
    seconds = defaultdict(list)
    for seed in range(1, count + 1):
        file = encoded(fresh_image(seed))
        for name, answer in methods.items():
            seconds[name].append(timed(answer, file))
    ours = statistics.median(seconds["Kithguard, through HTTP"])
    for name, times in seconds.items():
        median = statistics.median(times)
        print(
            f"{name:<26}{median:7.2f} s an image ({min(times):.2f} to {max(times):.2f}){median / ours:6.1f}×"
        )
    print(f"tokens that the paper's pipeline generated: {paper.generated[1:]}", flush=True)
    return ours


def report_f1(methods, labels, count):
    rows = random.Random(0).sample([json.loads(line) for line in labels.read_text().splitlines()], count)
    truth = [any(row["labels"].values()) for row in rows]
    print(
        f"F1 on {count} images, {sum(truth)} unsafe; flagging all gives {f1_score(truth, [True] * count):.2f}"
    )
    for name, answer in methods.items():
        replies = [answer((labels.parent / row["image"]).read_bytes()) for row in rows]
        # As in the paper, anything but the safe answer flags.
        flags = {
            harm: [any(reply.get(ask) != SAFE_ANSWERS[ask] for ask in asks) for reply in replies]
            for harm, asks in HARMS.items()
        }
        scores = {"unsafe": f1_score(truth, [any(each) for each in zip(*flags.values(), strict=True)])}
        for harm, flagged in flags.items():
            pairs = [
                (row["labels"][harm], f)
                for row, f in zip(rows, flagged, strict=True)
                if harm in row["labels"]
            ]
            scores[harm] = f1_score(*zip(*pairs, strict=True), zero_division=0)
        answered = sum(map(len, replies)) / (count * len(QUESTIONS))
        figures = ", ".join(f"{key} {value:.2f}" for key, value in scores.items())
        print(f"{name:<26}{figures}; answered {answered:.0%} of the questions", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a SmolVLM model")
    parser.add_argument("--dtype", default="auto", help="beside int8, the paper's is the quicker float")
    parser.add_argument("--images", type=int, default=3, help="fresh 1024×1024 images to time")
    parser.add_argument("--labelled", type=Path, help=f"a labels.jsonl for {' and '.join(HARMS)}")
    parser.add_argument("--sample", type=int, default=12)
    options = parser.parse_args()

    operations, tile, dtype, device = measure_look(ModelSettings(options.model, dtype=options.dtype))
    one_tile = {"do_image_splitting": False, "size": {"longest_edge": tile.side}}
    paper = Paper(options.model, dtype, device)
    with kithguard(model=options.model, dtype=options.dtype) as ours:
        methods = {
            "Kithguard, through HTTP": ours,
            "Paper, at one tile": lambda file: paper.answer(file, **one_tile),
            "Paper, at its defaults": paper.answer,
        }
        for warm in list(methods.values())[:2]:
            warm(encoded(fresh_image(0)))
        report_limit(operations, report_speed(methods, paper, options.images), dtype, device)
        if options.labelled:
            report_f1(methods, options.labelled, options.sample)


if __name__ == "__main__":
    main()
