"""Export plans and single formats, load them in transformers, and measure how far each moves the model.

Takes two public-domain texts: one for importance, and another for the measurement.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import torch
from harness import PROGRAM, Verdicts, table
from huggingface_hub import snapshot_download
from transformers import AutoModelForCausalLM, AutoTokenizer

MODELS = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"]
WINDOWS, LENGTH = 16, 256
# What llama-quantize takes for rows that its blocks of 256 do not divide.
FALLBACKS = {"q2_k": "q4_0", "q3_k": "q4_0", "q4_k": "q5_0", "q5_k": "q5_1", "q6_k": "q8_0"}
LARGER_FORMATS = ["q4_k", "q5_0", "q6_k", "int8:block=row"]


@dataclass
class Row:
    name: str
    plan: Path
    size: int
    cost: float
    is_single: bool
    kl: float = math.nan
    perplexity: float = math.nan


def log_probabilities(folder, windows):
    model, loading = AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True
    )
    assert not loading["missing_keys"], loading
    with torch.no_grad():
        for window in windows:
            yield model.eval()(window[None], use_cache=False).logits[0].log_softmax(-1)


def kl_and_perplexity(folder, windows, original):
    kl = loss = 0.0
    for window, ours, theirs in zip(windows, log_probabilities(folder, windows), original, strict=True):
        kl += (theirs.exp() * (theirs - ours)).sum(-1).mean().item()
        loss += torch.nn.functional.nll_loss(ours[:-1], window[1:]).item()
    return kl / len(windows), math.exp(loss / len(windows))


def planned(name, folder, work, *options):
    path = work / f"{name}.json"
    table("plan", folder, "--output", path, *options)
    totals = json.loads(path.read_text())
    return Row(name, path, totals["bytes"], totals["cost"], is_single=False)


def single_formats(folder, work, importance, template, most_bytes):
    """Every format that fits, and a few larger ones. Each quantizes the tensors that the plans may."""
    specs = [
        row["format"] for row in table("survey", "random:normal:64x256") if float(row["bits_per_weight"]) <= 7
    ]
    specs = list(dict.fromkeys([*specs, *LARGER_FORMATS, *FALLBACKS.values()]))
    options = [word for spec in specs for word in ("--format", spec)]
    cells = {
        (row["tensor"], row["format"]): row
        for row in table("analyze", folder, "--importance", importance, *options)
    }
    for spec in specs:
        plan, size, cost, name = json.loads(template.read_text()), 0, 0.0, spec
        for tensor in plan["tensors"]:
            cell = cells.get((tensor["name"], spec))
            if cell is None:
                continue
            if cell["kept"] == "yes":
                size += int(cell["elements"]) * {"f32": 4, "f16": 2, "bf16": 2}[cell["dtype"]]
                continue
            if not cell["cost"]:
                cell, name = (
                    cells[tensor["name"], FALLBACKS[spec]],
                    f"{spec}, falling back to {FALLBACKS[spec]}",
                )
            tensor["format"] = cell["format"]
            size, cost = size + int(cell["bytes"]), cost + float(cell["cost"])
        if size <= most_bytes or spec in LARGER_FORMATS:
            (path := work / f"single {spec}.json").write_text(json.dumps(plan))
            yield Row(name, path, size, cost, is_single=True)


def rank_correlation(rows):
    return pd.DataFrame([(row.cost, row.kl) for row in rows]).rank().corr().iloc[0, 1]


def prove(model, given, work, verdicts):
    folder = snapshot_download(model, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    tokens = AutoTokenizer.from_pretrained(folder)(given.text.read_text(), verbose=False).input_ids
    windows = torch.tensor(tokens).unfold(0, LENGTH, LENGTH)[2:]  # past the title and the contents
    assert len(windows) >= WINDOWS, f"{given.text} is too short"
    windows = windows[:: len(windows) // WINDOWS][:WINDOWS]
    importance = (given.keep or work) / f"{Path(model).name}.importance.safetensors"
    if not importance.exists():
        script = Path(__file__).resolve().parents[2] / "resources/scripts/make_importance.py"
        subprocess.run([sys.executable, script, folder, given.importance_text, importance], check=True)
    (total,) = table("analyze", folder, "--summary", "--format", "nf4")
    size, weighted = int(total["bytes"]), ("--importance", importance)
    most_bytes = 1.001 * size  # a few bytes for each tensor make no other size
    plan = planned("plan", folder, work, "--size", size, *weighted)
    rows = [
        plan,
        planned("plan for llama.cpp", folder, work, "--size", size, "--runtime", "llama.cpp", *weighted),
        planned("plan at 4 bits", folder, work, "--bits", 4, *weighted),
        planned("plan at 6 bits", folder, work, "--bits", 6, *weighted),
        *single_formats(folder, work, importance, plan.plan, most_bytes),
    ]
    unweighted = planned("plan without importance", folder, work, "--size", size)
    unweighted.cost = math.nan  # it is in other units

    original = list(log_probabilities(folder, windows))
    print(f"\n{model}: perplexity {kl_and_perplexity(folder, windows, original)[1]:.2f} as it is")
    print("| | Bytes | Bits | Predicted KL | KL | Perplexity |")
    for row in [*rows, unweighted]:
        command = [
            PROGRAM,
            "export",
            folder,
            "--plan",
            row.plan,
            "--dtype",
            "f32",
            "--output",
            work / "export",
        ]
        subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
        row.kl, row.perplexity = kl_and_perplexity(work / "export", windows, original)
        bits = 8 * row.size / int(total["elements"])
        figures = f"{bits:.2f} | {row.cost:.3g} | {row.kl:.3g} | {row.perplexity:.4g}"
        print(f"| {row.name} | {row.size} | {figures} |", flush=True)

    nf4 = next(row for row in rows if row.name == "nf4")
    best = min((row for row in rows if row.is_single and row.size <= most_bytes), key=lambda row: row.kl)
    assert plan.size <= nf4.size == size
    verdicts.at_most(f"{model}, the plan's KL over nf4's", plan.kl / nf4.kl, 0.5, f"{size} bytes")
    verdicts.at_most(f"{model}, over the best single format's", plan.kl / best.kl, 0.999, best.name)
    verdicts.at_least(f"{model}, rank correlation", rank_correlation(rows), 0.9, f"{len(rows)} rows")
    usable = [row for row in rows if row.size >= 0.95 * size]
    verdicts.at_least(
        f"{model}, the same without the smaller ones", rank_correlation(usable), 0.9, f"{len(usable)} rows"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("importance_text", type=Path)
    parser.add_argument("text", type=Path)
    parser.add_argument("--model", action="append")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the importance files between runs")
    given = parser.parse_args()
    verdicts = Verdicts()
    for model in given.model or MODELS:
        with tempfile.TemporaryDirectory() as work:
            prove(model, given, Path(work), verdicts)
    return verdicts.missed


if __name__ == "__main__":
    sys.exit(main())
