"""Time QuantScope beside PyTorch and bitsandbytes on two threads. Run nothing else meanwhile."""

import argparse
import json
import statistics
import struct
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import torch
from bitsandbytes import functional as bnb
from harness import PROGRAM, Verdicts, median_seconds, nf4_round_trip, table
from safetensors import safe_open

THREADS = 2
ROUNDS = 7
SHAPE = (8192, 4096)
TENSORS_PER_GIGABYTE = 15


def peer_analysis(values):
    return (nf4_round_trip(values) - values).square().sum()


def peer_int8(values):
    low, high = torch.aminmax(values)
    return torch.quantize_per_tensor(values, max(-low.item(), high.item()) / 127, 0, torch.qint8)


def bench(*options):
    size = SHAPE[0] * SHAPE[1]
    return table("bench", "--backend", "cpu", "--threads", THREADS, "--elements", size, *options)


def in_memory(verdicts):
    """Ours and the peer take turns, so that a slow spell of the machine falls on both."""
    values = torch.randn(SHAPE)
    packed = bnb.quantize_4bit(values, blocksize=64, quant_type="nf4")
    machine = bench("--kernel", "read")[0]
    print(f"{machine['processor']}, {machine['vector_width']}, {THREADS} threads")
    print(f"PyTorch {torch.__version__}, {torch.backends.cpu.get_cpu_capability()}")
    for kernel, spec, peer, repeats, target in (
        ("analyze", "nf4", lambda: peer_analysis(values), 1, 60),
        ("quantize", "int8", lambda: peer_int8(values), 9, 1.2),
        ("quantize", "nf4", lambda: bnb.quantize_4bit(values, blocksize=64, quant_type="nf4"), 1, 50),
        ("dequantize", "nf4", lambda: bnb.dequantize_4bit(*packed), 5, 3),
    ):
        rounds = [
            (bench("--kernel", kernel, "--format", spec)[0], median_seconds(peer, repeats))
            for _ in range(ROUNDS)
        ]
        ours = statistics.median(float(row["median_seconds"]) for row, _ in rounds)
        theirs = statistics.median(seconds for _, seconds in rounds)
        detail = f"{ours * 1e3:.1f} ms against {theirs * 1e3:.1f} ms"
        verdicts.at_least(f"{spec} {kernel}, times the peer", theirs / ours, target, detail)
        if kernel == "analyze":
            share = statistics.median(float(row["limit_share"]) for row, _ in rounds)
            least = 0.65 if machine["vector_width"] == "AVX-512" else 0.45
            verdicts.at_least("nf4 analyze, share of reading", share, least, "the same values")


def write_checkpoint(path, gigabytes):
    """One tensor many times over, so that the file never has to be in memory."""
    data = torch.randn(SHAPE).bfloat16().view(torch.uint8).numpy().tobytes()
    count = gigabytes * TENSORS_PER_GIGABYTE
    entries = {
        f"layers.{i}.weight": {
            "dtype": "BF16",
            "shape": SHAPE,
            "data_offsets": [i * len(data), (i + 1) * len(data)],
        }
        for i in range(count)
    }
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(header)) + header)
        for _ in range(count):
            file.write(data)
    subprocess.run(["sync", path], check=True)


def whole_process(path):
    """Median seconds and peak megabytes. GNU time starts it: a child of ours would inherit our own peak."""
    command = ["/usr/bin/time", "-f", "%M", PROGRAM, "analyze", path, "--format", "nf4"]
    command += ["--backend", "cpu", "--threads", str(THREADS)]
    peaks = []

    def run():
        peaks.append(int(subprocess.run(command, check=True, capture_output=True, text=True).stderr))

    return statistics.median(median_seconds(run, 3) for _ in range(3)), max(peaks) * 1024 / 1e6


def on_files(verdicts, folder, with_large):
    path = folder / "model.safetensors"
    write_checkpoint(path, 1)
    seconds, megabytes = whole_process(path)

    def peer():
        with safe_open(path, "pt") as file:
            return [peer_analysis(file.get_tensor(name).float()) for name in file.keys()]  # noqa: SIM118

    theirs = median_seconds(peer, 1)
    verdicts.at_least(
        "1 GB file, times the peer", theirs / seconds, 30, f"{seconds:.3f} s against {theirs:.1f} s"
    )
    verdicts.at_most("1 GB file, megabytes", megabytes, 200, "peak resident")
    if not with_large:
        print("not run 10 GB file: pass --large")
        return
    write_checkpoint(path, 10)
    large_seconds, large_megabytes = whole_process(path)
    verdicts.at_most(
        "10 GB file, time per value over 1 GB's", large_seconds / seconds / 10, 1, f"{large_seconds:.2f} s"
    )
    verdicts.at_most("10 GB file, megabytes", large_megabytes, 200, "peak resident")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--large", action="store_true", help="also a 10 GB file, which must fit the page cache"
    )
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", message=".*quantize_per_tensor.*")
    torch.set_num_threads(THREADS)
    verdicts = Verdicts()
    in_memory(verdicts)
    with tempfile.TemporaryDirectory() as folder:
        on_files(verdicts, Path(folder), arguments.large)
    return verdicts.missed


if __name__ == "__main__":
    sys.exit(main())
