"""Fake quantization as an autograd function."""

import functools
import warnings
from typing import Any

import torch
from torch import Tensor

from .. import _engine
from .._options import arguments_of, errors_in_keywords, plain_fields


@functools.lru_cache(maxsize=256)
def _quantizer_for(**settings: object) -> _engine.AutogradQuantizer:
    with errors_in_keywords(plain_fields(settings)):
        return _engine.AutogradQuantizer(arguments_of(**settings))


def _as_matrix(tensor: Tensor, *, copy: bool = False) -> Tensor:
    on_host = tensor.detach().to("cpu", torch.float32, copy=copy).resolve_neg().contiguous()
    rows = len(tensor) if tensor.ndim > 1 and tensor.numel() > 0 else 1
    return on_host.view(rows, tensor.numel() // rows)


def _numbers(tensor: Tensor | None) -> list[float]:
    return [] if tensor is None else list(tensor.detach().flatten().tolist())


def _shaped_as(numbers: list[float], tensor: Tensor | None) -> Tensor | None:
    if tensor is None:
        return None
    return torch.tensor(numbers, dtype=tensor.dtype, device=tensor.device).view(tensor.shape)


class _FakeQuantize(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        x: Tensor,
        scale: Tensor | None,
        offset: Tensor | None,
        quantizer: _engine.AutogradQuantizer,
    ) -> Tensor:
        seed = int(torch.randint(2**62, (), device="cpu")) if quantizer.is_stochastic() else 0
        values = _as_matrix(x)
        out = torch.empty(x.shape, dtype=torch.float32, device="cpu")
        steps = quantizer.forward(values, out.view(values.shape), _numbers(scale), _numbers(offset), seed)
        context.save_for_backward(x, scale, offset)
        context.call = quantizer, steps, seed
        return out.to(x.device, x.dtype)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        x, scale, offset = context.saved_tensors
        quantizer, steps, seed = context.call
        gradient = _as_matrix(upstream, copy=True)
        of_steps, of_offsets = quantizer.backward(
            _as_matrix(x), gradient, steps or _numbers(scale), _numbers(offset), seed
        )
        of_x = gradient.view(x.shape).to(x.device, x.dtype)
        return of_x, _shaped_as(of_steps, scale), _shaped_as(of_offsets, offset), None


def fake_quantize(
    x: Tensor,
    quantizer: str = "int",
    *,
    bits: int | None = None,
    estimator: str | None = None,
    formula: str | None = None,
    scale_formula: str | None = None,
    scale: Tensor | float | None = None,
    offset: Tensor | float | None = None,
    per: str = "tensor",
    delta: float | None = None,
) -> Tensor:
    """Round `x` in the forward pass, and pass a straight-through gradient back.

    It computes in float32 on the processor, so a tensor on a GPU is copied there and back.

    Args:
        x: A tensor of floats. Its first axis is the rows.
        quantizer: int, unsigned, binary, ternary, stochastic, or a format's spec such as `nf4`.
        bits: From 2 to 8, for int, unsigned and stochastic. Default: 3.
        estimator: One of the Gradients page, such as `lsq-paper`. Default: `standard`, the identity.
        formula: Your own gradient for x instead, such as `g*(abs(u)<=1)`.
        scale_formula: That formula's gradient for the scale. Default: 0.
        scale: The step, or one for each row. A tensor that requires a gradient gets the estimator's.
            Default: 2 mean|x| / sqrt(Qp), found anew in each call. A format chooses its own scales.
        offset: A shift of the grid, with as many values as `scale`, which LSQ+ learns.
        per: Which values share a step: `tensor` or `row`.
        delta: How strongly `ewgs-paper` scales the gradient, and a formula's `delta`. Default: 0.2.
    """
    if not isinstance(x, Tensor) or not x.is_floating_point():
        raise _engine.Error(
            f"x must be a tensor of floats, not {x.dtype if isinstance(x, Tensor) else type(x)}"
        )
    if not all(isinstance(text, str | None) for text in (quantizer, estimator, formula, scale_formula)):
        raise _engine.Error("the quantizer, the estimator and the formulas are each one string")
    if formula is not None and estimator is not None:
        raise _engine.Error("give an estimator or a formula, not both")
    engine = _quantizer_for(
        quantizer=quantizer,
        bits=bits,
        estimator=estimator,
        formula=formula if formula is None else f"mine={formula}",
        scale_formula=scale_formula if scale_formula is None else f"mine={scale_formula}",
        per=per,
        delta=delta,
    )
    steps = len(x) if per == "row" and x.ndim > 1 else 1
    if isinstance(scale, Tensor):
        if scale.numel() == steps > 1 and len(scale) != steps:
            raise _engine.Error(f"a scale for each row has the shape ({steps},) or ({steps}, 1)")
        if scale.requires_grad and not engine.learns_step():
            warnings.warn("this estimator gives the scale no gradient; lsq-paper does", stacklevel=2)
        if (scale <= 0).any():
            warnings.warn("a scale has fallen to 0 or below, and counts as 1e-8", stacklevel=2)
    elif scale is not None and not scale > 0:
        raise _engine.Error(f"the scale must be above 0, not {scale}")
    scale, offset = (
        given
        if given is None or isinstance(given, Tensor)
        else torch.full([steps], float(given), device="cpu")
        for given in (scale, offset)
    )
    rounded: Tensor = _FakeQuantize.apply(x, scale, offset, engine)
    return rounded
