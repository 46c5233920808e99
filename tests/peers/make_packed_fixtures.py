"""Write tests/fixtures/packed: a weight in each published packing, with its library's values for it.

With a folder and a shape, as in `make_packed_fixtures.py /tmp/large 4096 4096`, it writes larger ones there.
"""

import json
import shutil
import sys
from pathlib import Path

import mlx.core as mx
import numpy as np
import torch
from auto_round.export.export_to_awq.utils import dequantize_gemm
from auto_round_extension.torch import qlinear_torch, qlinear_torch_zp
from bitsandbytes import functional as bnb
from compressed_tensors.compressors.mx_utils import decompress_mx_scale
from compressed_tensors.compressors.nvfp4.helpers import unpack_fp4_from_uint8
from compressed_tensors.compressors.pack_quantized.helpers import pack_to_int32
from compressed_tensors.quantization import QuantizationArgs
from compressed_tensors.quantization.lifecycle.forward import dequantize
from optimum import quanto
from safetensors.torch import save_file
from transformers.integrations import bitnet, mxfp4

FOLDER = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parent.parent / "fixtures/packed"
ROWS, COLUMNS = map(int, sys.argv[2:] or (8, 64))
GROUP = 32 if COLUMNS < 1024 else 128
NAME = "layers.0.o_proj"


def write(case, arrays, values, quantization=None, name=NAME + ".weight", files=None):
    """`arrays` are named from their module on. `values` is what the weight `name` must decode to."""
    folder = FOLDER / case
    folder.mkdir()
    save_file({f"{NAME}.{k}": v.contiguous() for k, v in arrays.items()}, folder / "model.safetensors")
    config = {"quantization_config": quantization} if quantization else {}
    for file, content in (files or {"config.json": config}).items():
        (folder / file).write_text(json.dumps(content) + "\n")
    slices = {f"{name}.{i}": each for i, each in enumerate(values)} if values.dim() == 3 else {name: values}
    expected = {key: each.detach().float().contiguous().clone() for key, each in slices.items()}
    save_file(expected, FOLDER / f"{case}.safetensors")


def words(*shape):
    return torch.randint(-(2**31), 2**31, shape, dtype=torch.int64).to(torch.int32)


def random_bytes(*shape, low=0, high=256):
    return torch.randint(low, high, shape, dtype=torch.uint8)


def scales(*shape, dtype=torch.float16):
    return (torch.rand(shape) / 100 + 0.001).to(dtype)


def gptq(case, bits, group, act_order=False, version=1):
    rows = max(ROWS, 32)
    layer = (qlinear_torch_zp if version == 1 else qlinear_torch).QuantLinear(
        bits, group, COLUMNS, rows, False
    )
    arrays = {name: words(*getattr(layer, name).shape) for name in ("qweight", "qzeros")}
    arrays["scales"] = scales(*layer.scales.shape)
    if act_order:
        arrays["g_idx"] = (torch.randperm(COLUMNS) // group).int()
    for name, array in arrays.items():
        setattr(layer, name, array.float() if name == "scales" else array)
    config = {"bits": bits, "group_size": group, "checkpoint_format": "gptq" if version == 1 else "gptq_v2"}
    write(case, arrays, layer(torch.eye(COLUMNS)).T, files={"quantize_config.json": config})


def awq():
    rows = max(ROWS, 16)
    arrays = {"qweight": words(COLUMNS, rows // 8), "qzeros": words(COLUMNS // GROUP, rows // 8)}
    arrays["scales"] = scales(COLUMNS // GROUP, rows)
    values = dequantize_gemm(arrays["qweight"], arrays["qzeros"], arrays["scales"].float(), 4, GROUP)
    write("awq", arrays, values.T, {"quant_method": "awq", "bits": 4, "group_size": GROUP, "version": "GEMM"})


def bitsandbytes():
    config = {"quant_method": "bitsandbytes"}
    for case, shape, options in (
        ("bnb-nf4-odd", (ROWS + 1, COLUMNS + 1), {"quant_type": "nf4", "blocksize": 128}),
        ("bnb-fp4-in-bf16", (ROWS, COLUMNS), {"quant_type": "fp4", "quant_storage": torch.bfloat16}),
        ("bnb-nf4-double", (ROWS, COLUMNS), {"quant_type": "nf4", "compress_statistics": True}),
    ):
        codes, state = bnb.quantize_4bit(torch.randn(shape), **options)
        arrays = {"weight": codes} | {f"weight.{k}": v for k, v in state.as_dict(packed=True).items()}
        write(case, arrays, bnb.dequantize_4bit(codes, state), config)
    codes, absmax, _ = bnb.int8_vectorwise_quant(torch.randn(ROWS, COLUMNS).half())
    arrays = {"weight": codes, "SCB": absmax, "weight_format": torch.tensor(0, dtype=torch.uint8)}
    write("bnb-int8", arrays, bnb.int8_vectorwise_dequant(codes, absmax), config)


def compressed_config(arguments):
    weights = json.loads(arguments.model_dump_json(include={"num_bits", "group_size", "block_structure"}))
    return {"quant_method": "compressed-tensors", "config_groups": {"group_0": {"weights": weights}}}


def compressed_integers(case, bits, columns, group=None, symmetric=True, act_order=False, packed=True):
    strategy = "group" if group else "channel"
    arguments = QuantizationArgs(num_bits=bits, strategy=strategy, group_size=group, symmetric=symmetric)
    half, rows = 2 ** (bits - 1), ROWS + 1
    codes = torch.randint(-half, half, (rows, columns), dtype=torch.int8)
    scale = scales(rows, columns // (group or columns), dtype=torch.bfloat16)
    zero = None if symmetric else torch.randint(-half, half, scale.shape, dtype=torch.int8)
    values = dequantize(codes, scale.float(), zero, arguments)
    arrays = {"weight_scale": scale}
    if act_order:
        order = torch.randperm(columns)
        codes, values, arrays["weight_g_idx"] = codes[:, order], values[:, order], (order // group).int()
    if packed:
        arrays |= {"weight_packed": pack_to_int32(codes, bits), "weight_shape": torch.tensor(codes.shape)}
    else:
        arrays["weight"] = codes
    if zero is not None:
        arrays["weight_zero_point"] = pack_to_int32(zero, bits, packed_dim=0) if packed else zero
    write(case, arrays, values, compressed_config(arguments))


def compressed_floats():
    codes = random_bytes(ROWS, COLUMNS // 2)
    levels = unpack_fp4_from_uint8(codes, ROWS, COLUMNS).float()
    arguments = QuantizationArgs(num_bits=4, type="float", strategy="tensor_group", group_size=16)
    scale, outer = random_bytes(ROWS, COLUMNS // 16, high=127).view(torch.float8_e4m3fn), torch.tensor([37.0])
    arrays = {"weight_packed": codes, "weight_scale": scale, "weight_global_scale": outer}
    values = dequantize(levels, scale.float(), args=arguments, global_scale=outer)
    write("ct-nvfp4", arrays | {"input_global_scale": outer.clone()}, values, compressed_config(arguments))

    exponents = random_bytes(ROWS, COLUMNS // 32, low=115, high=130)
    bytes_ = (torch.randn(ROWS, COLUMNS) * 50).to(torch.float8_e4m3fn)
    for bits, arrays, own in ((4, {"weight_packed": codes}, levels), (8, {"weight": bytes_}, bytes_.float())):
        arguments = QuantizationArgs(num_bits=bits, type="float", strategy="group", group_size=32)
        values = dequantize(own, decompress_mx_scale(exponents).float(), args=arguments)
        write(f"ct-mxfp{bits}", arrays | {"weight_scale": exponents}, values, compressed_config(arguments))


def mlx(case, bits, group, mode="affine"):
    parts = mx.quantize(mx.array(np.random.randn(ROWS, COLUMNS).astype(np.float32)), group, bits, mode=mode)
    values = mx.dequantize(*parts, group_size=group, bits=bits, mode=mode).astype(mx.float32)
    names = ("weight", "scales", "biases")
    arrays = {name: torch.from_numpy(np.array(part)) for name, part in zip(names, parts, strict=False)}
    settings = {"bits": 8, "group_size": 64, NAME: {"bits": bits, "group_size": group, "mode": mode}}
    write(case, arrays, torch.from_numpy(np.array(values)), files={"config.json": {"quantization": settings}})


def gpt_oss():
    blocks = random_bytes(2, ROWS // 2, COLUMNS // 32, 16)
    exponents = random_bytes(*blocks.shape[:3], low=115, high=130)
    arrays = {"experts.down_proj_blocks": blocks, "experts.down_proj_scales": exponents}
    values = mxfp4.convert_moe_packed_tensors(blocks, exponents, dtype=torch.float32)
    config = {"model_type": "gpt_oss", "quantization_config": {"quant_method": "mxfp4"}}
    write("gpt-oss", arrays, values, name=NAME + ".experts.down_proj", files={"config.json": config})


def bitnets():
    levels = torch.randint(-1, 2, (ROWS, COLUMNS)).float()
    arrays = {"weight": bitnet.pack_weights(levels.clone()), "weight_scale": torch.tensor([3.0])}
    for layer, values in (("bitlinear", levels / 3), ("autobitlinear", levels * 3)):
        write(f"bitnet-{layer}", arrays, values, {"quant_method": "bitnet", "linear_class": layer})


def quantos():
    for weights in (quanto.qint2, quanto.qint4, quanto.qfloat8):
        model = torch.nn.Sequential(torch.nn.Linear(max(COLUMNS, 160), ROWS, bias=False))
        quanto.quantize(model, weights=weights)
        quanto.freeze(model)
        arrays = {name[2:]: array for name, array in model.state_dict().items()}
        files = {"config.json": {"hidden_size": ROWS}}
        write(f"quanto-{weights.name}", arrays, model[0].weight.dequantize(), files=files)


def modelopt():
    torch.jit.script = lambda function: (
        function
    )  # ModelOpt still uses this decorator, which PyTorch has dropped.
    from modelopt.torch.export.quant_utils import pack_int4_in_uint8
    from modelopt.torch.quantization.qtensor import NVFP4QTensor

    def files(algorithm, group):
        return {"hf_quant_config.json": {"quantization": {"quant_algo": algorithm, "group_size": group}}}

    packed, scale, outer = NVFP4QTensor.quantize(torch.randn(ROWS, COLUMNS), 16)
    arrays = {"weight": packed._quantized_data, "weight_scale": scale, "weight_scale_2": outer}
    values = packed.dequantize(torch.float32, scale=scale, double_scale=outer, block_sizes={-1: 16})
    write("modelopt-nvfp4", arrays, values, files=files("NVFP4", 16))

    scale = scales(ROWS, COLUMNS // GROUP, dtype=torch.float32)
    values = torch.randint(-8, 8, (ROWS, COLUMNS)) * scale.repeat_interleave(GROUP, 1)
    arrays = {"weight": pack_int4_in_uint8(values, scale, GROUP), "weight_scale": scale}
    write("modelopt-int4", arrays, values, files=files("W4A16_AWQ", GROUP))


def scaled_bytes():
    """No library decodes these alone. Their values are PyTorch's cast of each code, times its scale."""
    for dtype in (torch.float8_e4m3fnuz, torch.float8_e5m2fnuz):
        codes = torch.arange(256, dtype=torch.uint8).view(dtype).reshape(4, 64)
        arrays = {"weight": codes, "qscale_weight": torch.tensor(0.25)}
        write(str(dtype).removeprefix("torch."), arrays, codes.float() / 4)
    codes, scale = torch.randn(8, 48).to(torch.float8_e4m3fn), scales(2, 1, 3, 1, dtype=torch.float32)
    values = (codes.float().view(2, 4, 3, 16) * scale).view(8, 48)
    write(
        "modelopt-fp8-blocks", {"weight": codes, "weight_scale": scale}, values, {"quant_method": "modelopt"}
    )


torch.manual_seed(0)
np.random.seed(0)
if not sys.argv[1:]:
    shutil.rmtree(FOLDER, ignore_errors=True)
FOLDER.mkdir()
gptq("gptq-2", 2, GROUP)
gptq("gptq-3-rows", 3, -1)
gptq("gptq-4", 4, GROUP)
gptq("gptq-4-act-order", 4, GROUP // 2, act_order=True)
gptq("gptq-8-v2", 8, GROUP, version=2)
awq()
bitsandbytes()
compressed_integers("ct-3-rows", 3, COLUMNS + 3)
compressed_integers("ct-4-zeros", 4, COLUMNS, GROUP // 2, symmetric=False)
compressed_integers("ct-4-act-order", 4, COLUMNS, GROUP // 2, act_order=True)
compressed_integers("ct-8-zeros-unpacked", 8, COLUMNS, symmetric=False, packed=False)
compressed_floats()
for width in (3, 4, 6):
    mlx(f"mlx-{width}", width, GROUP)
mlx("mlx-mxfp4", 4, 32, "mxfp4")
mlx("mlx-nvfp4", 4, 16, "nvfp4")
gpt_oss()
bitnets()
quantos()
modelopt()
scaled_bytes()
