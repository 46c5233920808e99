"""Write tests/fixtures/formats.safetensors with PyTorch, torchao, bitsandbytes and ggml."""

from pathlib import Path

import torch
from peer_formats import FIXED_GGUF, SEARCHED_GGUF, round_trip, sqnr_db
from safetensors.torch import save_file

EXACT = [
    *(f"int{bits}" for bits in range(2, 8)),
    *["int3:block=100", "int5:block=row:scale=f16", "int4:group=64", "int6:group=100:scale=f16"],
    *["int2:zero=on", "int4:group=100:scale=f16:zero=on", "int8:block=32:zero=on"],
    *["int4:clip=p99", "int8:block=row:clip=p99.9", "int4:block=64:zero=on:clip=0.75"],
    *[
        "fp4",
        "fp4:block=256",
        "fp8-e4m3",
        "fp8-e4m3:block=row",
        "fp8-e5m2",
        "fp8-e5m2:block=100",
        "f16",
        "bf16",
    ],
    *["mxfp4", "mxfp4:scale=ceil", "mxfp8", "mxfp8:scale=ceil", "nvfp4", *FIXED_GGUF],
]


def least_error_db(values, top):
    """Under the best of 2,000 scales for each row."""
    scales = values.abs().amax(1, keepdim=True) / top * torch.linspace(0.02, 1, 2000)[:, None, None]
    errors = ((values / scales).round().clamp(-top, top) * scales - values).double().square().sum(2)
    return 10 * torch.log10(values.double().square().sum() / errors.amin(0).sum()).item()


def outlier_fixtures():
    """Here ties decide the result, so ggml must be a release build by GCC with FMA."""
    generator = torch.Generator().manual_seed(7)
    values = torch.randn(8, 512, generator=generator) * 0.02
    values[:, ::97] *= 30
    values = values.half()
    return {"outliers": values, "q2_k|outliers": round_trip(values.float(), "q2_k")[1]}


def main():
    torch.manual_seed(0)
    small = torch.randn(4, 256) * torch.tensor([1, 0.02, 3, 1e-3])[:, None]
    small[1, 70] = -30
    small[2, :64] *= 0  # zeros of both signs
    small[2, 64:96] = small[2, 64:96].abs()
    small[2, 100:102] = torch.tensor([-16, 16])
    large = torch.distributions.StudentT(5).sample((32, 1024)).mul(0.05).bfloat16()
    tensors = {"small": small, "large": large} | outlier_fixtures()
    for spec in EXACT:
        stored, restored = round_trip(small, spec)
        tensors[f"{spec}|stored"] = stored.float().bfloat16()  # exact for bytes, and a type that we read
        tensors[f"{spec}|restored"] = restored
    for spec in SEARCHED_GGUF:
        stored, restored = round_trip(large.float(), spec)
        tensors[f"{spec}|figures"] = torch.tensor([len(stored), sqnr_db(large, restored)])
    for bits in (2, 4):
        best = least_error_db(large.float(), 2 ** (bits - 1) - 1)
        tensors[f"int{bits}:block=row:clip=mse|figures"] = torch.tensor(
            [large.numel() * bits / 8 + 4 * 32, best]
        )
    target = Path(__file__).resolve().parent.parent / "fixtures/formats.safetensors"
    save_file({name: value.contiguous() for name, value in tensors.items()}, target)


if __name__ == "__main__":
    main()
