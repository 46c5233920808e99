"""Measures the importance of a model's weights.

It imports only PyTorch, because make_importance.py runs it without the rest of the package.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

Loss = Callable[[Any, Any], Tensor]


class Matrix:
    """The sums for one weight over all batches. Its inputs run along `input_axis`, which is 0 or 1."""

    def __init__(self, weight: Tensor, input_axis: int) -> None:
        self.weight = weight
        self.input_axis = input_axis
        self.inputs = torch.zeros(weight.shape[input_axis], dtype=torch.float64, device="cpu")
        self.input_rows = 0
        self.fisher = [torch.zeros(length, dtype=torch.float64, device="cpu") for length in weight.shape[:2]]
        self.feeds_softmax = False

    def add_input(self, given: Tensor, channel_axis: int, mask: Tensor | None) -> None:
        tokens = given.shape[:-1] if given.is_floating_point() else given.shape
        if mask is not None and channel_axis == -1 and mask.shape == tokens:
            given = given[mask.bool()]
        if given.is_floating_point():
            rows = given.detach().movedim(channel_axis, -1).reshape(-1, len(self.inputs))
            self.inputs += rows.float().square().sum(0).cpu()
            self.input_rows += len(rows)
        else:  # An embedding's input is one-hot.
            self.inputs += given.flatten().cpu().bincount(minlength=len(self.inputs))
            self.input_rows += given.numel()

    def add_gradient(self, gradient: Tensor) -> None:
        squares = gradient.to_dense().float().square().reshape(*self.weight.shape[:2], -1)
        for axis in (0, 1):
            self.fisher[axis] += squares.mean((1 - axis, 2)).cpu()

    def entries(self, name: str, samples: int) -> dict[str, Tensor]:
        """The diagonal of the Fisher matrix is kept as the product of its two margins."""

        def along(axis: int, values: Tensor) -> Tensor:
            return values.view([-1 if each == axis else 1 for each in range(self.weight.ndim)]).float()

        inputs = self.inputs / self.input_rows
        found = {"input": along(self.input_axis, inputs)}
        if samples > 0:
            by_input, by_output = self.fisher[self.input_axis], self.fisher[1 - self.input_axis] / samples
            tiny = torch.finfo(torch.float64).tiny
            by_loss = by_input / by_input.mean().clamp(min=tiny) * inputs.mean()
            found["input_by_loss"] = along(self.input_axis, by_loss)
            found["output_sensitivity"] = along(
                1 - self.input_axis, by_output / inputs.mean().clamp(min=tiny)
            )
        if self.feeds_softmax:
            found["feeds_softmax"] = torch.tensor(1.0)
        return {f"{name}.{part}": values for part, values in found.items()}


def _weight_and_axes(module: nn.Module) -> tuple[Any, int, int] | None:
    """Return a layer's weight, the weight's input axis and the input's channel axis."""
    if isinstance(module, nn.Linear):
        return module.weight, 1, -1
    if isinstance(module, nn.MultiheadAttention) and module.in_proj_weight is not None:
        return module.in_proj_weight, 1, -1
    # The second is the transposed linear layer of `transformers`.
    if isinstance(module, nn.Embedding) or type(module).__name__ == "Conv1D":
        return module.weight, 0, -1
    if isinstance(module, nn.Conv1d | nn.Conv2d | nn.Conv3d) and module.groups == 1:
        return module.weight, 1, 1 - module.weight.ndim
    return None


@contextmanager
def _observed(model: nn.Module, mask: Callable[[], Tensor | None]) -> Iterator[dict[int, Matrix]]:
    """Hook the layers, and afterwards leave the model as it was. The keys are the weights' identities."""

    def hook_for(matrix: Matrix, channel_axis: int) -> Callable[..., None]:
        return lambda _, given, named: matrix.add_input([*given, *named.values()][0], channel_axis, mask())

    matrices: dict[int, Matrix] = {}
    with ExitStack() as undo:
        # Embeddings come last, so that a tied one is observed where it is the output layer.
        for module in sorted(model.modules(), key=lambda module: isinstance(module, nn.Embedding)):
            undo.callback(setattr, module, "training", module.training)
            found = _weight_and_axes(module)
            if found is None or not isinstance(found[0], nn.Parameter) or not found[0].is_floating_point():
                continue
            weight, input_axis, channel_axis = found
            matrix = matrices.setdefault(id(weight), Matrix(weight, input_axis))
            if matrix.input_axis == input_axis:
                undo.enter_context(
                    module.register_forward_pre_hook(hook_for(matrix, channel_axis), with_kwargs=True)
                )
            undo.callback(weight.requires_grad_, weight.requires_grad)
            weight.requires_grad_(True)
        model.eval()
        yield matrices


def _call(model: nn.Module, batch: Any) -> Any:
    if isinstance(batch, Mapping):
        return model(**batch)
    try:
        return model(*batch) if isinstance(batch, tuple | list) else model(batch)
    except TypeError as failure:
        raise TypeError(
            f"{failure}; if the batches hold labels too, give a loss that takes them apart"
        ) from failure


def _mask_of(batch: Any) -> Tensor | None:
    return batch.get("attention_mask") if isinstance(batch, Mapping) else None


def _loss_on_own_labels(logits: Tensor, batch: Any, draws: torch.Generator) -> tuple[Tensor, int]:
    """With labels drawn from the model itself, squared gradients predict KL divergence."""
    mask = _mask_of(batch)
    if mask is not None and mask.shape == logits.shape[:-1]:
        logits = logits[mask.bool()]
    logits = logits.float().reshape(-1, logits.shape[-1])
    labels = torch.multinomial(logits.detach().softmax(-1).cpu(), 1, generator=draws)[:, 0]
    return nn.functional.cross_entropy(logits, labels.to(logits.device), reduction="sum"), len(logits)


def measure_importance(
    model: nn.Module, batches: Iterable[Any], loss: Loss | None = None, seed: int = 0
) -> dict[str, Tensor]:
    """Return the tensors of an importance file. `quantscope.torch.calibrate` describes the arguments."""
    draws = torch.Generator().manual_seed(seed)
    samples = 0
    batch = None
    with (
        torch.inference_mode(False),
        torch.enable_grad(),
        _observed(model, lambda: _mask_of(batch)) as matrices,
    ):
        for batch in batches if matrices else []:
            if loss is not None:
                value, count = loss(model, batch), 1
            elif (logits := getattr(_call(model, batch), "logits", None)) is not None and logits.shape[
                -1
            ] > 1:
                value, count = _loss_on_own_labels(logits, batch, draws)
            else:
                continue
            weights = [matrix.weight for matrix in matrices.values()]
            gradients = torch.autograd.grad(value, weights, allow_unused=True)
            for matrix, gradient in zip(matrices.values(), gradients, strict=True):
                if gradient is not None:
                    matrix.add_gradient(gradient)
            del gradients
            samples += count
    find_head: Any = getattr(model, "get_output_embeddings", lambda: None)
    if (head := matrices.get(id(getattr(find_head(), "weight", None)))) is not None:
        head.feeds_softmax = True
    entries: dict[str, Tensor] = {}
    for name, weight in model.named_parameters(remove_duplicate=False):
        if id(weight) in matrices and matrices[id(weight)].input_rows > 0:
            entries |= matrices[id(weight)].entries(name, samples)
    return entries
