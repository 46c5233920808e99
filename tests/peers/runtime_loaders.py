"""Load our exports in the real runtimes, and hold what those measure to what `evaluate` reports.

The argument is the folder of llama.cpp's programs. Further arguments choose among the checks.
"""

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import gguf
import model_reference as peer
import numpy as np
import torch
import transformers
from harness import GPT2, PROGRAM, SMOL, Verdicts, folder_of, run, table

ROOT = Path(__file__).resolve().parents[2]
TEXT = ROOT / "resources/data/built-in-text.txt"
TOKENIZERS = ROOT / "tests/fixtures/tokenizers"
CALIBRATION = ("--calibration", ROOT / "docs/files.md", "--context", 128, "--calibration-windows", 8)
verdicts = Verdicts()

SIZES = {"hidden_size": 256, "num_hidden_layers": 8, "num_attention_heads": 4, "max_position_embeddings": 256}
DECODER = SIZES | {"intermediate_size": 256, "num_key_value_heads": 1, "head_dim": 64}
ROPE = {"rope_theta": 300.0, "factor": 4.0, "original_max_position_embeddings": 64}
LLAMA3 = ROPE | {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0}
EXPERTS = {"num_experts": 8, "num_experts_per_tok": 2, "moe_intermediate_size": 64, "norm_topk_prob": True}
# Each has its settings, and a tokenizer of its kind.
MODELS = {
    "llama": (DECODER | {"rope_parameters": LLAMA3, "attention_bias": True}, "llama-bpe"),
    "mistral": (DECODER | {"sliding_window": None}, "legacy"),
    "qwen2": (DECODER | {"rope_parameters": ROPE | {"rope_type": "yarn"}}, "qwen2"),
    "qwen3": (DECODER | {"tie_word_embeddings": True}, "smollm"),
    "qwen3_moe": (DECODER | EXPERTS, "qwen2"),
    "gemma3_text": (DECODER | {"sliding_window": 16, "query_pre_attn_scalar": 64}, "gemma"),
    "gpt2": (SIZES, "gpt-2"),
}


def small_model(work, kind):
    folder = work / kind
    if folder.exists():
        return folder
    settings, tokenizer = MODELS[kind]
    torch.manual_seed(0)
    tokens = {"vocab_size": 1600, "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 0}
    model = transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.for_model(kind, **settings, **tokens)
    )
    for key, parameter in model.named_parameters():
        is_gain = parameter.dim() == 1 and key.endswith("weight") and "gemma" not in kind
        parameter.data = (0.2 if parameter.dim() == 1 else 0.05) * torch.randn(parameter.shape) + is_gain
    model.save_pretrained(folder)
    shutil.copy(TOKENIZERS / tokenizer / "tokenizer.json", folder)
    return folder


def export(source, output, *options):
    run(PROGRAM, "export", source, "--output", output, *options)
    return output


def perplexity_in(programs, model, *options):
    text = ("-f", TEXT, "-c", 128, "--chunks", 4, "-t", os.cpu_count(), "--no-escape")
    return run(programs / "llama-perplexity", "-m", model, *text, *options)[2]


def same_tokens(programs, source, model):
    ours = [int(row["token"]) for row in table("tokenize", source, "--text", TEXT)]
    output = run(
        programs / "llama-tokenize", "-m", model, "-f", TEXT, "--ids", "--no-escape", "--log-disable"
    )[2]
    theirs = json.loads(re.search(r"^\[.*\]$", output, re.M)[0])
    verdicts.at_most(f"{model.name}: other tokens in llama.cpp", int(ours != theirs), 0, f"of {len(ours)}")


def llama_cpp(work, programs):
    for kind in MODELS:
        source, logits = small_model(work, kind), ("--kl-divergence-base", work / "logits")
        whole = export(source, work / f"{kind}.gguf", "--runtime", "llama.cpp", "--format", "f16")
        same_tokens(programs, source, whole)
        recipe = ("--runtime", "llama.cpp", "--mixture", "Q3_K_M", *CALIBRATION)
        original, planned = table("evaluate", source, *recipe, "--windows", 4)
        found = re.search(r"PPL = ([0-9.]+)", perplexity_in(programs, whole, *logits))
        verdicts.near(f"{kind}: its perplexity", original["perplexity"], float(found[1]), 5e-3)
        quantized = export(source, work / "quantized.gguf", *recipe)
        found = re.search(
            r"Mean +KLD: +([0-9.]+)", perplexity_in(programs, quantized, *logits, "--kl-divergence")
        )
        verdicts.near(f"{kind}: its KL", planned["kl"], float(found[1]), 0.05)
        verdicts.near(f"{kind}: its size", planned["bytes"], quantized.stat().st_size, 0)


def chat(work, programs):
    model = export(folder_of(SMOL), work / "smol.gguf", "--runtime", "llama.cpp", "--mixture", "Q4_K_M")
    same_tokens(programs, folder_of(SMOL), model)
    question = ("-p", "What is the capital of France?", "--jinja", "-cnv", "-st", "--temp", 0, "-n", 24)
    answer = run(programs / "llama-completion", "-m", model, *question, "-t", os.cpu_count())[2]
    verdicts.at_least("answers that name Paris", answer.count("Paris"), 1, "with its own chat template")
    model = export(folder_of(GPT2), work / "gpt2.gguf", "--runtime", "llama.cpp", "--format", "q8_0")
    same_tokens(programs, folder_of(GPT2), model)
    same_tokens(
        programs,
        "sample-lm",
        export("sample-lm", work / "lm.gguf", "--runtime", "llama.cpp", "--format", "f16"),
    )


def mixtures(work, programs):
    names = [
        "Q2_K",
        "Q3_K_S",
        "Q3_K_M",
        "Q3_K_L",
        "IQ4_XS",
        "IQ4_NL",
        "Q4_0",
        "Q4_1",
        "Q4_K_S",
        "Q4_K_M",
        "Q5_0",
        "Q5_1",
        "Q5_K_S",
        "Q5_K_M",
        "Q6_K",
        "Q8_0",
    ]
    for kind in ("llama", "qwen3_moe", "gpt2"):
        whole = export(
            small_model(work, kind), work / "whole.gguf", "--runtime", "llama.cpp", "--format", "f16"
        )
        imatrix = work / "imatrix.gguf"
        run(PROGRAM, "calibrate", whole, *CALIBRATION, "--output", imatrix)
        wrong = []
        for name, is_weighted in [*((name, False) for name in names), ("Q4_0", True), ("IQ4_XS", True)]:
            run(
                programs / "llama-quantize",
                *(("--imatrix", imatrix) * is_weighted),
                whole,
                work / "theirs.gguf",
                name,
            )
            export(
                whole,
                work / "ours.gguf",
                "--mixture",
                name,
                *((*CALIBRATION, "--method", "weighted") * is_weighted),
            )
            ours, theirs = (
                {tensor.name: tensor.tensor_type for tensor in gguf.GGUFReader(work / f"{side}.gguf").tensors}
                for side in ("ours", "theirs")
            )
            wrong += [name] * (ours != theirs)
        verdicts.at_most(f"{kind}: mixtures with other types", len(wrong), 0, " ".join(wrong))


FOLDERS = [
    ("llama", "compressed-tensors", "--format int4:group=32:scale=f16"),
    ("llama", "compressed-tensors", "--format int4:group=128:zero=on --method awq"),
    ("llama", "compressed-tensors", "--format int4:block=row"),
    ("llama", "compressed-tensors", "--format int8:block=row"),
    ("llama", "compressed-tensors", "--format int8:group=64:zero=on --keep *layers.0.mlp*"),
    ("llama", "compressed-tensors", "--format int8:block=row --activations int8:block=row"),
    ("llama", "compressed-tensors", "--format int8:block=row --activations int8"),
    ("llama", "compressed-tensors", "--format fp8-e4m3"),
    ("llama", "compressed-tensors", "--format fp8-e4m3 --activations fp8-e4m3"),
    ("llama", "compressed-tensors", "--format fp8-e4m3:block=row --activations fp8-e4m3:block=row"),
    ("llama", "compressed-tensors", "--format nvfp4"),
    ("llama", "compressed-tensors", "--format nvfp4 --activations nvfp4 --method nearest"),
    ("qwen2", "compressed-tensors", "--plan"),
    ("gemma3_text", "compressed-tensors", "--format int4:group=64 --method awq"),
    ("qwen3_moe", "compressed-tensors", "--format int4:group=32"),
    ("llama", "bitsandbytes", "--format nf4:scale=dq"),
    ("qwen3", "bitsandbytes", "--format fp4 --method nearest"),
    ("mistral", "bitsandbytes", "--plan"),
    ("qwen3_moe", "bitsandbytes", "--format nf4:block=128"),
    ("gpt2", "bitsandbytes", "--format fp4:scale=dq"),
]


def check_folder(work, source, runtime, words):
    options = ["--runtime", runtime, *words.split(), *CALIBRATION]
    if words == "--plan":
        run(
            PROGRAM,
            "plan",
            source,
            "--runtime",
            runtime,
            "--bits",
            16 if runtime == "bitsandbytes" else 12.5,
            "--output",
            work / "plan.json",
        )
        options.insert(3, work / "plan.json")
    folder = export(source, work / "out", *options)
    np.save(work / "ids.npy", [int(row["token"]) for row in table("tokenize", source, "--text", TEXT)][:512])
    ours = table("evaluate", source, *options, "--tokens", work / "ids.npy", "--windows", 4)[1]
    model, report = transformers.AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True
    )
    if "nvfp4" in words:  # The library decodes it to bfloat16, whatever the model's type.
        model.hf_quantizer.compressor.decompress_model(model)
        torch.nn.Module.float(model)
    name = f"{source.name}, {runtime} {words}"
    verdicts.at_most(f"{name}: keys that do not fit", sum(map(len, report.values())), 0, "")
    theirs = peer.scores(
        peer.load(source), model.eval(), torch.tensor(np.load(work / "ids.npy")).view(4, 128)
    )
    verdicts.near(f"{name}: KL", ours["kl"], theirs["kl"], 0.1 if "--activations" in words else 0.02)
    verdicts.near(f"{name}: size", ours["bytes"], (folder / "model.safetensors").stat().st_size, 0)
    shutil.rmtree(folder)


def folders(work, programs):
    for kind, runtime, words in FOLDERS:
        check_folder(work, small_model(work, kind), runtime, words)


def real_folders(work, programs):
    check_folder(
        work, folder_of(SMOL), "compressed-tensors", "--format int4:group=64:scale=f16 --method weighted"
    )
    check_folder(work, folder_of(SMOL), "bitsandbytes", "--format nf4:scale=dq --method nearest")
    check_folder(work, folder_of(GPT2), "bitsandbytes", "--format nf4 --method nearest")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for check in (llama_cpp, chat, mixtures, folders, real_folders):
            if check.__name__ in sys.argv[2:] or len(sys.argv) == 2:
                check(Path(scratch), Path(sys.argv[1]))
    sys.exit(verdicts.missed)
