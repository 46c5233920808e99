"""Each format's round trip by its peer, as (stored bytes, restored values).

GGML_LIBRARY names llama.cpp's libggml-base.so.
"""

import ctypes
import functools
import os

import gguf
import numpy as np
import torch
from bitsandbytes import functional as bnb
from torchao.prototype.mx_formats import mx_tensor, nvfp4_tensor
from torchao.prototype.mx_formats.config import ScaleCalculationMode

FIXED_GGUF = ["q8_0", "q4_0", "q4_1", "q5_0", "q5_1"]
SEARCHED_GGUF = ["iq4_nl", "iq4_xs", "q2_k", "q3_k", "q4_k", "q5_k", "q6_k"]
FP8 = {"fp8-e4m3": torch.float8_e4m3fn, "fp8-e5m2": torch.float8_e5m2}
MX = {"mxfp4": torch.float4_e2m1fn_x2, "mxfp8": torch.float8_e4m3fn}


def bytes_of(*tensors):
    return torch.cat([tensor.contiguous().flatten().view(torch.uint8) for tensor in tensors])


@functools.cache
def quantize_chunk():
    function = ctypes.CDLL(os.environ["GGML_LIBRARY"]).ggml_quantize_chunk
    function.argtypes = [ctypes.c_int, *[ctypes.c_void_p] * 2, *[ctypes.c_int64] * 3, ctypes.c_void_p]
    return function


def ggml_blocks(values, name, out=None):
    kind = gguf.GGMLQuantizationType[name.upper()]
    if out is None:
        out = np.zeros(gguf.quant_shape_to_byte_shape(values.shape, kind), np.uint8)
    quantize_chunk()(kind, values.data_ptr(), out.ctypes.data, 0, *values.shape, None)
    return out


def gguf_values(blocks, name):
    return torch.from_numpy(gguf.dequantize(blocks, gguf.GGMLQuantizationType[name.upper()]))


def blocks_of(values, options):
    if "group" in options:
        return [group for row in values for group in row.split(int(options["group"]))]
    size = {"tensor": values.numel(), "row": values.shape[1]}.get(options.get("block", "tensor"))
    return values.flatten().split(size or int(options["block"]))


def integer_block(block, bits, options):
    """PyTorch's arithmetic on the definition in the manual: codes, stored scale, restored values."""
    has_zero = options.get("zero") == "on"
    top = 2**bits - 1 if has_zero else 2 ** (bits - 1) - 1
    low = block.min().clamp(max=0)
    scale = (block.max().clamp(min=0) - low if has_zero else block.abs().max()) / top
    stored = torch.where(scale == 0, 1.0, scale).to(
        torch.float16 if options.get("scale") == "f16" else torch.float32
    )
    scale = stored.float()
    zero = torch.round(-low / scale).clamp(0, top) if has_zero else torch.tensor(0.0)
    codes = (torch.round(block / scale) + zero).clamp(0 if has_zero else -top, top)
    return codes, bytes_of(stored, *([zero.to(torch.uint8)] if has_zero else [])), (codes - zero) * scale


def integers(values, bits, options):
    if clip := options.get("clip"):
        limit = np.percentile(values.abs().double(), float(clip[1:])) if clip[0] == "p" else float(clip)
        values = values.clamp(-limit, limit)
    parts = [integer_block(block, bits, options) for block in blocks_of(values, options)]
    codes, scales, restored = (torch.cat(column) for column in zip(*parts, strict=True))
    stream = np.packbits((codes.long().numpy()[:, None] >> np.arange(bits)) & 1, bitorder="little")
    return bytes_of(torch.from_numpy(stream), scales), restored


def fp8(values, dtype, options):
    largest = torch.finfo(dtype).max
    blocks = blocks_of(values, options)
    scales = torch.stack([block.abs().max() for block in blocks]) / largest
    scales[scales == 0] = 1
    spread = scales.repeat_interleave(len(blocks[0]))[: values.numel()]
    codes = (values.flatten() / spread).clamp(-largest, largest).to(dtype)
    return bytes_of(codes, scales), codes.float() * spread


def mx(values, dtype, mode=ScaleCalculationMode.FLOOR):
    scales, codes = mx_tensor.to_mx(values, dtype, 32, mode)
    return codes, scales, mx_tensor.to_dtype(codes, scales, dtype, 32, torch.float32)


def nvfp4(values):
    scale = nvfp4_tensor.per_tensor_amax_to_scale(values.abs().max())
    packed = nvfp4_tensor.NVFP4Tensor.to_nvfp4(values, per_tensor_scale=scale)
    return packed.qdata, packed.scale, packed.dequantize(torch.float32)


def round_trip(values, spec):
    name, *parts = spec.split(":")
    options = dict(part.split("=") for part in parts)
    if name.startswith("int"):
        return integers(values, int(name[3:]), options)
    if name in FP8:
        return fp8(values, FP8[name], options)
    if name in ("f16", "bf16"):
        codes = values.half() if name == "f16" else values.bfloat16()
        return bytes_of(codes), codes.float()
    if name == "fp4":
        codes, state = bnb.quantize_4bit(values, blocksize=int(options.get("block", 64)), quant_type="fp4")
        return bytes_of(codes, state.absmax), bnb.dequantize_4bit(codes, state)
    if name in MX or name == "nvfp4":
        mode = ScaleCalculationMode.RCEIL if options else ScaleCalculationMode.FLOOR
        codes, scales, restored = mx(values, MX[name], mode) if name in MX else nvfp4(values)
        return bytes_of(codes, scales), restored
    blocks = ggml_blocks(values, name)
    return torch.from_numpy(blocks).flatten(), gguf_values(blocks, name)


def sqnr_db(values, restored):
    error = restored.double().flatten() - values.double().flatten()
    return 10 * torch.log10(values.double().square().sum() / error.square().sum()).item()
