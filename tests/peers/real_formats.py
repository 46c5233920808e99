"""Hold every format to its peer on the matrices of one layer of GPT-2, and measure what fit4 gains."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from harness import PROGRAM, Verdicts, table
from huggingface_hub import hf_hub_download
from peer_formats import FIXED_GGUF, FP8, MX, SEARCHED_GGUF, gguf_values, round_trip, sqnr_db
from safetensors.torch import load_file, save_file


def our_round_trip(path, name, spec, count):
    command = [Path(PROGRAM).with_name("pack-tensor"), path, name, spec]
    output = np.frombuffer(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout, np.uint8)
    return output[: -4 * count].copy(), torch.from_numpy(output[-4 * count :].copy().view(np.float32))


def check_format(spec, path, matrices, verdicts):
    gaps, wrong = [], 0
    for row in table("analyze", path, "--format", spec):
        values = matrices[row["tensor"]]
        stored, restored = round_trip(values, spec)
        our_stored, our_restored = our_round_trip(path, row["tensor"], spec, values.numel())
        gaps.append(abs(float(row["sqnr_db"]) - sqnr_db(values, restored)))
        wrong += int(row["bytes"]) != len(stored) + (4 if spec == "nvfp4" else 0)
        if spec in SEARCHED_GGUF:
            restored = gguf_values(our_stored.reshape(len(values), -1), spec)
        else:
            wrong += not np.array_equal(our_stored, stored.numpy())
        wrong += not torch.equal(our_restored, restored.flatten())
    verdicts.at_most(f"{spec}, gap in dB", max(gaps), 0.1 if spec in SEARCHED_GGUF else 0.01, "the largest")
    verdicts.at_most(f"{spec}, unequal sizes, bytes or values", wrong, 0, f"{len(gaps)} matrices")


def fit4_gain(source):
    ours, nf4 = table("analyze", source, "--summary", "--format", "fit4", "--format", "nf4")
    return [float(ours[column]) - float(nf4[column]) for column in ("sqnr_db", "bits_per_weight")]


def main():
    verdicts = Verdicts()
    gpt2 = hf_hub_download("openai-community/gpt2", "model.safetensors")
    matrices = {
        name: value.T.contiguous()
        for name, value in load_file(gpt2).items()
        if name.startswith("h.2.") and value.dim() == 2
    }
    with tempfile.TemporaryDirectory() as folder:
        save_file(matrices, path := Path(folder) / "layer.safetensors")
        for spec in [
            "int4:block=row:zero=on",
            "fp4",
            *FP8,
            "f16",
            "bf16",
            *MX,
            "nvfp4",
            *FIXED_GGUF,
            *SEARCHED_GGUF,
        ]:
            check_format(spec, path, matrices, verdicts)
    gain, bits = fit4_gain("random:normal:4096x4096")
    verdicts.at_least("fit4 over nf4, Gaussian, in dB", gain, 1.7, f"{bits:.5f} bits more")
    for source in (Path(gpt2).parent, hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")):
        print("fit4 over nf4: {:.2f} dB for {:.5f} bits more, on {}".format(*fit4_gain(source), source))
    return verdicts.missed


if __name__ == "__main__":
    sys.exit(main())
