"""Times the Python package beside the command line, bitsandbytes and a plain training run.

Usage: python_speed.py [analyze] [restore] [watch]
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import quantscope
import torch

CLI = Path(__file__).resolve().parents[2] / "build/release/bin/quantscope-cli"


def median_seconds(work, repeats=7):
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def analyze(folder):
    from safetensors.torch import save_file

    tensors = {
        f"layers.{i}.weight": torch.empty(2048, 4096, dtype=torch.bfloat16).normal_() for i in range(60)
    }
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    ours = median_seconds(lambda: quantscope.analyze(tensors, formats=["nf4"]))
    extra = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1000
    save_file(tensors, folder / "model.safetensors")
    command = [CLI, "analyze", folder / "model.safetensors", "--format", "nf4"]
    theirs = median_seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    print(f"analyze: {ours:.3f} s, the command line {theirs:.3f} s, {extra:.0f} MB more at the peak")


def restore(_):
    from bitsandbytes.functional import dequantize_4bit, quantize_4bit

    for dtype in (torch.float32, torch.bfloat16):
        x = torch.randn(4096, 4096).to(dtype)

        def theirs(x=x):
            return dequantize_4bit(*quantize_4bit(x, blocksize=64, quant_type="nf4"))

        differing = (quantscope.restore(x, "nf4") != theirs()).sum().item()
        ours, peer = median_seconds(lambda x=x: quantscope.restore(x, "nf4")), median_seconds(theirs)
        print(f"restore {dtype}: {ours * 1e3:.1f} ms, bitsandbytes {peer * 1e3:.0f} ms, {differing} differ")


def watch(folder):
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct", dtype=torch.float32)
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5, fused=True)
    watcher = quantscope.torch.watch(model, optimizer, folder / "run.jsonl", every=10**6)

    def step():
        tokens = torch.randint(model.config.vocab_size, (1, 128))
        optimizer.zero_grad()
        model(tokens, labels=tokens).loss.backward()
        optimizer.step()

    of_step, of_record = median_seconds(step), median_seconds(watcher.record, 3)
    share = of_record / of_step / 50
    print(f"watch: a step {of_step:.3f} s, a record {of_record:.3f} s, {share:.2%} of 50 steps")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or ["analyze", "restore", "watch"]:
            {"analyze": analyze, "restore": restore, "watch": watch}[name](Path(scratch))
