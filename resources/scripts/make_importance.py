#!/usr/bin/env python3
"""Writes QuantScope's importance file for a causal language model and a text.

Needs torch, transformers and safetensors. docs/importance.md describes the file.
"""

import argparse
import runpy
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from transformers import AutoModelForCausalLM, AutoTokenizer

# This is the code behind quantscope.torch.calibrate. It is read by its path, so the package is not needed.
FISHER = Path(__file__).resolve().parents[2] / "app/python/quantscope/torch/_fisher.py"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a folder, or OWNER/NAME")
    parser.add_argument("text", type=Path, help="UTF-8 text like that which the model will see")
    parser.add_argument("output", type=Path, help="such as importance.safetensors")
    parser.add_argument("--windows", type=int, default=32, help="how many to take from all over the text")
    parser.add_argument("--length", type=int, default=256, help="tokens in a window")
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    if given.windows < 1 or given.length < 1:
        parser.error("--windows and --length must be at least 1")
    try:
        text = given.text.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as failure:
        parser.error(f"{given.text}: {failure}")
    if not given.output.parent.is_dir() or given.output.resolve() == given.text.resolve():
        parser.error(f"{given.output}: its folder is missing, or it is the text")

    name = given.model.removeprefix("hf:")
    tokens = torch.tensor(AutoTokenizer.from_pretrained(name)(text, verbose=False).input_ids)
    if len(tokens) < given.length:
        parser.error(f"{given.text} has {len(tokens)} tokens, and a window takes {given.length}")
    windows = tokens.unfold(0, given.length, given.length)
    windows = windows[:: max(len(windows) // given.windows, 1)][: given.windows]
    model: Any = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    model = model.to(given.device).eval()
    batches = ({"input_ids": window[None], "use_cache": False} for window in windows.to(given.device))
    entries = runpy.run_path(str(FISHER))["measure_importance"](model, batches)
    unfinished = given.output.with_name(f".{given.output.name}.tmp")
    unfinished.write_bytes(save(entries, metadata={"quantscope_importance": "1"}))
    unfinished.replace(given.output)
    matrices = sum(name.endswith(".input") for name in entries)
    print(f"{given.output}: {matrices} matrices, from {windows.numel()} tokens")


if __name__ == "__main__":
    main()
