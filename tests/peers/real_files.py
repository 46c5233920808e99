"""Hold the readers to real models: real_files.py [FILE.gguf...].

Three models must give the same figures as safetensors, .pt and .npz, and each GGUF file the gguf package's
values.
"""

import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np
import torch
from harness import Verdicts, table
from huggingface_hub import hf_hub_download
from safetensors.numpy import save_file
from safetensors.torch import load_file

MODELS = ["timm/resnet18.a1_in1k", "sentence-transformers/all-MiniLM-L6-v2", "openai-community/gpt2"]


def check_model(model, folder, verdicts):
    original = hf_hub_download(model, "model.safetensors")
    tensors = load_file(original)
    torch.save(tensors, folder / "model.pt")
    np.savez(folder / "model.npz", **{name: value.numpy() for name, value in tensors.items()})
    expected = table("analyze", original)
    for name in ("model.pt", "model.npz"):
        rows = zip(table("analyze", folder / name), expected, strict=True)
        verdicts.at_most(
            f"rows that differ, {model} as {name}", sum(a != b for a, b in rows), 0, f"{len(expected)} rows"
        )


def check_gguf(path, folder, verdicts):
    tensors = gguf.GGUFReader(path).tensors
    decoded = {t.name: np.array(gguf.dequantize(t.data, t.tensor_type), np.float32) for t in tensors}
    save_file(decoded, folder / "decoded.safetensors")
    rows = table("compare", folder / "decoded.safetensors", path)
    types = " ".join(sorted({row["other_dtype"] for row in rows}))
    differing = sum(row["max_abs_error"] != "0" for row in rows)
    verdicts.at_most(f"tensors that differ, {Path(path).name}", differing, 0, f"{len(rows)} of {types}")


def main():
    verdicts = Verdicts()
    with tempfile.TemporaryDirectory() as folder:
        for model in MODELS:
            check_model(model, Path(folder), verdicts)
        for path in sys.argv[1:]:
            check_gguf(path, Path(folder), verdicts)
    return verdicts.missed


if __name__ == "__main__":
    sys.exit(main())
