"""Write tests/fixtures/files with each format's real writer, and their values to files.safetensors."""

import argparse
import json
import os
import shutil
from pathlib import Path

import gguf
import numpy as np
import pandas as pd
import torch
from bitsandbytes import functional as bnb
from harness import finish_gguf
from safetensors.torch import save_file

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
FILES = FIXTURES / "files"
GGUF_TYPES = "Q8_0 Q4_0 Q4_1 Q5_0 Q5_1 IQ4_NL Q2_K Q3_K Q4_K Q5_K Q6_K"
expected = {}


def expect(file, tensors):
    for name, values in tensors.items():
        if isinstance(values, np.ndarray):
            values = torch.from_numpy(values.astype(np.float32))
        expected[f"{file}|{name}"] = values.detach().float().contiguous().clone()


class Payload:
    """Unpickling it would make a folder."""

    def __reduce__(self):
        return os.mkdir, ("made-by-a-pickle",)


def numpy_files():
    matrix, cube = np.random.randn(5, 7).astype(np.float32), np.random.randn(2, 3, 4, 5)
    brain = torch.from_numpy(matrix).bfloat16()
    for name, array, version in (
        ("fortran", np.asfortranarray(cube), (1, 0)),
        ("big", matrix.astype(">f2"), (2, 0)),
        ("big-fortran", np.asfortranarray(matrix.astype(">f8")), (3, 0)),
        ("void", brain.view(torch.int16).numpy().view("V2"), (1, 0)),
    ):
        with (FILES / f"{name}.npy").open("wb") as file:
            np.lib.format.write_array(file, array, version)
        expect(f"{name}.npy", {name: brain if name == "void" else array})
    np.save(FILES / "objects.npy", {"w": matrix})
    arrays = {"a/w": matrix, "turned": matrix.T, "größe": cube.astype(">f4"), "scalar": np.array(2.5)}
    others = {"steps": np.arange(3), "words": np.array(["a", "bc"]), "settings": {"rate": 1}}
    for name, save in (("stored.npz", np.savez), ("deflated.npz", np.savez_compressed)):
        save(FILES / name, **arrays, **others)
        expect(name, arrays)


def torch_files():
    base, stack = torch.randn(6, 8), torch.randn(3, 4, 5)
    views = {
        "base": base,
        "turned": base.T,
        "slice": base[1:5:2, 2:7],
        "expanded": base[2].expand(3, 8),
        "last": torch.randn(2, 3, 2, 2).half().to(memory_format=torch.channels_last),
        "parameter": torch.nn.Parameter(base.bfloat16()),
        "fp8": base.to(torch.float8_e5m2),
    }
    torch.save(views | {"moe.experts.w": stack.permute(2, 0, 1)}, FILES / "views.pt")
    expect("views.pt", views | {f"moe.experts.w.{i}": stack[:, :, i] for i in range(5)})
    del views["fp8"]
    torch.save(views | {"count": torch.arange(3)}, FILES / "legacy.bin", _use_new_zipfile_serialization=False)
    expect("legacy.bin", views)
    torch.save(base, FILES / "bare.pt", pickle_protocol=4)
    expect("bare.pt", {"bare": base})

    model = torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.ReLU())
    optimizer = torch.optim.AdamW(model.parameters())
    model(torch.randn(2, 4)).sum().backward()
    optimizer.step()
    checkpoint = {
        "model": model.state_dict(),
        "optimizer": optimizer.state_dict(),
        "list": [1, (base.double(),)],
    }
    torch.save(
        checkpoint | {"arguments": argparse.Namespace(rate=1), "payload": Payload()}, FILES / "nested.pt"
    )
    moments = optimizer.state_dict()["state"][0]
    expect("nested.pt", {"model.0.weight": model[0].weight, "list.1.0": base})
    expect("nested.pt", {"optimizer.state.0.exp_avg_sq": moments["exp_avg_sq"]})
    torch.save(model, FILES / "module.pt")
    expect("module.pt", model.state_dict())

    (FILES / "sharded").mkdir()
    shards = {name: f"pytorch_model-0000{i + 1}-of-00002.bin" for i, name in enumerate(("base", "turned"))}
    for name, shard in shards.items():
        torch.save({name: views[name]}, FILES / "sharded" / shard)
        expect("sharded", {name: views[name]})
    (FILES / "sharded/pytorch_model.bin.index.json").write_text(json.dumps({"weight_map": shards}))


def safetensors_files():
    def codes(*shape):
        return (torch.randn(shape) * 100).to(torch.float8_e4m3fn)

    every = torch.arange(256, dtype=torch.uint8)
    tensors = {
        "whole.weight": codes(3, 5),
        "whole.weight_scale": torch.tensor(0.3),
        "rows.weight": codes(3, 5),
        "rows.weight_scale": torch.rand(3, 1).bfloat16(),
        "blocks.weight": codes(3, 192),
        "blocks.weight_scale_inv": torch.rand(1, 2),
        "e4m3": every.view(torch.float8_e4m3fn).clone(),
        "e5m2": every.view(torch.float8_e5m2).clone(),
    }
    save_file(tensors, FILES / "fp8.safetensors")
    scales = {"whole.weight": 0.3, "rows.weight": tensors["rows.weight_scale"].float(), "e4m3": 1, "e5m2": 1}
    scales["blocks.weight"] = tensors["blocks.weight_scale_inv"].repeat_interleave(128, 1)[:, :192]
    expect("fp8.safetensors", {name: tensors[name].float() * scale for name, scale in scales.items()})

    packed, state = bnb.quantize_4bit(torch.randn(2, 64), quant_type="nf4", quant_storage=torch.bfloat16)
    tensors = {"bnb.weight": packed} | {f"bnb.weight.{k}": v for k, v in state.as_dict(packed=True).items()}
    for name, shape in (("gptq", (2, 8)), ("awq", (16, 1))):
        tensors |= {
            f"{name}.qweight": torch.ones(shape, dtype=torch.int32),
            f"{name}.scales": torch.ones(1, 8),
        }
    save_file(tensors, FILES / "packed.safetensors")


def gguf_files():
    """Random bytes reach every bit of a layout."""
    writer = gguf.GGUFWriter(FILES / "types.gguf", "llama")
    writer.add_custom_alignment(64)
    writer.add_array("tokenizer.ggml.tokens", ["a", "bc"])
    writer.add_array("nested", [[1, 2], [3]])
    for name in [*GGUF_TYPES.split(), "BF16", "IQ4_XS"]:
        kind = gguf.GGMLQuantizationType[name]
        values, size = gguf.GGML_QUANT_SIZES[kind]
        raw = np.random.randint(0, 256, (2, size * (1 if values == 256 else 3)), np.uint8)
        writer.add_tensor(name.lower(), raw, raw_dtype=kind)
        if name != "IQ4_XS":
            expect("types.gguf", {name.lower(): gguf.dequantize(raw, kind)})
    kind = gguf.GGMLQuantizationType.Q8_0
    stack = gguf.quantize(np.random.randn(2, 3, 32).astype(np.float32), kind)
    writer.add_tensor("blk.0.ffn_up_exps.weight", stack, raw_dtype=kind)
    expect(
        "types.gguf", {f"blk.0.ffn_up_exps.weight.{i}": v for i, v in enumerate(gguf.dequantize(stack, kind))}
    )
    finish_gguf(writer)

    writer = gguf.GGUFWriter(FILES / "part.gguf", "llama", split_max_tensors=1)
    for name, dtype in (("a", np.float32), ("b", np.float16)):
        values = np.random.randn(3, 8).astype(dtype)
        writer.add_tensor(name, values)
        expect("part-00002-of-00002.gguf", {name: values})
    finish_gguf(writer)


def text_files():
    values = np.random.randn(6, 3) * 10
    values[1, 1], values[4, 0] = np.nan, -np.inf
    frame = pd.DataFrame(values)
    named = frame.rename(columns=lambda i: f'w "{i}", in V', index=lambda i: f"row {i}")
    writers = {
        "pandas.csv": frame.to_csv,
        "no-index.csv": lambda path: frame.to_csv(path, index=False),
        "german.csv": lambda path: named.to_csv(
            path, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
        ),
        "quoted.csv": lambda path: named.to_csv(path, decimal=",", index=False),
        "unicode.tsv": lambda path: named.to_csv(path, sep="\t", encoding="utf-16", na_rep="#N/A"),
        "savetxt.txt": lambda path: np.savetxt(path, values, header="step 100\n1 2 3", footer="end"),
    }
    for name, write in writers.items():
        write(FILES / name)
        expect(name, {Path(name).stem: values})


def main():
    shutil.rmtree(FILES, ignore_errors=True)
    FILES.mkdir()
    np.random.seed(0)
    torch.manual_seed(0)
    with np.errstate(all="ignore"):
        for write in (numpy_files, torch_files, safetensors_files, gguf_files, text_files):
            write()
    save_file(expected, FIXTURES / "files.safetensors")


if __name__ == "__main__":
    main()
