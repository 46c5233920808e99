"""Write tests/fixtures/torch with PyTorch, torchao, bitsandbytes and transformers.

The values that those libraries decode go to values.safetensors, under the names FILE|TENSOR.
"""

import contextlib
import enum
import shutil
import tempfile
from pathlib import Path

import bitsandbytes as bnb
import numpy as np
import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
import transformers
from safetensors.torch import save_file
from torch import nn
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor, init_device_mesh
from torchao.optim.subclass_4bit import OptimState4bit
from torchao.optim.subclass_8bit import OptimState8bit
from torchao.optim.subclass_fp8 import OptimStateFp8
from torchao.prototype.mx_formats.mx_tensor import MXTensor
from torchao.prototype.mx_formats.nvfp4_tensor import NVFP4Tensor
from torchao.prototype.safetensors.safetensors_support import flatten_tensor_state_dict
from torchao.quantization import (
    Float8Tensor,
    Int4Tensor,
    Int8Tensor,
    IntxUnpackedToInt8Tensor,
    MappingType,
    PerGroup,
    PerRow,
    PerTensor,
    to_nf4,
)
from torchao.quantization.quant_primitives import _dequantize_affine, _dequantize_affine_tinygemm

FILES = Path(__file__).resolve().parent.parent / "fixtures" / "torch"
MODEL_TYPES = """llama mistral qwen2 qwen3 gemma gemma2 gemma3_text granite olmo olmo2 phi3 smollm3 cohere
gpt2 gpt_neox bert roberta xlm-roberta t5 mt5"""
expected = {}


def expect(file, tensors):
    for name, values in tensors.items():
        if isinstance(values, np.ndarray):
            values = torch.from_numpy(values.astype(np.float32))
        expected[f"{file}|{name}"] = values.detach().float().contiguous().clone()


def numpy_values():
    cube = np.random.randn(2, 3, 4).astype(np.float32)
    arrays = {
        "plain": cube,
        "fortran": np.asfortranarray(cube.astype(np.float16)),
        "big": cube.astype(">f8"),
        "turned": cube.transpose(1, 0, 2),
    }
    others = {"steps": np.arange(3), "loss": np.float64(0.5)}
    for name, protocol, is_zip in (("numpy.pt", 2, True), ("numpy5.pt", 5, True), ("protocol1.pt", 1, False)):
        # A long array has several runs of characters, and is not kept as text.
        own = arrays | ({"long": np.random.randn(3, 500).astype(np.float32)} if protocol == 2 else {})
        own["tensor"] = torch.randn(2, 3)
        torch.save(
            own | others, FILES / name, pickle_protocol=protocol, _use_new_zipfile_serialization=is_zip
        )
        expect(name, own)


def sparse_tensors():
    matrix = torch.randn(6, 12) * (torch.rand(6, 12) < 0.3)
    matrix[2:4] = 0
    cube = torch.randn(2, 4, 6) * (torch.rand(1, 4, 6) < 0.4)
    tensors = {
        "coo": matrix.to_sparse(),
        "repeats": torch.sparse_coo_tensor([[2, 0, 2, 1], [1, 3, 1, 0]], torch.randn(4).half(), (3, 4)),
        "hybrid": cube.to_sparse(2),
        "none": torch.zeros(2, 3).to_sparse(),
        "csr": matrix.to_sparse_csr(),
        "csc": matrix.to_sparse_csc(),
        "bsr": matrix.to_sparse_bsr((2, 3)),
        "bsc": matrix.to_sparse_bsc((2, 3)),
        "batch": cube.to_sparse_csc(),
        "dense_axis": cube.to_sparse_csr(dense_dim=1),
    }
    long = (torch.randn(300, 6) * (torch.rand(300, 6) < 0.7)).half().to_sparse_csr()
    tensors["long"] = torch.sparse_csr_tensor(
        long.crow_indices().int(), long.col_indices().int(), long.values(), long.shape
    )
    outside = torch.sparse_coo_tensor([[0], [9]], [1.0], (2, 2), check_invariants=False)
    torch.save(tensors | {"outside": outside}, FILES / "sparse.pt")
    graph = {"w": matrix, "edges": torch.eye(2).long().to_sparse(), "labels": np.array(["a", "bc"])}
    torch.save(graph, FILES / "graph.pt")
    expect("sparse.pt", {name: tensor.float().to_dense() for name, tensor in tensors.items()})


def quantized_tensors():
    cube, matrix = torch.randn(3, 4, 5), torch.randn(4, 6)
    tensors = {
        "whole": torch.quantize_per_tensor(cube, 0.02, -3, torch.qint8),
        "wide": torch.quantize_per_tensor(matrix, 1e-4, 7, torch.qint32),
        "channels": torch.quantize_per_channel(
            cube, torch.rand(4) / 9, torch.arange(4) + 99, 1, torch.quint8
        ),
        "nibbles": torch.quantize_per_channel(matrix, torch.rand(4), torch.rand(4) + 7, 0, torch.quint4x2),
        "turned": torch.quantize_per_tensor(matrix, 0.02, 0, torch.qint8).t(),
    }
    torch.save(tensors, FILES / "quantized.pt")
    expect("quantized.pt", {name: tensor.dequantize() for name, tensor in tensors.items()})
    model = torch.ao.quantization.quantize_dynamic(nn.Sequential(nn.Linear(6, 4)))
    for name, saved in (("dynamic.pt", model.state_dict()), ("dynamic-module.pt", model)):
        torch.save(saved, FILES / name)
        expect(name, {"0.weight": model[0].weight().dequantize(), "0.bias": model[0].bias()})


def int4_tensor():
    """torchao packs this class only with a GPU library, so the layout is that of FBGEMM's pack_int4."""
    codes, scale, zero = torch.randint(-8, 8, (3, 16), dtype=torch.int8), torch.rand(2, 3), torch.randn(2, 3)
    packed = (codes[:, ::2] & 15) | (codes[:, 1::2] << 4)
    values = codes * scale.T.repeat_interleave(8, 1) + zero.T.repeat_interleave(8, 1)
    return Int4Tensor(packed, scale, zero, [1, 8], codes.shape), values


def torchao_weights():
    matrix = torch.randn(3, 64)
    tensors = {
        "rows": Int8Tensor.from_hp(matrix, PerRow(), mapping_type=MappingType.ASYMMETRIC),
        "groups": Int8Tensor.from_hp(matrix, PerGroup(16)),
        "fp8": Float8Tensor.from_hp(matrix, granularity=PerTensor()),
        "int3": IntxUnpackedToInt8Tensor.from_hp(
            matrix, (1, 32), torch.int3, mapping_type=MappingType.ASYMMETRIC
        ),
        "mxfp4": MXTensor.to_mx(matrix, torch.float4_e2m1fn_x2),
        "mxfp8": MXTensor.to_mx(matrix, torch.float8_e4m3fn),
        "nvfp4": NVFP4Tensor.to_nvfp4(matrix, per_tensor_scale=torch.tensor(0.003)),
        "swizzled": NVFP4Tensor.to_nvfp4(torch.randn(34, 80), is_swizzled_scales=True),
    }
    values = {
        name: tensor.dequantize() if name == "int3" else tensor.dequantize(torch.float32)
        for name, tensor in tensors.items()
    }
    tensors["int4"], values["int4"] = int4_tensor()
    tensors, values = ({f"{name}.weight": own[name] for name in own} for own in (tensors, values))
    torch.save(tensors | {"nf4.weight": to_nf4(torch.randn(2, 64), 16, 4)}, FILES / "torchao.pt")
    expect("torchao.pt", values)

    # The scales go to another shard than the codes.
    del tensors["swizzled.weight"], values["swizzled.weight"]
    arrays, metadata = flatten_tensor_state_dict(tensors)
    (FILES / "torchao").mkdir()
    for number, has_scales in ((1, True), (2, False)):
        own = {name: array for name, array in arrays.items() if name.endswith("scale") == has_scales}
        save_file(own, FILES / f"torchao/model-0000{number}-of-00002.safetensors", metadata)
    expect("torchao", values)


class AffineQuantizedTensor(torch.Tensor):
    """This and its layout have left torchao. They are saved here with the attributes of version 0.12."""

    @classmethod
    def holding(cls, shape, **attributes):
        tensor = torch.Tensor._make_wrapper_subclass(cls, shape)
        vars(tensor).update(attributes)
        return tensor

    @classmethod
    def __torch_dispatch__(cls, function, types, arguments=(), keywords=None):
        raise NotImplementedError(function)


class PlainAQTTensorImpl(AffineQuantizedTensor):
    pass


ZeroPointDomain = enum.Enum("ZeroPointDomain", "INT FLOAT NONE")


def older_torchao_weights():
    codes = torch.tensor([[0, 15, 7, 8], [1, 2, 3, 4]], dtype=torch.int8)
    scale, zero = torch.tensor([0.5, 0.25, 2, 3]), torch.tensor([1.0, 2, 3, 4])
    tensors = {}
    for domain, dequantize in (("INT", _dequantize_affine), ("FLOAT", _dequantize_affine_tinygemm)):
        tensors[domain] = AffineQuantizedTensor.holding(
            codes.shape,
            tensor_impl=PlainAQTTensorImpl.holding(codes.shape, int_data=codes, scale=scale, zero_point=zero),
            block_size=(1, 2),
            quant_min=0,
            quant_max=15,
            zero_point_domain=ZeroPointDomain[domain],
        )
        codes = codes.clone()
        expect("torchao-older.pt", {domain: dequantize(codes, (1, 2), scale, zero, torch.int8, 0, 15)})
    torch.save(tensors, FILES / "torchao-older.pt")


def tied_weights():
    shared = torch.randn(4, 3)
    tensors = {"lm_head.weight": shared, "model.embed_tokens.weight": shared.detach(), "part": shared[1:]}
    torch.save(tensors | {"lazy": torch.empty(2, 5, device="meta")}, FILES / "tied.pt")
    expect("tied.pt", tensors)


def save_on_rank(rank, store, tensors):
    dist.init_process_group("gloo", init_method=f"file://{store}", rank=rank, world_size=4)
    mesh = init_device_mesh("cpu", (2, 2))
    placements = {
        "rows": [Shard(0), Replicate()],
        "columns": [Replicate(), Shard(1)],
        "boxes": [Shard(1), Shard(2)],
        "whole": [Replicate(), Replicate()],
    }
    state = {name: distribute_tensor(tensors[name], mesh, placements[name]) for name in placements}
    moments = {"rows": {"exp_avg": state["rows"] * 2, "step": torch.tensor(3.0)}}
    dcp.save({"model": state, "optim": {"state": moments}, "epoch": 1}, checkpoint_id="distributed")
    terms = DTensor.from_local(tensors["whole"], mesh, [Partial(), Replicate()])
    if rank == 0:
        torch.save({"rows": state["rows"], "whole": state["whole"], "terms": terms}, "rank0.pt")
    dist.destroy_process_group()


def distributed():
    shapes = {"rows": (5, 3), "columns": (3, 7), "boxes": (2, 3, 5), "whole": (2, 3)}
    tensors = {name: torch.randn(shape) for name, shape in shapes.items()}
    tensors["columns"] = tensors["columns"].bfloat16()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(FILES):
        torch.multiprocessing.start_processes(save_on_rank, (f"{folder}/store", tensors), 4)
    expect("distributed", {f"model.{name}": tensor for name, tensor in tensors.items()})
    expect("distributed", {"optim.state.rows.exp_avg": tensors["rows"] * 2})
    expect("rank0.pt", {"whole": tensors["whole"]})
    # For the fuzzer, a checkpoint of one data file is joined to its metadata.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        dcp.save({"w": torch.randn(2, 3)}, checkpoint_id=".", no_dist=True)
        (FILES / "distributed.seed").write_bytes(
            Path(".metadata").read_bytes() + Path("__0_0.distcp").read_bytes()
        )


def stepped(optimizer):
    for _ in range(2):
        for group in optimizer.param_groups:
            for parameter in group["params"]:
                parameter.grad = torch.randn_like(parameter)
        optimizer.step()
    return optimizer


def compressed_state():
    def parameters(*shapes):
        return [nn.Parameter(torch.randn(shape)) for shape in shapes]

    optimizer = stepped(bnb.optim.Adam8bit(parameters((3, 100), (4,)), min_8bit_size=64))
    torch.save(optimizer.state_dict(), FILES / "bnb.pt")
    state = next(iter(optimizer.state.values()))
    for i in "12":
        values = bnb.functional.dequantize_blockwise(
            state["state" + i], absmax=state["absmax" + i], code=state["qmap" + i], blocksize=256
        )
        expect("bnb.pt", {f"state.0.__bnb_optimizer_quant_state__.state{i}": values})

    state = {}
    for i, kind in enumerate((OptimState8bit, OptimState4bit, OptimStateFp8)):
        moment = (
            kind.zeros((3, 32), block_size=16) if kind is OptimStateFp8 else kind.zeros((3, 32), True, 16)
        )
        moment.copy_(torch.randn(3, 32))
        state[i] = {"exp_avg": moment}
        expect("torchao-state.pt", {f"state.{i}.exp_avg": moment.dequantize()})
    torch.save({"state": state, "param_groups": [{"lr": torch.tensor(0.1)}]}, FILES / "torchao-state.pt")

    optimizer = stepped(transformers.Adafactor(parameters((3, 5), (2, 3, 4), (4,))))
    torch.save(optimizer.state_dict(), FILES / "adafactor.pt")
    for i, own in enumerate(optimizer.state.values()):
        if "exp_avg_sq" not in own:
            own = {
                "exp_avg_sq": optimizer._approx_sq_grad(own["exp_avg_sq_row"], own["exp_avg_sq_col"]) ** -2
            }
        expect("adafactor.pt", {f"state.{i}.exp_avg_sq": own["exp_avg_sq"]})
    optimizer = stepped(torch.optim.Adafactor(parameters((3, 5), (4,))))
    torch.save(optimizer.state_dict(), FILES / "adafactor-torch.pt")
    own = next(iter(optimizer.state.values()))
    expect(
        "adafactor-torch.pt", {"state.0.variance": own["row_var"] @ own["col_var"] / own["row_var"].mean()}
    )


def owners():
    model = nn.Sequential(nn.Linear(2, 2, False), nn.Linear(2, 2, False), nn.BatchNorm1d(2))
    a, b, scale, bias = model.parameters()
    for name, optimizer in (
        ("groups", torch.optim.SGD([{"params": [scale, bias]}, {"params": [a, b]}], momentum=0.9)),
        ("frozen", torch.optim.SGD([b, scale, bias], momentum=0.9)),
        ("named", torch.optim.Adagrad([("1.weight", b), ("0.weight", a)])),
    ):
        saved = {"model": model.state_dict(), "optimizer": stepped(optimizer).state_dict()}
        torch.save(saved | {"loss": torch.tensor(0.5)}, FILES / f"owners-{name}.pt")


def trainer():
    config = transformers.Qwen2Config(
        vocab_size=6,
        hidden_size=4,
        intermediate_size=4,
        num_hidden_layers=1,
        num_attention_heads=2,
        num_key_value_heads=2,
    )
    model = transformers.Qwen2ForCausalLM(config)
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(folder, weight_decay=0.1, use_cpu=True)
        optimizer = stepped(transformers.Trainer(model, arguments).create_optimizer())
    model.save_pretrained(FILES / "trainer")
    (FILES / "trainer/generation_config.json").unlink()
    torch.save(optimizer.state_dict(), FILES / "trainer/optimizer.pt")
    for name, parameter in model.named_parameters():
        expect("trainer", {f"optimizer.{name}.exp_avg": optimizer.state[parameter]["exp_avg"]})


def parameter_orders():
    orders = {}
    for model_type in MODEL_TYPES.split():
        config = transformers.AutoConfig.for_model(model_type)
        config.num_hidden_layers = config.num_decoder_layers = 1
        kind = transformers.AutoModelForCausalLM
        if "bert" in model_type or "t5" in model_type:
            kind = transformers.AutoModel if "bert" in model_type else transformers.AutoModelForSeq2SeqLM
        with torch.device("meta"):
            names = " ".join(name for name, _ in kind.from_config(config).named_parameters())
        orders.setdefault(names, []).append(model_type)
    lines = [f"{' '.join(model_types)}: {names}\n" for names, model_types in orders.items()]
    (FILES / "parameter-orders.txt").write_text("".join(lines))


def main():
    shutil.rmtree(FILES, ignore_errors=True)
    FILES.mkdir()
    np.random.seed(0)
    torch.manual_seed(0)
    for write in (
        numpy_values,
        sparse_tensors,
        quantized_tensors,
        torchao_weights,
        older_torchao_weights,
        tied_weights,
        compressed_state,
        owners,
        trainer,
        parameter_orders,
        distributed,
    ):
        write()
    save_file(expected, FILES / "values.safetensors")


if __name__ == "__main__":
    main()
