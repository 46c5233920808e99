"""Time the same 512 MB of float32 in each kind of file, and the listing of 50,000 tensors."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gguf
import numpy as np
import torch
from harness import PROGRAM, Verdicts, finish_gguf
from safetensors.torch import save_file

ROUNDS = 7


def seconds_and_megabytes(*arguments):
    start = time.perf_counter()
    timed = ["/usr/bin/time", "--format=%M", PROGRAM, *arguments, "--csv", "-"]
    errors = subprocess.run(timed, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE).stderr
    return time.perf_counter() - start, int(errors.split()[-1]) / 1000


def write_kinds(folder, tensors):
    arrays = {name: value.numpy() for name, value in tensors.items()}
    save_file(tensors, folder / "plain.safetensors")
    torch.save(tensors, folder / "plain.pt")
    torch.save(tensors, folder / "legacy.pt", _use_new_zipfile_serialization=False)
    np.savez(folder / "plain.npz", **arrays)
    writer = gguf.GGUFWriter(folder / "plain.gguf", "none")
    for name, array in arrays.items():
        writer.add_tensor(name, array)
    finish_gguf(writer)


def time_analyses(folder, verdicts):
    tensors = {f"w{i}": torch.randn(4096, 4096) for i in range(8)}
    write_kinds(folder, tensors)
    torch.save({name: value.T for name, value in tensors.items()}, folder / "strided.pt")
    np.savez(folder / "strided.npz", **{name: value.numpy().T for name, value in tensors.items()})
    os.sync()
    runs = {path: [] for path in sorted(folder.iterdir())}
    for _ in range(ROUNDS):
        for path, samples in runs.items():
            samples.append(seconds_and_megabytes("analyze", path))
    medians = {path.name: statistics.median(run[0] for run in samples) for path, samples in runs.items()}
    for name, median in medians.items():
        limit = 3 if name.startswith("strided") else 1.2
        ratio = median / medians["plain.safetensors"]
        verdicts.at_most(f"{name} over safetensors", ratio, limit, f"{median:.3f} s")
    verdicts.at_most("peak MB", max(run[1] for samples in runs.values() for run in samples), 200, "any kind")


def time_listings(folder, verdicts):
    write_kinds(folder, {f"layers.{i // 100}.part.{i % 100}.w": torch.randn(4, 4) for i in range(50_000)})
    for path in sorted(folder.iterdir()):
        median = statistics.median(seconds_and_megabytes("list", path)[0] for _ in range(ROUNDS))
        verdicts.at_most(f"seconds to list {path.name}", median, 1, "50,000 tensors")


def main():
    verdicts = Verdicts()
    for measure in (time_analyses, time_listings):
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), verdicts)
    return verdicts.missed


if __name__ == "__main__":
    sys.exit(main())
