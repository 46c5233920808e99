"""Time `analyze --format nf4` on cached models beside only reading their files, on two threads."""

import os
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor

from harness import GPT2, SMOL, Verdicts, folder_of, median_seconds, table

THREADS = 2
ROUNDS = 9
PIECE = 2**20


def read_part(path, part):
    size, piece = path.stat().st_size, bytearray(PIECE)
    with path.open("rb", buffering=0) as file:
        for offset in range(part * size // THREADS, (part + 1) * size // THREADS, PIECE):
            os.preadv(file.fileno(), [piece], offset)


def measure(path, pool):
    """Returns the seconds of reading, of the whole process, and of a process that only lists the tensors."""
    works = (
        lambda: list(pool.map(read_part, [path] * THREADS, range(THREADS))),
        lambda: table("analyze", path.parent, "--format", "nf4", "--summary", "--threads", THREADS),
        lambda: table("list", path.parent),
    )
    rounds = [[median_seconds(work, 3) for work in works] for _ in range(ROUNDS)]
    return map(statistics.median, zip(*rounds, strict=True))


def main():
    verdicts = Verdicts()
    with ThreadPoolExecutor(THREADS) as pool:
        for name, target in (("google-bert/bert-base-uncased", 0.55), (SMOL, 0.45), (GPT2, 0.35)):
            reading, whole, start = measure(folder_of(name) / "model.safetensors", pool)
            detail = (
                f"{whole * 1e3:.0f} ms against {reading * 1e3:.0f} ms; start-up takes {start * 1e3:.0f} ms"
            )
            detail += f", and the share without it is {reading / (whole - start):.2f}"
            verdicts.at_least(f"{name}, share of reading", reading / whole, target, detail)
    return verdicts.missed


if __name__ == "__main__":
    sys.exit(main())
