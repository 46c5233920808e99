"""Keeps a log of a training run, which the window follows."""

import os
import warnings
import weakref
from collections.abc import Iterable, Mapping
from typing import Any

import torch

from .. import _engine
from .._options import arguments_of, errors_in_keywords, plain_fields
from .._sources import Source, describe

# The watcher of each log. A notebook's cell that is run again replaces the earlier one.
_WATCHERS: "weakref.WeakValueDictionary[str, Watcher]" = weakref.WeakValueDictionary()


class Watcher:
    """What `watch` returns. It stops at `close()`, or at the end of a `with` block.

    Attributes:
        step: The number of updates so far, which goes on from the optimizer's own count after a resume.
    """

    def __init__(
        self, model: torch.nn.Module, optimizer: Any, recorder: _engine.Recorder, every: int, step: int | None
    ) -> None:
        self._model = model
        self._optimizer = optimizer
        self._recorder = recorder
        self._every = every
        self._run_start = step
        self.step = step or 0
        self._hook = optimizer.register_step_post_hook(lambda *_: self._after_step())

    def record(self) -> None:
        """Write a record now, whatever the step."""
        if self._run_start is None:
            self.step = self._run_start = self._optimizer_steps()
        weights = {name.replace("_orig_mod.", ""): weight for name, weight in self._model.named_parameters()}
        by_name = {name: self._optimizer.state.get(weight, {}) for name, weight in weights.items()}
        state = Source("memory:optimizer")
        if any(isinstance(value, torch.Tensor) for own in by_name.values() for value in own.values()):
            state = describe(by_name, "optimizer")
        for tensor in state.tensors:
            tensor.is_optimizer_state = True
        given = self._optimizer.param_groups[0].get("eps")
        epsilon = given if isinstance(given, float) and given > 0 else 1e-8
        self._recorder.record(
            self.step, self._run_start, describe(weights, "model", self._model), state, epsilon
        )

    def close(self) -> None:
        """Stop recording. The log needs no closing, because each record is written whole."""
        self._hook.remove()

    def __enter__(self) -> "Watcher":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _optimizer_steps(self) -> int:
        states = (state for state in self._optimizer.state.values() if isinstance(state, Mapping))
        return max((int(state.get("step", 0)) for state in states), default=0)

    def _after_step(self) -> None:
        try:
            # A trainer may load the optimizer's state after `watch` was called, so it is read only now.
            if self._run_start is None:
                self.step = self._run_start = max(self._optimizer_steps() - 1, 0)
            self.step += 1
            if self.step % self._every == 0:
                self.record()
        except Exception as failure:  # Nothing here is worth the end of a training run.
            warnings.warn(f"QuantScope has no record of step {self.step}: {failure}", stacklevel=1)


def watch(
    model: torch.nn.Module,
    optimizer: torch.optim.Optimizer,
    path: str | os.PathLike[str],
    every: int = 50,
    *,
    step: int | None = None,
    formats: Iterable[str] | None = None,
    estimators: Iterable[str] | None = None,
    optimizers: Iterable[str] | None = None,
    quantizer: str | None = None,
    bits: int | None = None,
    per: str | None = None,
    include: Iterable[str] | None = None,
    exclude: Iterable[str] | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> Watcher:
    """Record each tensor's quantization error, dead share and optimizer risk while the model trains.

    It hooks into `optimizer.step()`, and changes nothing in the training. A record that cannot be written
    only gives a warning. `quantscope PATH` follows the log, and `quantscope.watch(path)` reads it.

    Args:
        model: Its parameters are measured.
        optimizer: Its moments are measured, if it has any like Adam's.
        path: The log. An existing log is added to, and any other file is refused.
        every: The number of updates from one record to the next.
        step: The updates that were made before. Default: the optimizer's own count, which SGD lacks.
        formats: As in `analyze`. Default: nf4 and int8:block=row.
        estimators: As in `ste_probe`, for the dead share. Default: lsq-paper.
        optimizers: As in `adam_state`. Default: adam8-bnb.
        quantizer: The grid of the dead share. Default: int.
        bits: The bits of that grid. Default: 3.
        per: Which values share its step: `tensor`, the default, or `row`.
        include: Only the tensors whose names match one of these globs.
        exclude: Leave out those that match.
        backend: auto, cpu, cuda or reference.
        threads: Default: one for each core.
    """
    # The optimizer of `accelerate` wraps the real one.
    real = getattr(optimizer, "optimizer", optimizer)
    if real is None:
        raise _engine.Error("there is no optimizer yet; under a Trainer, call watch in on_train_begin")
    if not isinstance(model, torch.nn.Module) or not isinstance(real, torch.optim.Optimizer):
        raise _engine.Error("watch takes a torch.nn.Module, its torch.optim.Optimizer and a path")
    if isinstance(every, bool) or not isinstance(every, int) or every < 1:
        raise _engine.Error(f"every must be a whole number of at least 1, not {every!r}")
    if step is not None and (not isinstance(step, int) or step < 0):
        raise _engine.Error(f"step must be a whole number, not {step!r}")
    trained = {id(weight) for group in real.param_groups for weight in group["params"]}
    if trained.isdisjoint(map(id, model.parameters())):
        warnings.warn("the optimizer holds no parameter of the model, so it is not measured", stacklevel=2)
    arguments = arguments_of(
        format=formats,
        estimator=estimators,
        optimizer=optimizers,
        quantizer=quantizer,
        bits=bits,
        per=per,
        include=include,
        exclude=exclude,
        backend=backend,
        threads=threads,
    )
    with errors_in_keywords(plain_fields(arguments)):
        recorder = _engine.Recorder(os.fsdecode(path), arguments)
    place = os.path.realpath(os.fsdecode(path))
    if earlier := _WATCHERS.get(place):
        earlier.close()
    _WATCHERS[place] = watcher = Watcher(model, real, recorder, every, step)
    return watcher
