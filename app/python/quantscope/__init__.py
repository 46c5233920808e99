"""QuantScope measures what low-precision formats and optimizers do to your model.

Each command of `quantscope-cli` is a function here, such as `analyze` or `adam_state`. `quantscope.torch`
has the functions that take part in training. Its `watch` writes the log that `watch` here reads, and its
`calibrate` runs any PyTorch model, whereas `calibrate` here runs the model in the engine.
"""

from ._commands import FUNCTIONS as _FUNCTIONS
from ._engine import Error
from ._engine import version as __version__
from ._restore import restore
from ._result import Figure, Result

globals().update(_FUNCTIONS)
# `list` is left out, because `from quantscope import *` must not replace Python's own.
__all__ = ["Error", "Figure", "Result", "__version__", "restore"]
__all__ += [name for name in _FUNCTIONS if name != "list"]


def __getattr__(name: str) -> object:
    import importlib.util

    # PyTorch is slow to import, and may be absent.
    if name == "torch" and importlib.util.find_spec("torch") is not None:
        return importlib.import_module(".torch", __name__)
    hint = ", because PyTorch is not installed" if name == "torch" else ""
    raise AttributeError(f"module 'quantscope' has no attribute {name!r}{hint}")
