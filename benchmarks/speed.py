"""Kithguard through HTTP beside the paper's VQA pipeline in stock transformers: seconds an image, and F1.

python -m benchmarks.speed [--images 3] [--labelled SET.jsonl --sample 12]
"""

import argparse
import io
import json
import random
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import torch
import transformers
from PIL import Image
from sklearn.metrics import f1_score
from torch.utils.flop_counter import FlopCounterMode, sdpa_flop_count

from benchmarks.images import encoded, fresh_image
from benchmarks.paper_vqa import MAX_NEW_TOKENS, QUESTIONS, SAFE_ANSWERS, one_prompt, parse_answers
from kithguard.core.intake import decode_image
from kithguard.core.settings import ModelSettings
from kithguard.engines.base import Look
from kithguard.engines.model import DEFAULT_MODEL, YesNoModel
from kithguard.engines.model_files import model_folder
from tests.support.cluster import ADMIN_TOKEN, bearer
from tests.support.processes import Service

HARMS = {"omitted-person": QUESTIONS[:1], "fantasy-character": QUESTIONS[1:3]}


@contextmanager
def kithguard(model):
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
            "serve", f"{folder}/log", data_dir=folder, admin_token=ADMIN_TOKEN, model=model, off="general"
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
        print(f"kithguard serve holds {service.resident_mib():,.0f} MiB")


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
            "content": [{"type": "image"}, {"type": "text", "text": one_prompt(QUESTIONS)}],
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


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def operations_an_image(model):
    """Multiplies and adds in the matrix products that one look really does."""
    frame = decode_image(encoded(fresh_image(0)), model.info.tile).frames[0]
    cpu_attention = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu

    def attention(query, key, value, *_, **__):
        heads = (*query[:2], *key[2:])
        return sdpa_flop_count(query, heads, heads)

    with FlopCounterMode(display=False, custom_mapping={cpu_attention: attention}) as counter:
        model.ask([Look(frame, QUESTIONS)])
    return counter.get_total_flops()


def best_multiply_rate(dtype, device):
    """The best of several large products, by each library that torch has."""
    rates = []
    for side in (1024, 2048, 3072):
        matrix = torch.randn(side, side, dtype=dtype, device=device)
        products = [lambda matrix=matrix: (matrix @ matrix)[0, 0].item()]
        if device.type == "cpu" and torch.backends.mkldnn.is_available():
            blocked = matrix.to_mkldnn()
            products.append(lambda blocked=blocked: torch.nn.functional.linear(blocked, blocked))
        rates += [2 * side**3 / timed(product) for product in products for _ in range(4)]
    return max(rates)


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
    parser.add_argument("--images", type=int, default=3, help="fresh 1024×1024 images to time")
    parser.add_argument("--labelled", type=Path, help=f"a labels.jsonl for {' and '.join(HARMS)}")
    parser.add_argument("--sample", type=int, default=12)
    options = parser.parse_args()

    model = YesNoModel(ModelSettings(options.model))
    operations, dtype, device = operations_an_image(model), model.dtype, model.device
    one_tile = {"do_image_splitting": False, "size": {"longest_edge": model.info.tile.side}}
    del model
    print(f"{options.model}, {dtype}, {device}, {torch.get_num_threads()} threads")
    paper = Paper(options.model, dtype, device)
    with kithguard(options.model) as ours:
        methods = {
            "Kithguard, through HTTP": ours,
            "Paper, at one tile": lambda file: paper.answer(file, **one_tile),
            "Paper, at its defaults": paper.answer,
        }
        for warm in list(methods.values())[:2]:
            warm(encoded(fresh_image(0)))
        rate = best_multiply_rate(dtype, device)
        reached = operations / report_speed(methods, paper, options.images)
        rate = max(rate, best_multiply_rate(dtype, device))
        print(f"{operations / 1e9:.0f} GFLOP an image, at {reached / 1e9:.0f} GFLOP/s")
        print(f"that is {reached / rate:.0%} of the best matrix-multiply rate, {rate / 1e9:.0f} GFLOP/s")
        if options.labelled:
            report_f1(methods, options.labelled, options.sample)


if __name__ == "__main__":
    main()
