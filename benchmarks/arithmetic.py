"""How near a look comes to the time that its matrix products alone would take."""

import math
import time

import torch
from torch.utils.flop_counter import FlopCounterMode

from kithguard.engines.int8 import quantize

_ATTENTIONS = ("flash_attention", "flash_attention_for_cpu", "efficient_attention", "cudnn_attention")


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def count_operations(model, looks):
    """Multiplies and adds for each look: those in int8, and those in floating point."""
    in_int8 = torch.ops.onednn.qlinear_pointwise

    def attention(queries, keys, *_, **__):
        return 4 * math.prod(queries) * keys[2]

    formulas = {getattr(torch.ops.aten, f"_scaled_dot_product_{name}"): attention for name in _ATTENTIONS}
    formulas[in_int8] = lambda inputs, *_, out_shape, **__: 2 * math.prod(inputs) * out_shape[-1]
    with FlopCounterMode(display=False, custom_mapping=formulas) as counter:
        model.ask(looks)
    integer = counter.get_flop_counts()["Global"].get(in_int8, 0)
    return integer / len(looks), (counter.get_total_flops() - integer) / len(looks)


@torch.no_grad()
def best_rate(dtype, device):
    """Operations a second in the best of several large products, by each library that torch has."""
    rates = []
    for side in (8192,) if device.type == "cuda" else (1024, 2048, 3072):
        layer = torch.nn.Sequential(torch.nn.Linear(side, side, bias=False, device=device))
        if dtype == torch.int8:
            quantize(layer)
        else:
            layer.to(dtype)
        matrix = torch.randn(side, side, device=device, dtype=torch.float32 if dtype == torch.int8 else dtype)
        products = [layer]
        if dtype != torch.int8 and device.type == "cpu" and torch.backends.mkldnn.is_available():
            blocked = matrix.to_mkldnn()
            products.append(lambda _, b=blocked: torch.nn.functional.linear(b, b).to_dense())
        rates += [2 * side**3 / timed(lambda a, b: a(b)[0, 0].item(), each, matrix) for each in products * 4]
    return max(rates)


def report_limit(operations, seconds, dtype, device):
    floor = 0.0
    for kind, count in zip((torch.int8, dtype), operations, strict=True):
        if count:
            rate = best_rate(kind, device)
            floor += count / rate
            print(f"{count / 1e9:,.0f} billion operations in {kind}; at best, {rate / 1e9:,.0f} a second")
    print(f"Those alone would take {floor:.3g} s an image, which is {floor / seconds:.0%} of the time.")
