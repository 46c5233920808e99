"""Give a plan's arguments to the real llama-quantize, and read what the real llama-imatrix writes.

Takes the folder of those two programs, and a text.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np
from harness import PROGRAM, Verdicts, finish_gguf, table
from huggingface_hub import snapshot_download
from safetensors.torch import load_file


def convert(folder, path):
    """A Llama-like model as GGUF, with the weights of its matrices as they are."""
    config = json.loads((folder / "config.json").read_text())
    tokenizer = json.loads((folder / "tokenizer.json").read_text())["model"]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(tokenizer["vocab"], key=tokenizer["vocab"].get))
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in load_file(folder / "model.safetensors").items():
        values = tensor.float().numpy()
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbouring channels, not halves
            values = values.reshape(-1, 2, head // 2, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        writer.add_tensor(
            names.get_name(name, [".weight"]), values.astype(np.float16 if values.ndim > 1 else np.float32)
        )
    finish_gguf(writer)


def run(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stderr[-2000:]
    return result.stdout + result.stderr


def tensors_of(path):
    return {tensor.name: tensor for tensor in gguf.GGUFReader(path).tensors}


def sqnr_db(original, other, weights=1.0):
    values = original.data.astype(np.float64)
    errors = gguf.dequantize(other.data, other.tensor_type) - values
    return 10 * np.log10((weights * values**2).sum() / (weights * errors**2).sum())


def check_plan(programs, model, work, verdicts, *options):
    rows = table("plan", model, "--output", work / "plan.json", *options)
    run(
        PROGRAM, "export", model, "--plan", work / "plan.json", "--llama-quantize", "--output", work / "types"
    )
    run(
        "sh",
        "-c",
        '"$0" $(cat "$1") "$2" "$3" Q8_0',
        programs / "llama-quantize",
        work / "types",
        model,
        work / "out.gguf",
    )
    before, after = tensors_of(model), tensors_of(work / "out.gguf")
    wrong, gaps = 0, [0.0]
    for row in rows:
        original, made = before[row["tensor"]], after[row["tensor"]]
        expected = original.tensor_type.name if row["format"] == "keep" else row["format"].upper()
        wrong += made.tensor_type.name != expected or made.n_bytes != int(row["bytes"])
        if row["sqnr_db"] not in ("", "inf"):
            gaps.append(abs(sqnr_db(original, made) - float(row["sqnr_db"])))
    detail = f"{sum(int(row['bytes']) for row in rows)} bytes in " + ", ".join(
        sorted({row["format"] for row in rows})
    )
    verdicts.at_most("tensors of another type or size than planned", wrong, 0, detail)
    verdicts.at_most("largest gap in dB", max(gaps), 0.1, f"the median is {np.median(gaps):.1g}")


def check_imatrix(programs, folder, model, text, work, verdicts):
    for name, form in (("imatrix.gguf", "gguf"), ("imatrix.dat", "dat")):
        run(
            programs / "llama-imatrix",
            "-m",
            model,
            "-f",
            text,
            "--chunks",
            2,
            "-o",
            work / name,
            "--output-format",
            form,
        )
    run(programs / "llama-quantize", "--pure", model, work / "out.gguf", "Q4_0")
    sums, before, after = tensors_of(work / "imatrix.gguf"), tensors_of(model), tensors_of(work / "out.gguf")
    expected = {
        name: sqnr_db(before[name], after[name], sums[f"{name}.in_sum2"].data)
        for name in before
        if f"{name}.in_sum2" in sums
    }
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, len(before))
    for source, name in ((model, "imatrix.gguf"), (model, "imatrix.dat"), (folder, "imatrix.gguf")):
        rows = table("analyze", source, "--format", "q4_0", "--importance", work / name)
        ours = {
            names.get_name(row["tensor"], [".weight"]): float(row["weighted_sqnr_db"])
            for row in rows
            if row["weighted_sqnr_db"]
        }
        assert ours.keys() == expected.keys()
        gap = max(abs(ours[tensor] - expected[tensor]) for tensor in ours)
        verdicts.at_most(
            f"{name} on {'GGUF' if source == model else 'safetensors'}, gap in dB",
            gap,
            0.01,
            f"{len(ours)} matrices",
        )


def check_restored_gguf(programs, model, text, work, verdicts):
    run(PROGRAM, "export", model, "--format", "q4_0", "--dtype", "f32", "--output", work / "restored.gguf")
    run(
        programs / "llama-imatrix",
        "-m",
        work / "restored.gguf",
        "-f",
        text,
        "--chunks",
        1,
        "-o",
        work / "unused.gguf",
    )
    theirs = tensors_of(work / "out.gguf")
    wrong = sum(
        not np.array_equal(ours.data, gguf.dequantize(theirs[name].data, theirs[name].tensor_type))
        for name, ours in tensors_of(work / "restored.gguf").items()
    )
    verdicts.at_most(
        "restored tensors unlike llama-quantize's q4_0", wrong, 0, "and llama.cpp runs the export"
    )


def main():
    programs, text = Path(sys.argv[1]), sys.argv[2]
    verdicts = Verdicts()
    folder = Path(
        snapshot_download(
            "HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["*.json", "model.safetensors"]
        )
    )
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        convert(folder, model := work / "model.gguf")
        check_imatrix(programs, folder, model, text, work, verdicts)
        check_restored_gguf(programs, model, text, work, verdicts)
        check_plan(programs, model, work, verdicts, "--bits", 4.6, "--importance", work / "imatrix.gguf")
        check_plan(
            programs,
            model,
            work,
            verdicts,
            "--bits",
            6,
            "--rule",
            "blk.1.*=keep",
            "--rule",
            "blk.2.attn*=bf16",
        )
    return verdicts.missed


if __name__ == "__main__":
    sys.exit(main())
