"""Write a tiny GGUF model, its imatrix in both forms, and the weighted errors that NumPy finds for q4_0."""

import struct
from pathlib import Path

import gguf
import numpy as np
from harness import finish_gguf

FOLDER = Path(__file__).resolve().parent.parent / "fixtures" / "plan"


def write_gguf(name, tensors):
    writer = gguf.GGUFWriter(FOLDER / name, "llama")
    for tensor_name, values in tensors.items():
        writer.add_tensor(tensor_name, values)
    finish_gguf(writer)


def main():
    random = np.random.default_rng(0)
    FOLDER.mkdir(exist_ok=True)
    shapes = {
        "blk.0.attn_norm.weight": (32,),
        "blk.0.attn_q.weight": (4, 32),
        "blk.0.ffn_gate_inp.weight": (2, 32),
        "blk.0.ffn_up_exps.weight": (2, 3, 32),
        "token_embd.weight": (5, 32),
    }
    model = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    write_gguf("model.gguf", model)

    counts = {"blk.0.attn_q.weight": [[64]], "blk.0.ffn_up_exps.weight": [[48], [16]]}
    means = {name: random.random((len(rows), 32), np.float32) ** 4 for name, rows in counts.items()}
    entries, legacy, calls = {}, struct.pack("<i", len(means)), 3
    lines = ["tensor,weighted_sqnr_db,cost"]
    for name, mean in means.items():
        entries[f"{name}.counts"] = np.float32(counts[name])
        entries[f"{name}.in_sum2"] = mean * entries[f"{name}.counts"]
        legacy += struct.pack("<i", len(name)) + name.encode() + struct.pack("<ii", calls, mean.size)
        legacy += (mean * calls).tobytes()
        for expert, values in enumerate(model[name].reshape(len(mean), -1, 32)):
            kind = gguf.GGMLQuantizationType.Q4_0
            errors = gguf.dequantize(gguf.quantize(values, kind), kind).astype(np.float64) - values
            noise = (mean[expert] * errors**2).sum()
            decibels = 10 * np.log10((mean[expert] * values.astype(np.float64) ** 2).sum() / noise)
            lines.append(f"{name}{f'.{expert}' if len(mean) > 1 else ''},{decibels},{noise}")
    write_gguf("imatrix.gguf", entries)
    (FOLDER / "imatrix.dat").write_bytes(legacy + struct.pack("<ii", calls, 4) + b"text")
    (FOLDER / "weighted.csv").write_text("\r\n".join(lines) + "\r\n")


if __name__ == "__main__":
    main()
