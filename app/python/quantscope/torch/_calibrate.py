"""Importance for any PyTorch model."""

import os
from collections.abc import Iterable
from typing import Any

import torch

from .. import _engine
from .._sources import Importance, describe
from ._fisher import Loss, measure_importance


def calibrate(
    model: torch.nn.Module,
    batches: Iterable[Any],
    output: str | os.PathLike[str] | None = None,
    *,
    loss: Loss | None = None,
    seed: int = 0,
) -> Importance:
    """Run the model, and return the importance of its linear, convolutional and embedding layers.

    The result can be passed as `importance=` to `analyze`, `survey` and `plan`. It always has the mean square
    of each input channel. It also has the loss's sensitivity to each output channel if there is a `loss`, or
    if the model's output has `logits`, from which labels are then drawn. The model is left as it was.

    Args:
        model: It runs in evaluation mode, on its own device.
        batches: Each is a tensor, a tuple of arguments or a dict of keyword arguments for the model.
        output: Where to write an importance file too, which the window and the command line read.
        loss: A function of the model and a batch, which runs the model and returns a scalar.
        seed: The seed of the labels that are drawn.
    """
    if not isinstance(model, torch.nn.Module):
        raise _engine.Error(f"calibrate takes a torch.nn.Module, not a {type(model).__name__}")
    if output is not None:
        _engine.check_importance_target(os.fsdecode(output))
    is_one_batch = isinstance(batches, torch.Tensor) or hasattr(batches, "keys")
    importance = Importance(measure_importance(model, [batches] if is_one_batch else batches, loss, seed))
    if not importance:
        raise _engine.Error("no linear, convolutional or embedding layer has run; are there any batches?")
    for name, values in importance.items():
        if not values.isfinite().all():
            raise _engine.Error(f"{name} is not finite, so the model or a batch has NaN or infinity")
    if output is not None:
        _engine.save_importance(describe(importance, "importance"), os.fsdecode(output))
    return importance
