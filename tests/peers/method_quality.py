"""Hold the methods and the plans to their targets, on real models.

The arguments are the folder of llama.cpp's programs, a text for calibration and another for the measurement.
Further arguments choose among the checks.
"""

import json
import os
import re
import sys
import tempfile
from pathlib import Path

import model_reference as peer
import numpy as np
import torch
import transformers
from harness import GPT2, PROGRAM, SMOL, Verdicts, folder_of, run, table
from safetensors.torch import save_file

PROGRAMS, CALIBRATION, TEXT = map(Path, sys.argv[1:4])
CONTEXT, WINDOWS, CALIBRATION_WINDOWS = 512, 16, 32
INT4 = "int4:group=32:scale=f16"
verdicts = Verdicts()


def llama(program, model, text, windows, *options):
    return run(
        PROGRAMS / program,
        "-m",
        model,
        "-f",
        text,
        "-c",
        CONTEXT,
        "--chunks",
        windows,
        "-t",
        os.cpu_count(),
        *options,
    )


def against_llama_quantize(work, name, targets):
    half, imatrix, logits = (
        work / "f16.gguf",
        work / "imatrix.gguf",
        ("--kl-divergence-base", work / "logits"),
    )
    export = (PROGRAM, "export", folder_of(name), "--runtime", "llama.cpp")
    run(*export, "--format", "f16", "--output", half)
    llama("llama-perplexity", half, TEXT, WINDOWS, *logits)
    observing = llama("llama-imatrix", half, CALIBRATION, CALIBRATION_WINDOWS, "-o", imatrix)[0]

    def kl_of(model):
        output = llama("llama-perplexity", model, TEXT, WINDOWS, *logits, "--kl-divergence")[2]
        return float(re.search(r"Mean +KLD: +([0-9.]+)", output)[1])

    theirs, ours = work / "theirs.gguf", work / "ours.gguf"
    for mixture, target in targets.items():
        their_seconds = (
            observing + run(PROGRAMS / "llama-quantize", "--imatrix", imatrix, half, theirs, mixture)[0]
        )
        size = theirs.stat().st_size
        seconds, megabytes, _ = run(*export, "--size", size, "--calibration", CALIBRATION, "--output", ours)
        our_kl, their_kl = kl_of(ours), kl_of(theirs)
        verdicts.at_most(f"{name}, size over {mixture}'s", ours.stat().st_size / size, 1, f"{size} bytes")
        verdicts.at_most("  KL over its KL", our_kl / their_kl, target, f"{our_kl} and {their_kl}")
        detail = f"{seconds:.0f} s and {their_seconds:.0f} s, in {megabytes:.0f} MB"
        verdicts.at_most("  time over its time", seconds / their_seconds, 3, detail)
    reported = table("evaluate", folder_of(name), "--other", ours, "--text", TEXT, "--windows", WINDOWS)[1][
        "kl"
    ]
    verdicts.near("  the KL that evaluate reports", reported, our_kl, 0.1)
    weighted = ("--format", "q4_1", "--method", "weighted", "--calibration", CALIBRATION)
    seconds = run(*export, *weighted, "--output", ours)[0]
    their_seconds = (
        observing + run(PROGRAMS / "llama-quantize", "--imatrix", imatrix, half, theirs, "Q4_1")[0]
    )
    verdicts.at_most(
        "  time of weighted q4_1 over its time",
        seconds / their_seconds,
        0.5,
        f"{seconds:.0f} s and {their_seconds:.0f} s",
    )
    imatrix.unlink()


def smol(work):
    against_llama_quantize(work, SMOL, {"IQ4_XS": 0.6, "Q4_K_M": 0.6})


def gpt2(work):
    against_llama_quantize(work, GPT2, {"Q3_K_M": 0.7, "Q4_K_M": 0.7})


def kls_of(*options):
    texts = ("--calibration", CALIBRATION, "--text", TEXT, "--windows", WINDOWS)
    return {
        row["method"]: float(row["kl"])
        for row in table("evaluate", folder_of(SMOL), "--format", INT4, *texts, *options)
    }


def methods(work):
    kl = kls_of("--method", "nearest", "--method", "weighted", "--method", "awq")
    verdicts.at_most("KL of awq over that of nearest", kl["awq"] / kl["nearest"], 0.8, kl)


def windows_of(text, count):
    ids = [int(row["token"]) for row in table("tokenize", folder_of(SMOL), "--text", text)]
    return torch.tensor(ids[: count * CONTEXT]).view(count, CONTEXT)


def gptq(work):
    """Both leave the embeddings as they are. The peer has its default settings, which order the columns."""
    from compressed_tensors.quantization import QuantizationArgs, QuantizationScheme
    from llmcompressor import oneshot
    from llmcompressor.modifiers.quantization import GPTQModifier

    ids = windows_of(CALIBRATION, CALIBRATION_WINDOWS)
    weights = QuantizationArgs(num_bits=4, type="int", symmetric=True, strategy="group", group_size=32)
    recipe = GPTQModifier(
        config_groups={"all": QuantizationScheme(targets=["Linear"], weights=weights)}, ignore=["lm_head"]
    )
    model = peer.load(folder_of(SMOL))
    oneshot(
        model=model,
        processor=transformers.AutoTokenizer.from_pretrained(folder_of(SMOL)),
        dataset=torch.utils.data.DataLoader(
            [{"input_ids": row, "attention_mask": torch.ones_like(row)} for row in ids]
        ),
        recipe=recipe,
        max_seq_length=CONTEXT,
        num_calibration_samples=CALIBRATION_WINDOWS,
    )
    theirs = peer.scores(peer.load(folder_of(SMOL)), model, windows_of(TEXT, WINDOWS))["kl"]
    ours = kls_of("--runtime", "compressed-tensors")["gptq"]
    verdicts.at_most("KL of gptq over llm-compressor's", ours / theirs, 1.05, f"{ours:.4f} and {theirs:.4f}")


def memory(work):
    width, hidden = 1024, 2816
    shapes = dict.fromkeys((f"self_attn.{role}_proj" for role in "qkvo"), (width, width))
    shapes |= {
        "mlp.gate_proj": (hidden, width),
        "mlp.up_proj": (hidden, width),
        "mlp.down_proj": (width, hidden),
    }
    shapes |= dict.fromkeys(("input_layernorm", "post_attention_layernorm"), (width,))
    np.save(work / "ids.npy", np.arange(4 * CONTEXT) * 3)
    peaks = {}
    for layers in (2, 12):
        named = {
            f"model.layers.{i}.{role}.weight": shape for i in range(layers) for role, shape in shapes.items()
        }
        named |= {"model.embed_tokens.weight": (8192, width), "model.norm.weight": (width,)}
        folder = work / f"layers-{layers}"
        folder.mkdir()
        tensors = {
            name: torch.randn(shape).mul(0.02 if len(shape) > 1 else 1).bfloat16()
            for name, shape in named.items()
        }
        save_file(tensors, folder / "model.safetensors")
        config = {
            "model_type": "llama",
            "hidden_size": width,
            "num_attention_heads": 16,
            "num_hidden_layers": layers,
        }
        (folder / "config.json").write_text(json.dumps(config | {"tie_word_embeddings": True}))
        options = (
            "--runtime",
            "llama.cpp",
            "--bits",
            5,
            "--calibration",
            work / "ids.npy",
            "--output",
            work / "out.gguf",
        )
        peaks[layers] = run(PROGRAM, "export", folder, *options)[1]
    verdicts.at_most(
        "peak memory of 12 layers over that of 2",
        peaks[12] / peaks[2],
        1.1,
        f"{peaks[12]:.0f} MB and {peaks[2]:.0f} MB",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for check in (smol, gpt2, methods, gptq, memory):
            if check.__name__ in sys.argv[4:] or len(sys.argv) == 4:
                check(Path(scratch))
    sys.exit(verdicts.missed)
