"""Hold `ste train` on text to its targets, beside PyTorch on two threads. Run it alone.

Usage: text_training.py TOM_SAWYER.txt [default|book|fine-tuning|speed|formula]...
"""

import sys
import tempfile
import time
from pathlib import Path

import model_reference
import numpy as np
import torch
import transformers
from harness import SMOL, Verdicts, folder_of, table
from training_reference import Scheme, Text, quantize_layers, train

THREADS = 2
LSQ = ("mine=lo < u && u < hi ? g : 0", "mine=k*g*(lo < u && u < hi ? q - u : q)")
EWGS_TANH = "mine=g*(1 - tanh(abs(x - q*s)/max(s, 1e-5))^2)"


def timed(*options):
    start = time.perf_counter()
    rows = table("ste", "train", "--threads", THREADS, *options)
    return time.perf_counter() - start, rows


def losses_of(rows, name, column="loss"):
    return [float(row[column]) for row in rows if row["estimator"] == name]


def default_run(verdicts, _book):
    seconds, rows = timed("--problem", "text")
    verdicts.at_most("the default run, s", seconds, 120, f"held-out loss {rows[-1]['eval_loss']}")
    verdicts.at_most(
        "its first curve, s", timed("--problem", "text", "--steps", 10, "--record-every", 10)[0], 3, ""
    )


def on_book(verdicts, book):
    seconds, rows = timed("--text", book, "--bits", 2, "--seeds", 3, "--summary")
    plain, rounded = (np.mean(losses_of(rows, name, "eval_loss")) for name in ("float32", "lsq-paper"))
    verdicts.at_most("float32 on the book", plain, 1.9, f"three seeds in {seconds:.0f} s")
    verdicts.at_most(
        "lsq-paper at 2 bits, above that", rounded - plain, 0.1, f"{rounded:.3f} against {plain:.3f}"
    )


def smol_tokens(book, folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder_of(SMOL))
    tokens = np.array(tokenizer(Path(book).read_text(), add_special_tokens=False).input_ids)
    np.save(Path(folder) / "tokens.npy", tokens)
    return torch.tensor(tokens), [folder_of(SMOL), "--tokens", Path(folder) / "tokens.npy", "--windows", 1]


def smol(scheme):
    model = model_reference.load(folder_of(SMOL))
    model.get_input_embeddings().padding_idx = None
    return quantize_layers(model, scheme) if scheme else model


def fine_tuning(verdicts, book):
    with tempfile.TemporaryDirectory() as folder:
        tokens, options = smol_tokens(book, folder)
        rows = timed(*options, "--context", 128, "--bits", 4, "--steps", 10, "--record-every", 1)[1]
    for name, scheme, bound in (("float32", None, 1e-3), ("lsq-paper", Scheme("lsq-paper"), 1e-2)):
        theirs = np.array(list(train(smol(scheme), Text(tokens, 128, 2), 10, 5e-5)))
        gap = np.abs(np.array(losses_of(rows, name)) / theirs - 1).max()
        verdicts.at_most(f"ten steps of {name}, largest gap", gap, bound, f"PyTorch: {theirs.round(3)}")


def our_step_seconds(steps, *options):
    """Two quantized runs less one, so that neither the baseline nor the start counts."""
    plain = [*options, "--bits", 4, "--estimator", "lsq-paper", "--steps", steps, "--record-every", steps]
    twins = [
        word
        for i in "ab"
        for flag, text in zip(("--formula", "--scale-formula"), LSQ, strict=True)
        for word in (flag, i + text)
    ]
    return (timed(*plain, *twins)[0] - timed(*plain)[0]) / 2 / steps


def their_step_seconds(model, text, steps):
    stamps = [time.perf_counter() for _ in train(model, text, steps + 2, 1e-5)]
    return np.median(np.diff(stamps)[2:])


def speed(verdicts, book):
    small = transformers.LlamaConfig(
        vocab_size=256, hidden_size=128, intermediate_size=384, num_hidden_layers=2, num_attention_heads=4
    )
    with tempfile.TemporaryDirectory() as folder:
        tokens, options = smol_tokens(book, folder)
        letters = torch.tensor(list(Path(book).read_bytes()))
        for name, make, text, steps, own in (
            (
                "the small Llama",
                lambda: transformers.LlamaForCausalLM(small),
                Text(letters, 64, 16),
                300,
                ["--text", book, "--windows", 1],
            ),
            ("SmolLM2", lambda: smol(None), Text(tokens, 512, 2), 6, options),
        ):
            ours = our_step_seconds(steps, *own)
            theirs = their_step_seconds(
                quantize_layers(make(), Scheme("lsq-paper", is_fused=True)), text, steps
            )
            verdicts.at_least(
                f"a step of {name}", theirs / ours, 1.5, f"{ours * 1e3:.1f} ms against {theirs * 1e3:.1f} ms"
            )


def formula(verdicts, _book):
    for problem, steps in (("digits", 10_000), ("text", 200)):
        for name, twin in (
            ("lsq-paper", ["--formula", LSQ[0], "--scale-formula", LSQ[1]]),
            ("ewgs-tanh", ["--formula", EWGS_TANH]),
        ):
            (built_in, expected), (own, found) = (
                timed("--problem", problem, "--steps", steps, *which)
                for which in (["--estimator", name], twin)
            )
            verdicts.at_most(f"{name} as a formula on {problem}, time", own / built_in, 1.5, f"{own:.1f} s")
            differing = sum(
                a != b for a, b in zip(losses_of(expected, name), losses_of(found, "mine"), strict=True)
            )
            verdicts.at_most("  losses that differ", differing, 0, "")


CHECKS = {
    "default": default_run,
    "book": on_book,
    "fine-tuning": fine_tuning,
    "speed": speed,
    "formula": formula,
}


def main():
    torch.set_num_threads(THREADS)
    machine = table("bench", "--kernel", "read", "--backend", "cpu", "--threads", THREADS)[0]
    print(
        f"{machine['processor']}, {machine['vector_width']}, {THREADS} threads, PyTorch {torch.__version__}"
    )
    verdicts = Verdicts()
    for name in sys.argv[2:] or CHECKS:
        CHECKS[name](verdicts, sys.argv[1])
    sys.exit(verdicts.missed)


if __name__ == "__main__":
    main()
