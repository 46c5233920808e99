"""The functions that take part in a PyTorch program."""

from ._calibrate import calibrate
from ._fake_quantize import fake_quantize
from ._watch import Watcher, watch

__all__ = ["Watcher", "calibrate", "fake_quantize", "watch"]
