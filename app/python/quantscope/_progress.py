"""Shows the progress of a long call on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[float], object]


@contextmanager
def progress_display(title: str, wanted: bool | Progress | None) -> Iterator[Progress | None]:
    """Give the function that the engine reports to. The line appears after a second, and is then erased."""
    if wanted is None:
        wanted = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if callable(wanted) or not wanted:
        yield wanted or None
        return
    started = time.monotonic()
    due = started + 1
    width = 0

    def show(share: float) -> None:
        nonlocal due, width
        now = time.monotonic()
        if now < due:
            return
        due = now + 0.25
        left = f"{share:.0%}, {(now - started) * (1 - share) / share:.0f} s left" if share > 0 else "working"
        line = f"{title}: {left}".ljust(width)
        width = len(line)
        print("\r" + line, end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if width:
            print("\r" + " " * width, end="\r", file=sys.stderr, flush=True)
