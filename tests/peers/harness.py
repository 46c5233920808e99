"""What the scripts that compare QuantScope with its peers share."""

import csv
import io
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

PROGRAM = os.environ.get(
    "QUANTSCOPE_CLI", Path(__file__).resolve().parents[2] / "build/release/bin/quantscope-cli"
)
SMOL, GPT2 = "HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"


def table(*arguments):
    output = subprocess.run([PROGRAM, *map(str, arguments), "--csv", "-"], capture_output=True, text=True)
    # The notes of hundreds of calls would bury the verdicts.
    sys.stderr.writelines(line for line in output.stderr.splitlines(True) if not line.startswith("note:"))
    output.check_returncode()
    return list(csv.DictReader(io.StringIO(output.stdout)))


def folder_of(name):
    from huggingface_hub import snapshot_download  # a machine with a GPU may lack it

    return Path(
        snapshot_download(name, allow_patterns=["*.json", "model.safetensors"], ignore_patterns="onnx/*")
    )


def run(*command):
    """Returns the seconds, the peak megabytes and the output."""
    start = time.perf_counter()
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *map(str, command)], check=True, capture_output=True, text=True
    )
    return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1.024e-3, done.stdout + done.stderr


def median_seconds(work, repeats):
    work()
    samples = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def nf4_round_trip(values):
    from bitsandbytes import functional as bnb  # a machine with a GPU may lack it

    return bnb.dequantize_4bit(*bnb.quantize_4bit(values, blocksize=64, quant_type="nf4"))


def finish_gguf(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


class Verdicts:
    """Prints each figure beside its target, and remembers a miss for the exit status."""

    def __init__(self):
        self.missed = False

    def at_least(self, name, value, target, detail):
        self._report(name, value, value >= target, f"at least {target}", detail)

    def at_most(self, name, value, target, detail):
        self._report(name, value, value <= target, f"at most {target}", detail)

    def near(self, name, ours, theirs, share):
        self.at_most(name, abs(float(ours) / theirs - 1), share, f"{float(ours):.6g} against {theirs:.6g}")

    def _report(self, name, value, held, target, detail):
        self.missed |= not held
        print(f"{'held  ' if held else 'MISSED'}  {name}: {value:.3g} ({target}); {detail}", flush=True)
