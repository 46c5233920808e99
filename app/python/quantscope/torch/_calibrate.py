"""Importance for any PyTorch model."""

import os
import warnings
from collections.abc import Iterable
from typing import Any

import torch

from .. import _engine
from .._sources import describe
from ._fisher import Loss, measure_importance


def calibrate(
    model: torch.nn.Module,
    batches: Iterable[Any],
    output: str | os.PathLike[str] | None = None,
    *,
    loss: Loss | None = None,
    seed: int = 0,
) -> dict[str, torch.Tensor]:
    """Run the model, and return the importance of its linear, convolutional and embedding layers.

    The result can be passed as `importance=` to `analyze`, `survey` and `plan`. It always has the mean square
    of each input channel. It also has the loss's sensitivity to each output channel if there is a `loss`, or
    if the model's output has `logits`, from which labels are then drawn. The model is left as it was.

    Args:
        model: It runs in evaluation mode, on its own device.
        batches: Each is a tensor, a tuple of arguments or a dict of keyword arguments for the model.
            Batches that hold labels too need a `loss`. An `attention_mask` leaves out the padding.
        output: Where to write an importance file too, which the window and the command line read.
        loss: A function of the model and a batch, which runs the model and returns a scalar.
        seed: The seed of the labels that are drawn.
    """
    if not isinstance(model, torch.nn.Module):
        raise _engine.Error(f"calibrate takes a torch.nn.Module, not a {type(model).__name__}")
    if output is not None:
        _engine.check_importance_target(os.fsdecode(output))
    is_one_batch = isinstance(batches, torch.Tensor) or hasattr(batches, "keys")
    importance = measure_importance(model, [batches] if is_one_batch else batches, loss, seed)
    if not importance:
        raise _engine.Error("no linear, convolutional or embedding layer has run; are there any batches?")
    for name, values in importance.items():
        if not values.isfinite().all():
            raise _engine.Error(f"{name} is not finite, so the model or a batch has NaN or infinity")
    weights = model.named_parameters()
    if left := [name for name, weight in weights if weight.ndim > 1 and f"{name}.input" not in importance]:
        names = ", ".join(left[:3]) + (f" and {len(left) - 3} more" if len(left) > 3 else "")
        warnings.warn(f"no input was seen for {names}, so the importance leaves that out", stacklevel=2)
    if output is not None:
        _engine.save_importance(describe(importance, "importance"), os.fsdecode(output))
    return importance
