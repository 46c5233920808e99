"""Quantizes an array and restores it."""

import sys
from typing import Any, TypeVar

import numpy as np

from . import _engine
from ._sources import Source, as_bits, describe_array, is_array, is_torch_tensor

Array = TypeVar("Array")


def restore(array: Array, format: str, *, axis: int = 0) -> Array:
    """Return the array after a round trip through a format, with the same kind, shape, type and device.

    NaN and infinity stay as they are. No gradient passes: `quantscope.torch.fake_quantize` gives one.

    Args:
        array: A NumPy array or a PyTorch tensor of floats.
        format: A format's spec, such as `nf4` or `int8:block=row`.
        axis: The output axis. A row is one index of it, and blocks run along the rows.
    """
    given: Any = array
    is_torch = is_torch_tensor(given)
    if not is_array(given) or not (is_torch or isinstance(given, np.ndarray)):
        raise _engine.Error(f"restore takes a NumPy array or a PyTorch tensor, not a {type(array).__name__}")
    if not isinstance(format, str):
        raise _engine.Error(f"the format is a spec such as 'nf4', not a {type(format).__name__}")
    if axis != 0 and axis not in range(-given.ndim, given.ndim):
        raise _engine.Error(f"an array of shape {tuple(given.shape)} has no axis {axis}")
    library = sys.modules["torch"] if is_torch else np
    rows = library.moveaxis(given, axis, 0) if axis else given
    if is_torch:
        out = library.empty(rows.shape, dtype=rows.dtype, device="cpu")
    else:
        out = np.empty(rows.shape, rows.dtype.newbyteorder("="))
    tensor = describe_array("array", rows)
    if tensor.unread_because or tensor.type not in ("f64", "f32", "f16", "bf16"):
        cause = tensor.unread_because or f"it holds {given.dtype}, and not floats of 16, 32 or 64 bits"
        raise _engine.Error(f"the array cannot be restored: {cause}")
    _engine.restore(Source("memory:array", [tensor]), format, as_bits(out))
    out = library.moveaxis(out, 0, axis) if axis else out
    restored: Array = out.to(given.device) if is_torch else out
    return restored
