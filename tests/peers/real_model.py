"""Hold every matrix of GPT-2 under nf4 to bitsandbytes, as stored and in the layout that is deployed."""

import sys
from pathlib import Path

import torch
from harness import Verdicts, nf4_round_trip, table
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

MODEL = "openai-community/gpt2"


def peer_sqnr_db(matrix):
    error = nf4_round_trip(matrix).double() - matrix.double()
    return 10 * torch.log10(matrix.double().square().sum() / error.square().sum()).item()


def main():
    folder = Path(snapshot_download(MODEL, allow_patterns=["model.safetensors", "config.json"]))
    matrices = {
        name: value for name, value in load_file(folder / "model.safetensors").items() if value.dim() == 2
    }
    verdicts = Verdicts()
    for layout, options in (("deployed", []), ("stored", ["--no-presets"])):
        ours = {
            row["tensor"]: row["sqnr_db"]
            for row in table("analyze", f"hf:{MODEL}", "--format", "nf4", *options)
        }
        gaps = []
        for name, matrix in matrices.items():
            is_conv1d = name.startswith("h.") and layout == "deployed"
            gaps.append(abs(float(ours[name]) - peer_sqnr_db(matrix.T.contiguous() if is_conv1d else matrix)))
        verdicts.at_most(f"largest gap in dB, {layout} layout", max(gaps), 0.01, f"{len(gaps)} matrices")
    return verdicts.missed


if __name__ == "__main__":
    sys.exit(main())
