"""Write tests/fixtures/qat.safetensors and qat.csv: estimators and ten steps of training, in PyTorch."""

import csv
from pathlib import Path

import model_reference
import numpy as np
import torch
from safetensors.torch import save_file
from training_reference import QuantizedLinear, Scheme, Text, estimate, loss_of, quantize_layers, train

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
STEPS, RATE = 10, 0.003
# The model, the options of `ste train`, and the schemes of the weights and of the inputs.
RUNS = (
    ("llama", "", None, None),
    ("gpt2", "", None, None),
    ("qwen3_moe", "", None, None),
    ("gemma3_text-types", "", None, None),
    ("llama", "--bits 4", Scheme("lsq-paper"), None),
    ("gpt2", "--bits 3 --per row", Scheme("lsq-paper", bits=3, per_row=True), None),
    ("qwen3", "--bits 4 --activation-bits 4", Scheme("lsq-paper"), Scheme("lsq-paper")),
    ("llama", "--bits 3 --quantizer unsigned", Scheme("lsq-plus", "unsigned", 3), None),
    ("llama", "--bits 3 --activation-bits 3", Scheme("pact", bits=3), Scheme("pact", bits=3)),
    ("llama", "--bits 2", Scheme("dsq", bits=2), None),
    ("llama", "--bits 2", Scheme("quest", bits=2), None),
    ("llama", "--quantizer ternary", Scheme("standard", "ternary"), None),
    ("llama", "--quantizer binary --per row", Scheme("standard", "binary", per_row=True), None),
    ("llama", "--quantizer nf4:block=16", Scheme("standard", "nf4"), None),
)


def estimators():
    arrays = {}
    for quantizer, (low, high) in {"int": (-4, 3), "unsigned": (0, 7)}.items():
        edges = torch.tensor([0, 0.5, 1, 1.5, low, low - 0.5, low - 0.75, high, high + 0.5, high + 0.75])
        values = torch.cat([edges, torch.randn(40) * 4]) * 0.5
        upstream = torch.randn(len(values))
        arrays |= {f"{quantizer}/x": values, f"{quantizer}/g": upstream}
        for name in ("pact", "dsq", "lsq-plus", "quest"):
            x = values.clone().requires_grad_()
            s = torch.full_like(values, 0.5).requires_grad_()
            y = estimate(name, x, s, low, high)
            y.backward(upstream)
            arrays[f"{quantizer}/{name}"] = torch.stack(
                [y.detach(), x.grad, 0 * values if s.grad is None else s.grad]
            )
    return arrays


class Oscillations:
    """Equation 4 of Nagel et al. 2022, over all quantized matrices."""

    def __init__(self):
        self.last = self.direction = self.frequency = None

    def follow(self, model):
        codes = [each.weights.codes for each in model.modules() if isinstance(each, QuantizedLinear)]
        if not codes or codes[0] is None:
            return "", ""
        codes = torch.cat([each.flatten() for each in codes])
        if self.last is None:
            self.last, self.direction, self.frequency = codes, 0 * codes, 0 * codes
        change = (codes - self.last).sign()
        self.frequency = 0.99 * self.frequency + 0.01 * (change * self.direction < 0)
        self.last, self.direction = codes, torch.where(change != 0, change, self.direction)
        return (change != 0).double().mean().item(), (self.frequency > 0.005).double().mean().item()


def main():
    torch.manual_seed(0)
    text = Text(torch.tensor(np.load(FIXTURES / "models" / "tokens.npy")).long(), context=24, batch=3)
    arrays = estimators()
    with torch.no_grad():
        model = model_reference.load(FIXTURES / "models" / "llama")
        arrays["logits"] = model(text.tokens[None, :24]).logits[0, [0, 11, 23]]
    save_file(arrays, FIXTURES / "qat.safetensors")

    with (FIXTURES / "qat.csv").open("w", newline="") as file:
        out = csv.writer(file, lineterminator="\n")
        out.writerow(
            ["model", "options", "estimator", "losses", "eval_loss", "flip_rate", "oscillating_share"]
        )
        for name, options, weights, inputs in RUNS:
            model = model_reference.load(FIXTURES / "models" / name)
            model.get_input_embeddings().padding_idx = None  # With one, autograd leaves that row out.
            if weights:
                quantize_layers(model, weights, inputs)
            losses, oscillations = [], Oscillations()
            for loss in train(model, text, STEPS, RATE):
                losses.append(f"{loss:.7g}")
                shares = oscillations.follow(model)
            held_out = f"{loss_of(model, text.held_out(8)).item():.7g}"
            out.writerow(
                [
                    name,
                    options,
                    weights.estimator if weights else "float32",
                    " ".join(losses),
                    held_out,
                    *shares,
                ]
            )


if __name__ == "__main__":
    main()
