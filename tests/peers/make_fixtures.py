"""Write tests/fixtures with PyTorch, bitsandbytes, NumPy and safetensors. Run it from anywhere."""

import csv
from pathlib import Path

import numpy as np
import torch
from bitsandbytes import functional as bnb
from safetensors.torch import save_file

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
INT8_BLOCKS = {"int8": None, "int8:block=row": "row", "int8:block=64": 64, "int8:block=100": 100}
NF4_BLOCKS = {"nf4": 64, "nf4:block=256": 256}


def inputs():
    torch.manual_seed(0)
    outlier = torch.randn(12, 64) * 0.02
    outlier[7, 13] = 30
    outlier[3] = 0
    return {
        "gaussian": torch.randn(16, 128),
        "outlier": outlier,
        "odd": torch.randn(7, 33) * 3,
        "convolution": torch.randn(6, 5, 3, 4).pow(3),
        "half": torch.randn(8, 64).half(),
        "brain": torch.randn(8, 64).bfloat16(),
        "double": torch.randn(4, 64, dtype=torch.float64),
    }


def int8_round_trip(tensor, block):
    flat = tensor.float().flatten()
    size = {None: flat.numel(), "row": flat.numel() // len(tensor)}.get(block, block)
    scales = torch.stack([part.abs().max() / 127 for part in flat.split(size)])
    scales = scales.clamp(min=1e-12) if block is None else torch.where(scales == 0, 1.0, scales)
    spread = scales.repeat_interleave(size)[: flat.numel()]
    codes = torch.round(flat / spread).clamp(-127, 127).to(torch.int8)
    return codes, scales, codes.float() * spread


def nf4_round_trip(tensor, block):
    codes, state = bnb.quantize_4bit(tensor.float().flatten(), blocksize=block, quant_type="nf4")
    return codes.flatten(), state.absmax, bnb.dequantize_4bit(codes, state).flatten()


def metrics(tensor, restored):
    x = tensor.float().double().numpy().reshape(len(tensor), -1)
    r = restored.double().numpy().reshape(x.shape)
    e = r - x
    live = (x != 0).any(axis=1)
    rows = np.sort(10 * np.log10((x[live] ** 2).sum(axis=1) / (e[live] ** 2).sum(axis=1)))
    return {
        "mse": (e**2).mean(),
        "mae": np.abs(e).mean(),
        "max_abs_error": np.abs(e).max(),
        "sqnr_db": 10 * np.log10((x**2).sum() / (e**2).sum()),
        "cosine": (x * r).sum() / np.sqrt((x**2).sum() * (r**2).sum()),
        "worst_row_sqnr_db": rows[0],
        "median_row_sqnr_db": rows[(len(rows) - 1) // 2],
        "zeroed_share": ((x != 0) & (r == 0)).sum() / (x != 0).sum(),
        "dead_rows": (live & (r == 0).all(axis=1)).sum(),
    }


def conversions():
    """Float32 values at, beside and halfway between 16-bit floats, with PyTorch's rounding of them."""
    results = {}
    for name, dtype in (("f16", torch.float16), ("bf16", torch.bfloat16)):
        bits = torch.cat([torch.arange(40), torch.arange(1000, 1050), torch.arange(0, 31743, 257)])
        low, high = ((bits + step).to(torch.int16).view(dtype).double() for step in (0, 1))
        middle = ((low + high) / 2).float()
        values = torch.cat(
            [low.float(), middle, middle.nextafter(low.float()), middle.nextafter(high.float())]
        )
        values = torch.cat([values, -values])
        results |= {f"{name}/wide": values, f"{name}/narrow": values.to(dtype)}
        results[f"{name}/widened"] = values.to(dtype).float()
    return results


def main():
    FIXTURES.mkdir(exist_ok=True)
    tensors = inputs()
    expected = conversions() | {"dynamic_table": bnb.create_dynamic_map(signed=True)}
    rows = []
    for name, tensor in tensors.items():
        for spec, block in (INT8_BLOCKS | NF4_BLOCKS).items():
            codes, scales, restored = (nf4_round_trip if spec in NF4_BLOCKS else int8_round_trip)(
                tensor, block
            )
            expected |= {f"{name}/{spec}/codes": codes, f"{name}/{spec}/scales": scales}
            if spec in ("int8", "nf4"):
                expected[f"{name}/{spec}/restored"] = restored
            size = codes.numel() + 4 * scales.numel()
            rows.append({"tensor": name, "format": spec, "bytes": size} | metrics(tensor, restored))
    expected["gaussian/transposed/codes"] = nf4_round_trip(tensors["gaussian"].T.contiguous(), 64)[0]
    expected["convolution/transposed/codes"] = nf4_round_trip(tensors["convolution"].movedim(2, 0), 64)[0]

    others = {
        "steps": torch.arange(5),
        "mask": torch.ones(2, 2, dtype=torch.bool),
        "scalar": torch.tensor(2.5),
        "empty": torch.zeros(0, 4),
    }
    save_file(tensors | others, FIXTURES / "tensors.safetensors")
    save_file(
        {name: value.contiguous() for name, value in expected.items()}, FIXTURES / "expected.safetensors"
    )
    with (FIXTURES / "metrics.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys(), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
