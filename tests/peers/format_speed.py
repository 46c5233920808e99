"""Time GGUF quantization beside ggml and the microscaling formats beside torchao, on two threads each."""

import statistics
import sys
from concurrent.futures import ThreadPoolExecutor

import torch
from harness import Verdicts, median_seconds, table
from peer_formats import MX, ggml_blocks, mx, nvfp4

THREADS = 2
ROUNDS = 3


def compare(kernel, spec, peer, repeats, target, verdicts):
    rounds = []
    for _ in range(ROUNDS):
        arguments = [
            "--kernel",
            kernel,
            "--format",
            spec,
            "--backend",
            "cpu",
            "--threads",
            THREADS,
            "--repeats",
            5,
        ]
        rounds.append(
            (float(table("bench", *arguments)[-1]["median_seconds"]), median_seconds(peer, repeats))
        )
    ours, theirs = (statistics.median(column) for column in zip(*rounds, strict=True))
    verdicts.at_least(
        f"{spec} {kernel}", theirs / ours, target, f"{ours * 1e3:.1f} ms against {theirs * 1e3:.0f} ms"
    )


def main():
    torch.set_num_threads(THREADS)
    values = torch.randn(8192, 4096)
    halves = values.chunk(THREADS)
    verdicts = Verdicts()
    with ThreadPoolExecutor(THREADS) as pool:
        for spec, repeats, target in (("q8_0", 5, 3), ("q4_0", 5, 3), ("q4_k", 1, 4), ("q6_k", 1, 4)):
            names = [spec] * THREADS
            outputs = list(pool.map(ggml_blocks, halves, names))
            compare(
                "quantize",
                spec,
                lambda n=names, o=outputs: list(pool.map(ggml_blocks, halves, n, o)),
                repeats,
                target,
                verdicts,
            )
    compare("analyze", "mxfp4", lambda: mx(values, MX["mxfp4"]), 1, 20, verdicts)
    compare("analyze", "nvfp4", lambda: nvfp4(values), 1, 20, verdicts)
    return verdicts.missed


if __name__ == "__main__":
    sys.exit(main())
