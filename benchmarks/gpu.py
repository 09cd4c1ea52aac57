"""Images a second on a GPU, through the detector's queue, beside stock transformers.

Run: python -m benchmarks.gpu [--model FOLDER_OR_NAME] [--callers N ...]

Without --model, it builds Qwen2.5-VL-7B with random weights, which take the same time as real ones.
Every method gets the same twelve questions and frames that it has not seen, decoded beforehand.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from unittest import mock

import numpy as np
import torch
import transformers
from PIL import Image

from benchmarks.arithmetic import count_operations, report_limit, timed
from benchmarks.paper_vqa import ONE_PROMPT, QUESTIONS
from kithguard.core.picture import Frame
from kithguard.core.settings import ModelSettings
from kithguard.detector.batching import BatchingDetector
from kithguard.engines.base import NO_WORDS, YES_WORDS, Look
from kithguard.engines.local import LocalEngine
from kithguard.engines.model_files import DEFAULT_MODEL, model_folder

SIDE = 448
# Four tokens an answer, as in "1. yes" and a line break. Random weights would never stop by themselves.
REPLY_TOKENS = 4 * len(QUESTIONS)
_TEMPLATE = (
    "<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n<|im_start|>user\n"
    "{% for part in messages[0].content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}{% endfor %}"
    "<|im_end|>\n<|im_start|>assistant\n"
)
_random = np.random.default_rng(0)


def fresh_frames(count):
    return [Frame.of((SIDE, SIDE), _random.bytes(SIDE * SIDE * 3)) for _ in range(count)]


def random_qwen(folder, tokenizer_folder):
    """The network, with all but its weights saved in `folder`. Another model's tokenizer stands in."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizer_folder)
    tokenizer.add_tokens(["<|vision_start|>", "<|image_pad|>", "<|vision_end|>"], special_tokens=True)
    tokenizer.chat_template = _TEMPLATE
    config = transformers.Qwen2_5_VLConfig(
        text_config={
            "vocab_size": 152064,
            "hidden_size": 3584,
            "intermediate_size": 18944,
            "num_hidden_layers": 28,
            "num_attention_heads": 28,
            "num_key_value_heads": 4,
            "rope_parameters": {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [16, 24, 24]},
        },
        vision_config={"depth": 32, "hidden_size": 1280, "intermediate_size": 3420, "out_hidden_size": 3584},
        image_token_id=tokenizer.convert_tokens_to_ids("<|image_pad|>"),
        vision_start_token_id=tokenizer.convert_tokens_to_ids("<|vision_start|>"),
    )
    for part in (tokenizer, config, transformers.Qwen2VLImageProcessorPil()):
        part.save_pretrained(folder)
    torch.manual_seed(0)
    with torch.device("cuda"):
        return transformers.AutoModelForImageTextToText.from_config(config, dtype=torch.bfloat16).eval()


class Stock:
    def __init__(self, folder, network):
        self.network = network
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, padding_side="left")
        self.processor = transformers.Qwen2VLImageProcessorPil.from_pretrained(folder)

    def inputs(self, frames, texts):
        """A sequence for each frame and text."""
        images = [Image.frombytes("RGB", frame.size, frame.rgb) for frame in frames for _ in texts]
        turns = [
            [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": t}]}] for t in texts
        ]
        prompts = self.tokenizer.apply_chat_template(turns, add_generation_prompt=True, tokenize=False)
        spelled = [prompt.replace("<|image_pad|>", "<|image_pad|>" * (SIDE // 28) ** 2) for prompt in prompts]
        inputs = self.tokenizer(
            spelled * len(frames), add_special_tokens=False, padding=True, return_tensors="pt"
        )
        inputs["mm_token_type_ids"] = (inputs.input_ids == self.network.config.image_token_id).int()
        inputs.update(self.processor(images, return_tensors="pt"))
        return inputs.to("cuda")

    @torch.no_grad()
    def ask(self, inputs):
        logits = self.network(**inputs, logits_to_keep=1, use_cache=False).logits[:, -1].float()
        yes, no = (
            logits[:, [self.tokenizer.encode(word, add_special_tokens=False)[0] for word in words]]
            for words in (YES_WORDS, NO_WORDS)
        )
        return (yes.logsumexp(1) - no.logsumexp(1)).tolist()

    def generate(self, inputs):
        options = {"min_new_tokens": REPLY_TOKENS, "max_new_tokens": REPLY_TOKENS, "do_sample": False}
        return self.network.generate(**inputs, **options).tolist()


def report(method, callers, rate, seconds):
    print(f"| {method} | {callers} | {rate:.1f} | {1000 * seconds:,.0f} |", flush=True)


def time_stock(stock):
    """Its preprocessing is not timed. Gives the best rate."""
    rates = []
    for method, work, texts, batches in (
        ("Stock, a sequence for each question", stock.ask, QUESTIONS, (1, 4)),
        ("Stock, the paper's one prompt", stock.generate, [ONE_PROMPT], (1, 32)),
    ):
        for count in batches:
            seconds = min(timed(work, stock.inputs(fresh_frames(count), texts)) for _ in range(2))
            rates.append(count / seconds)
            report(method, count, rates[-1], seconds)
    return max(rates)


async def time_ours(detector, callers):
    async def call(frames):
        waits = []
        for frame in frames:
            started = time.perf_counter()
            await detector.ask(frame, QUESTIONS)
            waits.append(time.perf_counter() - started)
        return waits

    await asyncio.gather(*(call(fresh_frames(1)) for _ in range(callers)))
    shares = [fresh_frames(max(10, 64 // callers)) for _ in range(callers)]
    started = time.perf_counter()
    waits = [wait for each in await asyncio.gather(*map(call, shares)) for wait in each]
    rate = len(waits) / (time.perf_counter() - started)
    report("Kithguard", callers, rate, statistics.median(waits))
    return rate


async def compare(folder, network, callers):
    size = sum(weight.numel() for weight in network.parameters())
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {size / 1e9:.2f} billion weights\n")
    print("| Method | Callers | Images a second | Median wait, ms |\n|---|--:|--:|--:|")
    stock = Stock(folder, network)
    stocks_best = time_stock(stock)
    checked = fresh_frames(1)
    expected = stock.ask(stock.inputs(checked, QUESTIONS))

    torch.cuda.reset_peak_memory_stats()
    with mock.patch("kithguard.engines.model.load_network", return_value=network):
        engine = LocalEngine(ModelSettings(model=str(folder), device="cuda", resolution=SIDE))
    detector = BatchingDetector(engine, max_queue=max(callers))
    best = max([await time_ours(detector, count) for count in callers])
    apart = np.abs(np.subtract((await detector.ask(checked[0], QUESTIONS)).log_odds, expected)).max()
    await detector.aclose()
    print(f"\nAt its best, {best / stocks_best:.1f}× stock's best. Log-odds differ by {apart:.2f} at most.")
    print(f"Peak memory: {torch.cuda.max_memory_allocated() / 2**30:.1f} GiB.")
    operations = count_operations(engine.model, [Look(frame, QUESTIONS) for frame in fresh_frames(2)])
    report_limit(operations, 1 / best, engine.model.dtype, engine.model.device)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", help="a Qwen2.5-VL model with its real weights")
    parser.add_argument("--tokenizer", default=DEFAULT_MODEL, help="whose tokenizer the random model borrows")
    parser.add_argument("--callers", type=int, nargs="+", default=[1, 4, 32])
    options = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("torch finds no CUDA device.")
    transformers.logging.set_verbosity_error()
    with tempfile.TemporaryDirectory() as folder:
        if options.model:
            folder = model_folder(options.model)
            network = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.bfloat16)
        else:
            network = random_qwen(folder, model_folder(options.tokenizer))
        asyncio.run(compare(folder, network.cuda(), options.callers))


if __name__ == "__main__":
    main()
