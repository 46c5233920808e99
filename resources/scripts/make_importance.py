#!/usr/bin/env python3
"""Writes QuantScope's importance file for a causal language model and a text.

Needs torch, transformers and safetensors. docs/importance.md describes the file.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.pytorch_utils import Conv1D


class Matrix:
    """Sums for one weight matrix, over the windows of the text."""

    def __init__(self, weight: Tensor, input_axis: int) -> None:
        self.weight = weight
        self.input_axis = input_axis
        self.inputs = torch.zeros(weight.shape[input_axis], dtype=torch.float64, device=weight.device)
        self.input_rows = 0
        self.fisher = [
            torch.zeros(length, dtype=torch.float64, device=weight.device) for length in weight.shape
        ]

    def add_input(self, given: Tensor) -> None:
        if given.is_floating_point():
            rows = given.detach().flatten(0, -2)
            self.inputs += rows.double().square().sum(0)
            self.input_rows += len(rows)
        else:  # an embedding's input is one-hot
            self.inputs += given.flatten().bincount(minlength=len(self.inputs))
            self.input_rows += given.numel()

    def take_gradient(self) -> None:
        if self.weight.grad is not None:
            squares = self.weight.grad.square_()
            for axis in (0, 1):
                self.fisher[axis] += squares.mean(1 - axis)
        self.weight.grad = None

    def entries(self, name: str, tokens: int) -> dict[str, Tensor]:
        """The diagonal of the Fisher matrix is kept as the product of its two margins."""
        inputs = self.inputs / self.input_rows
        by_input, by_output = self.fisher[self.input_axis], self.fisher[1 - self.input_axis] / tokens
        tiny = torch.finfo(torch.float64).tiny
        along_input = [-1, 1] if self.input_axis == 0 else [1, -1]
        found = {
            "input": inputs.view(along_input),
            "input_by_loss": (by_input / by_input.mean().clamp(min=tiny) * inputs.mean()).view(along_input),
            "output_sensitivity": (by_output / inputs.mean().clamp(min=tiny)).view(along_input[::-1]),
        }
        return {f"{name}.{part}": values.float().cpu() for part, values in found.items()}


def watch(model: torch.nn.Module) -> dict[int, Matrix]:
    """By the weight's identity. A tied embedding is watched where it is the output layer."""

    def hook_for(matrix: Matrix) -> Callable[[torch.nn.Module, tuple[Tensor, ...]], None]:
        return lambda _, arguments: matrix.add_input(arguments[0])

    matrices: dict[int, Matrix] = {}
    for kind, input_axis in ((torch.nn.Linear, 1), (Conv1D, 0), (torch.nn.Embedding, 0)):
        for module in model.modules():
            if isinstance(module, kind):
                weight = module.get_parameter("weight")
                matrix = matrices.setdefault(id(weight), Matrix(weight, input_axis))
                if matrix.input_axis == input_axis:
                    module.register_forward_pre_hook(hook_for(matrix))
    return matrices


def measure(model: torch.nn.Module, head: Tensor, windows: Tensor) -> dict[str, Tensor]:
    matrices = watch(model)
    torch.manual_seed(0)
    for window in windows:
        logits = model(window[None], use_cache=False).logits[0]
        # With labels drawn from the model itself, squared gradients predict KL divergence.
        labels = torch.multinomial(logits.detach().softmax(-1), 1)[:, 0]
        torch.autograd.backward(torch.nn.functional.cross_entropy(logits, labels, reduction="sum"))
        for matrix in matrices.values():
            matrix.take_gradient()
    entries: dict[str, Tensor] = {}
    for name, weight in model.named_parameters(remove_duplicate=False):
        if id(weight) in matrices and matrices[id(weight)].input_rows > 0:
            entries |= matrices[id(weight)].entries(name, windows.numel())
        if weight is head and f"{name}.input" in entries:
            entries[f"{name}.feeds_softmax"] = torch.tensor(1.0)
    return entries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a folder, or OWNER/NAME")
    parser.add_argument("text", type=Path, help="UTF-8 text like that which the model will see")
    parser.add_argument("output", type=Path, help="such as importance.safetensors")
    parser.add_argument("--windows", type=int, default=32, help="how many to take from all over the text")
    parser.add_argument("--length", type=int, default=256, help="tokens in a window")
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    if given.windows < 1 or given.length < 1:
        parser.error("--windows and --length must be at least 1")
    try:
        text = given.text.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as failure:
        parser.error(f"{given.text}: {failure}")
    if not given.output.parent.is_dir() or given.output.resolve() == given.text.resolve():
        parser.error(f"{given.output}: its folder is missing, or it is the text")

    name = given.model.removeprefix("hf:")
    tokens = torch.tensor(AutoTokenizer.from_pretrained(name)(text, verbose=False).input_ids)
    if len(tokens) < given.length:
        parser.error(f"{given.text} has {len(tokens)} tokens, and a window takes {given.length}")
    windows = tokens.unfold(0, given.length, given.length)
    windows = windows[:: max(len(windows) // given.windows, 1)][: given.windows]
    model: Any = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    model = model.to(given.device).eval()
    entries = measure(model, model.get_output_embeddings().weight, windows.to(given.device))
    unfinished = given.output.with_name(f".{given.output.name}.tmp")
    unfinished.write_bytes(save(entries, metadata={"quantscope_importance": "1"}))
    unfinished.replace(given.output)
    print(f"{given.output}: {len(entries) // 3} matrices, from {windows.numel()} tokens")


if __name__ == "__main__":
    main()
