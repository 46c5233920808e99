"""Write tests/fixtures/gguf: files that the gguf package writes, and the values that ggml decodes from them.

GGML_LIBRARY must name a libggml-base.so that has every type in TYPES.
"""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import gguf
import numpy as np
from harness import finish_gguf
from safetensors.numpy import save_file

FOLDER = Path(__file__).resolve().parent.parent / "fixtures" / "gguf"
TYPES = "q1_0 q2_0 q8_K iq1_s iq1_m iq2_xxs iq2_xs iq2_s iq3_xxs iq3_s iq4_xs tq1_0 tq2_0 mxfp4 nvfp4 f8_e4m3"
KINDS = gguf.GGMLQuantizationType
ggml = ctypes.CDLL(os.environ["GGML_LIBRARY"])
random = np.random.default_rng(0)
expected = {}


def decoded(name, raw):
    values, size = gguf.GGML_QUANT_SIZES[KINDS[name.upper()]]
    out = np.empty((*raw.shape[:-1], raw.shape[-1] // size * values), np.float32)
    getattr(ggml, f"dequantize_row_{name}")(raw.ctypes, out.ctypes, ctypes.c_int64(out.size))
    return out


def random_blocks(name, rows, columns):
    """Random bytes reach every bit of a layout."""
    values, size = gguf.GGML_QUANT_SIZES[KINDS[name.upper()]]
    while True:
        raw = random.integers(0, 256, (*rows, columns // values * size), np.uint8)
        if np.isfinite(decoded(name, raw)).all():
            return raw


def add_blocks(writer, tensor, name, rows=(2,), columns=256):
    raw = random_blocks(name, rows, columns)
    writer.add_tensor(tensor, raw, raw_dtype=KINDS[name.upper()])
    return decoded(name, raw)


def every_type():
    writer = gguf.GGUFWriter(FOLDER / "decoded-only.gguf", "llama")
    for name in TYPES.split():
        if name == "f8_e4m3":
            raw = np.arange(256, dtype=np.uint8).reshape(2, 128)
            writer.add_tensor(name, raw, raw_dtype=KINDS.F8_E4M3)
            expected[f"decoded-only.gguf|{name}"] = decoded(name, raw)
        else:
            expected[f"decoded-only.gguf|{name.lower()}"] = add_blocks(writer, name.lower(), name)
    finish_gguf(writer)


def both_byte_orders():
    writer = gguf.GGUFWriter(FOLDER / "little-endian.gguf", "llama")
    writer.add_context_length(300)
    writer.add_rope_freq_base(12345.5)
    writer.add_add_bos_token(True)
    writer.add_token_list(["a", "bc"])
    writer.add_key_value("long", list(range(1025)), gguf.GGUFValueType.ARRAY, gguf.GGUFValueType.INT16)
    writer.add_array("short", [3, -70000])
    for name in ("q4_0", "q8_0", "q4_K", "q6_K", "nvfp4"):
        expected[f"big-endian.gguf|{name.lower()}"] = add_blocks(writer, name.lower(), name, (1,))
    for name, dtype in (("f16", np.float16), ("f32", np.float32)):
        values = random.normal(size=(2, 32)).astype(dtype)
        writer.add_tensor(name, values)
        expected[f"big-endian.gguf|{name}"] = values.astype(np.float32)
    finish_gguf(writer)
    big = shutil.copy(FOLDER / "little-endian.gguf", FOLDER / "big-endian.gguf")
    converter = [sys.executable, "-m", "gguf.scripts.gguf_convert_endian", big, "big"]
    subprocess.run(converter, input=b"YES\n", check=True, capture_output=True)


def reshaped():
    writer = gguf.GGUFWriter(FOLDER / "comfy.gguf", "sd1")
    writer.add_array("comfy.gguf.orig_shape.conv.weight", [8, 16, 2, 2])
    expected["comfy.gguf|conv.weight"] = add_blocks(writer, "conv.weight", "q4_0").reshape(8, 16, 2, 2)
    finish_gguf(writer)


def scaled():
    """The model is split between the experts and their scales."""
    writer = gguf.GGUFWriter(FOLDER / "scaled.gguf", "llama", split_max_tensors=3)
    name = "scaled-00001-of-00002.gguf|blk.0."
    expected[name + "attn_q.weight"] = add_blocks(writer, "blk.0.attn_q.weight", "nvfp4", (2,), 64) * 0.25
    writer.add_tensor("blk.0.attn_q.scale", np.float32([0.25]))
    experts = add_blocks(writer, "blk.0.ffn_up_exps.weight", "nvfp4", (2, 2), 64)
    writer.add_tensor("blk.0.ffn_up_exps.scale", np.float32([3, 5]))
    expected[name + "ffn_up_exps.weight.0"] = experts[0] * 3
    expected[name + "ffn_up_exps.weight.1"] = experts[1] * 5
    writer.add_tensor("blk.0.attn_q.input_scale", np.float32([7]))
    writer.add_tensor("rope_freqs.weight", np.float32([1, 8]))
    finish_gguf(writer)


def of_a_later_version():
    writer = gguf.GGUFWriter(FOLDER / "later-type.gguf", "llama")
    writer.add_tensor("later", np.zeros((2, 32), np.float32), raw_dtype=200)
    finish_gguf(writer)


def main():
    FOLDER.mkdir(exist_ok=True)
    every_type()
    both_byte_orders()
    reshaped()
    scaled()
    of_a_later_version()
    save_file(expected, FOLDER / "expected.safetensors")


if __name__ == "__main__":
    main()
