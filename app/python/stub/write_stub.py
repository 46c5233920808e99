"""Writes the type stub of the package that has just been built: write_stub.py OUTPUT."""

import inspect
import sys
import textwrap
from pathlib import Path

from quantscope._commands import FUNCTIONS

HEADER = """from collections.abc import Callable, Iterable
from os import PathLike

from . import torch as torch
from ._engine import Error as Error
from ._restore import restore as restore
from ._result import Figure as Figure
from ._result import Result as Result

__version__: str
"""


def stub_of(name: str) -> str:
    lines: list[str] = []
    for parameter in inspect.signature(FUNCTIONS[name]).parameters.values():
        if parameter.kind == parameter.KEYWORD_ONLY and "*" not in lines:
            lines.append("*")
        lines.append(f"{parameter.name}: {parameter.annotation} = {parameter.default}")
    parameters = "".join(f"    {line},\n" for line in lines)
    docstring = textwrap.indent(f'r"""{FUNCTIONS[name].__doc__}\n"""', "    ")
    return f"\ndef {name}(\n{parameters}) -> Result:\n{docstring}\n"


Path(sys.argv[1]).write_text(HEADER + "".join(map(stub_of, FUNCTIONS)), encoding="utf-8")
