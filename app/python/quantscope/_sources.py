"""Describes arrays, modules and state dicts to the engine, without copying their values."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._engine import Error

_TYPES = {
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    **{f"complex{bits}": f"c{bits}" for bits in (32, 64, 128)},
    "bool": "bool",
    "bfloat16": "bf16",
    "float8_e4m3fn": "f8_e4m3",
    "float8_e5m2": "f8_e5m2",
    "float8_e4m3fnuz": "f8_e4m3fnuz",
    "float8_e5m2fnuz": "f8_e5m2fnuz",
    "float8_e8m0fnu": "f8_e8m0",
}
_DLPACK_HOST = 1
_DEEPEST = 64


@dataclass
class Tensor:
    """It has an `array` in host memory, a function that fetches one, or a reason why it has neither."""

    name: str
    shape: tuple[int, ...]
    type: str
    array: object = None
    fetch: Callable[[], object] | None = None
    # On another device, these two tell which names are the same tensor.
    address: int = 0
    strides: tuple[int, ...] = ()
    unread_because: str = ""
    is_optimizer_state: bool = False


@dataclass
class Source:
    label: str
    tensors: list[Tensor] = field(default_factory=list)
    config: str = ""
    origin: str = ""


def is_torch_tensor(value: object) -> bool:
    # No tensor can exist unless its caller has imported PyTorch.
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray | np.generic) or all(
        hasattr(value, name) for name in ("__dlpack__", "dtype")
    )


def as_bits(array: Any) -> Any:
    """Return a view as integers, for which every version of DLPack has a type."""
    if isinstance(array, np.ndarray):
        return array if array.dtype.kind == "c" else array.view(f"u{array.itemsize}")
    torch = sys.modules["torch"]
    integers = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
    return array if array.is_complex() else array.view(integers[array.element_size()])


def _torch_obstacle(tensor: Any) -> str:
    torch = sys.modules["torch"]
    if tensor.is_meta:
        return "it is on the meta device, so it has no values"
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return f"it is a {type(tensor).__name__}; pass plain tensors, or a file that torch.save wrote"
    if tensor.is_quantized or tensor.layout != torch.strided:
        return "it is sparse or quantized; pass plain tensors, or a file that torch.save wrote"
    return ""


def describe_array(name: str, array: Any) -> Tensor:
    if isinstance(array, np.ma.MaskedArray) or getattr(array, "is_nested", False):
        raise Error(f"{name}: a masked or nested array is not read; pass a plain one")
    if is_torch_tensor(array) and sys.modules["torch"].nn.parameter.is_lazy(array):
        raise Error(f"{name} has no values yet; run the model once")
    if isinstance(array, np.ndarray | np.generic):
        array = np.asarray(array)
        # DLPack has neither a byte order nor strides that are no whole number of values.
        if not array.dtype.isnative or any(stride % max(array.itemsize, 1) for stride in array.strides):
            array = array.astype(array.dtype.newbyteorder("="))
    own_type = str(array.dtype).rpartition(".")[2]
    tensor = Tensor(name, tuple(array.shape), _TYPES.get(own_type, own_type))
    if is_torch_tensor(array):
        tensor.unread_because = _torch_obstacle(array)
        tensor.type = "meta" if array.is_meta else tensor.type
    if tensor.unread_because or own_type not in _TYPES:
        return tensor
    if is_torch_tensor(array):
        array = array.detach().resolve_conj().resolve_neg()
        if array.is_cpu:
            tensor.array = as_bits(array)
        else:
            tensor.address, tensor.strides = array.data_ptr(), array.stride()
            tensor.fetch = lambda: as_bits(array.cpu().contiguous())
    elif isinstance(array, np.ndarray):
        tensor.array = as_bits(array)
    elif array.__dlpack_device__()[0] == _DLPACK_HOST:
        tensor.array = array
    else:
        tensor.fetch = lambda: np.ascontiguousarray(np.from_dlpack(array, device="cpu"))
    return tensor


def _arrays_within(value: object, name: str, depth: int = 0) -> Iterator[Tensor]:
    """Name each array by the keys that lead to it, as in a file that torch.save wrote."""
    if depth > _DEEPEST:
        raise Error(f"the source is nested deeper than the limit of {_DEEPEST}")
    if is_array(value):
        yield describe_array(name or "tensor", value)
    elif callable(state_dict := getattr(value, "state_dict", None)):
        # torch.compile wraps a module, and puts this before each of its names.
        arrays = {str(key).replace("_orig_mod.", ""): item for key, item in state_dict().items()}
        yield from _arrays_within(arrays, name, depth + 1)
    elif isinstance(value, Iterator):
        items = list(value)
        is_named = all(isinstance(item, tuple) and len(item) == 2 for item in items)
        yield from _arrays_within(dict(items) if is_named else items, name, depth + 1)
    elif isinstance(value, Mapping | list | tuple):
        is_optimizer = isinstance(value, Mapping) and {"state", "param_groups"} <= value.keys()
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            for tensor in _arrays_within(item, f"{name}.{key}" if name else str(key), depth + 1):
                tensor.is_optimizer_state |= is_optimizer
                yield tensor


def describe(value: object, label: str, model: object = None) -> Source:
    """Describe the arrays in `value`. A model of `transformers` also lends its config and its tokenizer."""
    source = Source(f"memory:{label}", list(_arrays_within(value, "")))
    if not source.tensors and hasattr(value, "param_groups"):
        raise Error("the optimizer has no state yet; let it take a step")
    if not source.tensors:
        raise Error(
            f"the {type(value).__name__} holds no arrays; "
            "give a path, a spec, an array, a module or a state dict"
        )
    config: Any = getattr(value if model is None else model, "config", None)
    if hasattr(config, "to_json_string"):
        source.config = config.to_json_string(use_diff=False)
        source.origin = str(config.name_or_path)
    return source
