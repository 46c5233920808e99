"""Set a `bench --backend cuda` report beside the GPU's copy bandwidth, PyTorch and bitsandbytes."""

import csv
import importlib.util
import statistics
import sys

import torch
from harness import Verdicts


def event_seconds(work, repeats=9):
    work()
    samples = []
    for _ in range(repeats):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        work()
        stop.record()
        stop.synchronize()
        samples.append(start.elapsed_time(stop) / 1e3)
    return statistics.median(samples)


def peers(values):
    def int8():
        low, high = torch.aminmax(values)
        return torch.quantize_per_tensor(values, max(-low.item(), high.item()) / 127, 0, torch.qint8)

    learned, upstream = values.clone().requires_grad_(), torch.randn_like(values)
    step, zero = values.new_tensor([0.92]).requires_grad_(), values.new_zeros(1)

    def lsq():
        learned.grad = None
        torch._fake_quantize_learnable_per_tensor_affine(learned, step, zero, -4, 3, 1.0).backward(upstream)

    parameter = torch.nn.Parameter(values.clone())
    parameter.grad = upstream
    codes = int8()
    work = {
        ("quantize", "int8"): int8,
        ("dequantize", "int8"): codes.dequantize,
        ("ste", "lsq-paper"): lsq,
        ("adam", "adam32"): torch.optim.Adam([parameter], fused=True).step,
        ("analyze", "int8"): lambda: (int8().dequantize() - values).square().sum(),
    }
    if importlib.util.find_spec("bitsandbytes") is None:
        print("not run bitsandbytes: it is not installed")
        return work
    from bitsandbytes import functional as bnb
    from bitsandbytes.optim import Adam8bit

    def nf4():
        return bnb.quantize_4bit(values, blocksize=64, quant_type="nf4")

    packed = nf4()
    return work | {
        ("quantize", "nf4"): nf4,
        ("adam", "adam8"): Adam8bit([parameter]).step,
        ("dequantize", "nf4"): lambda: bnb.dequantize_4bit(*packed),
        ("analyze", "nf4"): lambda: (bnb.dequantize_4bit(*nf4()) - values).square().sum(),
    }


def main():
    with open(sys.argv[1], newline="") as file:
        rows = {(row["kernel"], row["variant"]): row for row in csv.DictReader(file)}
    copy = rows["copy", ""]
    print(f"{copy['card']}: copies at {float(copy['gb_per_second']):.0f} GB/s")
    verdicts = Verdicts()
    for (kernel, spec), row in rows.items():
        if spec and row["limit_share"]:
            speed = float(row["gb_per_second"])
            share = speed / float(copy["gb_per_second"])
            verdicts.at_least(f"{spec} {kernel}, share of copying", share, 0.8, f"{speed:.0f} GB/s")
    for (kernel, spec), work in peers(torch.randn(int(copy["elements"]), device="cuda")).items():
        ours, theirs = float(rows[kernel, spec]["median_seconds"]), event_seconds(work)
        detail = f"{ours * 1e3:.3f} ms against {theirs * 1e3:.3f} ms"
        verdicts.at_least(f"{spec} {kernel}, times the peer", theirs / ours, 1, detail)
    return verdicts.missed


if __name__ == "__main__":
    sys.exit(main())
