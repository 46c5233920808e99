"""Time the estimators' and Adam's kernels beside PyTorch and bitsandbytes on two threads, alone."""

import statistics
import sys

import bitsandbytes
import torch
from harness import Verdicts, median_seconds, table

THREADS = 2
ROUNDS = 7
SIZE = 2**25


def bench(*options):
    return table("bench", "--backend", "cpu", "--threads", THREADS, "--elements", SIZE, *options)[0]


def learnable_fake_quantize():
    x, upstream = torch.randn(SIZE, requires_grad=True), torch.randn(SIZE)
    step, zero = torch.tensor([0.92], requires_grad=True), torch.zeros(1)

    def work():
        x.grad = step.grad = None
        torch._fake_quantize_learnable_per_tensor_affine(x, step, zero, -4, 3, 1.0).backward(upstream)

    return work


def stepper(optimizer, **options):
    parameter = torch.nn.Parameter(torch.randn(SIZE))
    parameter.grad = torch.randn(SIZE)
    return optimizer([parameter], **options).step


def main():
    torch.set_num_threads(THREADS)
    machine = bench("--kernel", "read")
    print(f"{machine['processor']}, {machine['vector_width']}, {THREADS} threads")
    print(f"PyTorch {torch.__version__}, {torch.backends.cpu.get_cpu_capability()}")
    share, of_fused = (1, 1.1) if machine["vector_width"] == "AVX-512" else (0.5, 0.85)
    fused, eight_bit = stepper(torch.optim.Adam, fused=True), stepper(bitsandbytes.optim.Adam8bit)
    verdicts = Verdicts()
    for options, name, peer, repeats, target in (
        (("ste", "--estimator", "lsq-paper"), "learnable fake-quantize", learnable_fake_quantize(), 1, 15),
        (("adam", "--optimizer", "adam32"), "fused Adam", fused, 9, 1.2),
        (("adam", "--optimizer", "adam8"), "fused Adam", fused, 9, of_fused),
        (("adam", "--optimizer", "adam8-safe"), "fused Adam", fused, 9, of_fused),
        (("adam", "--optimizer", "adam8"), "bitsandbytes", eight_bit, 1, 25 * share),
        (("adam", "--optimizer", "adam8-safe"), "bitsandbytes", eight_bit, 1, 25 * share),
    ):
        # Ours and the peer take turns, so that a slow spell of the machine falls on both.
        rounds = [
            (float(bench("--kernel", *options)["median_seconds"]), median_seconds(peer, repeats))
            for _ in range(ROUNDS)
        ]
        ours, theirs = (statistics.median(side) for side in zip(*rounds, strict=True))
        detail = f"{ours * 1e3:.1f} ms against {theirs * 1e3:.1f} ms"
        verdicts.at_least(f"{options[-1]}, times {name}", theirs / ours, target, detail)
    return verdicts.missed


if __name__ == "__main__":
    sys.exit(main())
