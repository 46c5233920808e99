"""Time the analysis of 4-bit checkpoints beside that of bf16. Their codes are random."""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np
import torch
from file_speed import ROUNDS, seconds_and_megabytes
from harness import Verdicts, finish_gguf
from safetensors.torch import save_file

# The shapes of one layer of a Llama of 8 billion parameters, outputs first.
SHAPES = [(4096, 4096), (1024, 4096), (1024, 4096), (4096, 4096), (14336, 4096), (14336, 4096), (4096, 14336)]


def codes(*shape, dtype=torch.uint8):
    return torch.randint(256, (*shape[:-1], shape[-1] * dtype.itemsize), dtype=torch.uint8).view(dtype)


def scales(*shape, dtype=torch.float16):
    return (torch.rand(shape) + 0.5).to(dtype)


def gptq(rows, columns, order=torch.arange):
    return {
        "qweight": codes(columns // 8, rows, dtype=torch.int32),
        "qzeros": codes(columns // 128, rows // 8, dtype=torch.int32),
        "scales": scales(columns // 128, rows),
        "g_idx": (order(columns) // 128).int(),
    }


def awq(rows, columns):
    arrays = gptq(rows, columns) | {"qweight": codes(columns, rows // 8, dtype=torch.int32)}
    return {name: array for name, array in arrays.items() if name != "g_idx"}


def bitsandbytes(rows, columns):
    state = {"blocksize": 64, "shape": [rows, columns], "nested_blocksize": 256, "nested_offset": 0.1}
    return {
        "weight": codes(rows * columns // 2, 1),
        "weight.absmax": codes(rows * columns // 64),
        "weight.quant_map": torch.linspace(-1, 1, 16),
        "weight.nested_absmax": scales(rows * columns // 64 // 256, dtype=torch.float32),
        "weight.nested_quant_map": torch.linspace(-1, 1, 256),
        "weight.quant_state.bitsandbytes__nf4": torch.tensor(list(json.dumps(state).encode())).byte(),
    }


LAYOUTS = {
    "bf16": lambda rows, columns: {"weight": torch.randn(rows, columns).bfloat16()},
    "gptq": gptq,
    "gptq-act-order": lambda rows, columns: gptq(rows, columns, torch.randperm),
    "awq": awq,
    "bitsandbytes": bitsandbytes,
    "compressed-tensors": lambda rows, columns: {
        "weight_packed": codes(rows, columns // 8, dtype=torch.int32),
        "weight_scale": scales(rows, columns // 128),
        "weight_shape": torch.tensor([rows, columns]),
    },
    "nvfp4": lambda rows, columns: {
        "weight_packed": codes(rows, columns // 2),
        "weight_scale": scales(rows, columns // 16, dtype=torch.float8_e4m3fn),
        "weight_global_scale": torch.ones(1),
    },
    "mxfp4": lambda rows, columns: {
        "weight_blocks": codes(rows, columns // 32, 16),
        "weight_scales": codes(rows, columns // 32) % 8 + 120,
    },
    "mlx": lambda rows, columns: {
        "weight": codes(rows, columns // 8, dtype=torch.uint32),
        "scales": scales(rows, columns // 64),
        "biases": scales(rows, columns // 64),
    },
}


def write_models(folder):
    for name, arrays_of in LAYOUTS.items():
        (folder / name).mkdir()
        arrays = {f"{i}.{k}": v for i, shape in enumerate(SHAPES) for k, v in arrays_of(*shape).items()}
        save_file(arrays, folder / name / "model.safetensors")
    (folder / "mlx/config.json").write_text(json.dumps({"quantization": {"bits": 4, "group_size": 64}}))
    for name in ("Q4_0", "Q4_K", "IQ4_XS"):
        kind = gguf.GGMLQuantizationType[name]
        writer = gguf.GGUFWriter(folder / f"{name}.gguf", "none")
        for i, shape in enumerate(SHAPES):
            # Such bytes are finite and normal as the high half of an f16 scale.
            blocks = np.random.randint(32, 64, gguf.quant_shape_to_byte_shape(shape, kind), dtype=np.uint8)
            writer.add_tensor(f"w{i}", blocks, raw_dtype=kind)
        finish_gguf(writer)
    os.sync()


def measure(folder):
    verdicts = Verdicts()
    runs = {path: [] for path in sorted(folder.iterdir())}
    for _ in range(ROUNDS):
        for path, samples in runs.items():
            samples.append(seconds_and_megabytes("analyze", path, "--format", "nf4"))
    medians = {path.name: statistics.median(run[0] for run in samples) for path, samples in runs.items()}
    for path, samples in runs.items():
        detail = f"{medians[path.name]:.3f} s, {max(run[1] for run in samples):.0f} MB"
        verdicts.at_least(
            f"speed of {path.name} over bf16", medians["bf16"] / medians[path.name], 0.5, detail
        )
    return verdicts.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_models(Path(scratch))
        sys.exit(measure(Path(scratch)))
