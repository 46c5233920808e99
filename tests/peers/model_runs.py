"""Hold `tokenize`, `evaluate` and `calibrate` to their peers on real models, and time them.

The argument is the folder of llama.cpp's programs. LLAMA_CPP must name a checkout of llama.cpp, for its
converter and its test vocabularies. Further arguments choose among the checks.
"""

import json
import os
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import gguf
import model_reference as peer
import numpy as np
import torch
from harness import GPT2, PROGRAM, SMOL, Verdicts, folder_of, run, table
from safetensors.torch import save_file
from tokenizers import Tokenizer

ROOT = Path(__file__).resolve().parents[2]
TEXT = ROOT / "resources/data/built-in-text.txt"
LLAMA_CPP = Path(os.environ["LLAMA_CPP"])
ROUNDS = 3
verdicts = Verdicts()


def ids_of(model, text):
    return [int(row["token"]) for row in table("tokenize", model, "--text", text)]


def windows_of(name):
    ids = Tokenizer.from_file(str(folder_of(name) / "tokenizer.json")).encode(TEXT.read_text()).ids
    return torch.tensor(ids[: 8 * 512]).view(8, 512)


def converted(work, programs):
    """SmolLM2 as F16 and as Q4_0."""
    half, quantized = work / "f16.gguf", work / "q4_0.gguf"
    if not quantized.exists():
        run(
            sys.executable,
            LLAMA_CPP / "convert_hf_to_gguf.py",
            folder_of(SMOL),
            "--outtype",
            "f16",
            "--outfile",
            half,
        )
        run(programs / "llama-quantize", half, quantized, "Q4_0")
    return half, quantized


def llama_options(model):
    return "-m", model, "-f", TEXT, "-c", 512, "--chunks", 8, "-t", os.cpu_count()


def tokens(work, programs):
    for name, model in (
        (SMOL, folder_of(SMOL)),
        (GPT2, folder_of(GPT2)),
        (SMOL, converted(work, programs)[0]),
    ):
        library = Tokenizer.from_file(str(folder_of(name) / "tokenizer.json"))
        texts = [TEXT, ROOT / "tests/fixtures/tokenizers/text.txt", ROOT / "docs/formats.md", Path(__file__)]
        wrong = sum(ids_of(model, text) != library.encode(text.read_bytes().decode()).ids for text in texts)
        verdicts.at_most(f"texts with other ids, {name}{model.suffix}", wrong, 0, f"of {len(texts)}")
    # llama.cpp recorded these ids from Hugging Face's tokenizers, without their start tokens.
    for name, skipped in (("llama-spm", 1), ("llama-bpe", 1), ("qwen2", 0), ("gpt-2", 0), ("starcoder", 0)):
        vocabulary = LLAMA_CPP / f"models/ggml-vocab-{name}.gguf"
        texts = Path(f"{vocabulary}.inp").read_bytes().split(b"\n__ggml_vocab_test__\n")[:-1]
        wrong = 0
        for text, line in zip(texts, Path(f"{vocabulary}.out").read_text().splitlines(), strict=True):
            (work / "text").write_bytes(text)
            wrong += ids_of(vocabulary, work / "text")[skipped:] != [int(word) for word in line.split()]
        verdicts.at_most(f"texts with other ids, {vocabulary.name}", wrong, 0, f"of {len(texts)}")


def scores(work, programs):
    for name in (SMOL, GPT2):
        folder = folder_of(name)
        original, quantized = table("evaluate", folder, "--format", "nf4")
        run(PROGRAM, "export", folder, "--format", "nf4", "--dtype", "f32", "--output", work / folder.name)
        model, windows = peer.load(folder), windows_of(name)
        verdicts.near(
            f"perplexity of {name}",
            original["perplexity"],
            peer.scores(model, model, windows)["perplexity"],
            1e-3,
        )
        expected = peer.scores(model, peer.load(work / folder.name), windows)
        verdicts.near("its perplexity under nf4", quantized["perplexity"], expected["perplexity"], 1e-3)
        verdicts.near("its KL under nf4", quantized["kl"], expected["kl"], 0.01)


def speed(work, programs):
    half, quantized = converted(work, programs)
    logits = ("--kl-divergence-base", work / "logits")
    model, other, windows = peer.load(folder_of(SMOL)), peer.load(folder_of(SMOL)), windows_of(SMOL)
    rounds = []
    for _ in range(ROUNDS):
        ours, megabytes, _ = run(PROGRAM, "evaluate", half, "--other", quantized)
        first = run(programs / "llama-perplexity", *llama_options(half), *logits)[0]
        second, _, output = run(
            programs / "llama-perplexity", *llama_options(quantized), *logits, "--kl-divergence"
        )
        start = time.perf_counter()
        peer.kl_only(model, other, windows)
        rounds.append((ours, first + second, time.perf_counter() - start))
    ours, llama, transformers = map(statistics.median, zip(*rounds, strict=True))
    verdicts.at_least(
        "speed over llama-perplexity's two runs", llama / ours, 1.5, f"{ours:.1f} s and {llama:.1f} s"
    )
    verdicts.at_least("speed over transformers", transformers / ours, 1, f"{transformers:.1f} s")
    verdicts.at_most("peak megabytes", megabytes, 600, "SmolLM2")
    theirs = float(re.search(r"Mean +KLD: +([0-9.]+)", output)[1])
    verdicts.near(
        "KL of Q4_0 and llama-perplexity's",
        table("evaluate", half, "--other", quantized)[1]["kl"],
        theirs,
        0.05,
    )


def mean_squares(path):
    arrays = {tensor.name: tensor.data for tensor in gguf.GGUFReader(path).tensors}
    return {
        name: sums / arrays[name.replace("in_sum2", "counts")]
        for name, sums in arrays.items()
        if "in_sum2" in name
    }


def imatrix(work, programs):
    half, _ = converted(work, programs)
    rounds = []
    for _ in range(ROUNDS):
        ours = run(
            PROGRAM, "calibrate", half, "--text", TEXT, "--windows", 8, "--output", work / "ours.gguf"
        )[0]
        rounds.append(
            (ours, run(programs / "llama-imatrix", *llama_options(half), "-o", work / "theirs.gguf")[0])
        )
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    verdicts.at_least("speed over llama-imatrix", theirs / ours, 2, f"{ours:.1f} s and {theirs:.1f} s")
    ours, theirs = mean_squares(work / "ours.gguf"), mean_squares(work / "theirs.gguf")
    assert ours.keys() == theirs.keys()
    gaps = np.concatenate([np.abs(ours[name] / theirs[name] - 1).ravel() for name in ours])
    verdicts.at_most(
        "largest gap to its values",
        gaps.max(),
        0.01,
        f"median {np.median(gaps):.2g}, {(gaps > 0.01).sum()} of {gaps.size} over 1 %",
    )
    output = run(
        programs / "llama-quantize", "--imatrix", work / "ours.gguf", half, work / "out.gguf", "IQ4_NL"
    )[2]
    verdicts.at_least(
        "entries that llama-quantize loads",
        int(re.search(r"loaded (\d+) importance", output)[1]),
        len(ours),
        "",
    )


def memory(work, programs):
    """A model as wide as an 8B Llama. All of its layers have the same values."""
    width, hidden, vocabulary = 4096, 14336, 128256
    shapes = {
        "self_attn.q_proj": (width, width),
        "self_attn.o_proj": (width, width),
        "mlp.down_proj": (width, hidden),
    }
    shapes |= dict.fromkeys(("self_attn.k_proj", "self_attn.v_proj"), (1024, width))
    shapes |= dict.fromkeys(("mlp.gate_proj", "mlp.up_proj"), (hidden, width))
    shapes |= dict.fromkeys(("input_layernorm", "post_attention_layernorm"), (width,))

    def values(*shape):
        return torch.empty(shape, dtype=torch.bfloat16).uniform_(-0.03, 0.03)

    layer = {role: values(*shape) for role, shape in shapes.items()}
    folder = work / "wide"
    folder.mkdir()
    np.save(work / "ids.npy", np.arange(8 * 512) * 31)
    config = {
        "model_type": "llama",
        "hidden_size": width,
        "num_attention_heads": 32,
        "num_key_value_heads": 8,
        "tie_word_embeddings": True,
    }
    shards = [{"model.embed_tokens.weight": values(vocabulary, width), "model.norm.weight": values(width)}]
    shards += [{f"model.layers.{i}.{role}.weight": array for role, array in layer.items()} for i in range(16)]
    for i, shard in enumerate(shards):
        save_file(shard, folder / f"model-{i + 1:05}-of-00017.safetensors")
    peaks = {}
    for layers, windows in ((4, 2), (16, 2), (1, 8)):
        (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": layers}))
        seconds, peaks[layers], _ = run(
            PROGRAM, "evaluate", folder, "--tokens", work / "ids.npy", "--windows", windows, "--format", "nf4"
        )
        verdicts.at_most(
            f"peak megabytes, {layers} layers on {windows} windows", peaks[layers], 3000, f"{seconds:.0f} s"
        )
    verdicts.at_most("peak of 16 layers over that of 4", peaks[16] / peaks[4], 1.05, "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for check in (tokens, scores, speed, imatrix, memory):
            if check.__name__ in sys.argv[2:] or len(sys.argv) == 2:
                check(Path(scratch), Path(sys.argv[1]))
    sys.exit(verdicts.missed)
