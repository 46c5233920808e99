"""Turns keyword arguments into the text that the engine's field tables read."""

import keyword
import numbers
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from ._engine import Error
from ._sources import is_array

# These are no nouns, so they have no plural.
_VERBS = {"also", "at", "exclude", "include", "keep"}


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    type: str
    help: str = ""

    @property
    def spellings(self) -> list[str]:
        """The keyword comes first. An option that repeats also answers to its other number."""
        own = self.name.replace("-", "_") + ("_" if keyword.iskeyword(self.name) else "")
        plural = "axes" if own == "axis" else own if own.endswith("s") else own + "s"
        return [own] if self.kind != "repeated" else [own, plural] if own in _VERBS else [plural, own]

    @property
    def keyword(self) -> str:
        return self.spellings[0]

    def items(self, value: object) -> list[object]:
        """Return the values that were given. A single one needs no list, and a dict stands for NAME=VALUE."""
        if value is None:
            return []
        if self.kind != "repeated" or isinstance(value, str | bytes):
            return [value]
        if self.type == "tensors":
            return list(value) if isinstance(value, list | tuple) else [value]
        if isinstance(value, Mapping):
            return [f"{name}={self.text(item)}" for name, item in value.items()]
        return list(value) if isinstance(value, Iterable) else [value]

    def text(self, value: object) -> str:
        if isinstance(value, str | bytes | os.PathLike):
            text = os.fsdecode(value)
            if "\0" in text:
                raise Error(f"{self.keyword} has a NUL character")
            # A Path is a file even if it is named like a spec, such as `sample`.
            is_file = isinstance(value, os.PathLike) and self.type == "tensors" and "/" not in text
            return f"./{text}" if is_file else text
        if is_array(value) and np.ndim(value) == 0:  # type: ignore[arg-type]
            value = value.item()  # type: ignore[attr-defined]
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise Error(f"{self.keyword} cannot be a {type(value).__name__}")
        is_whole = isinstance(value, numbers.Integral) or (self.type != "real" and float(value).is_integer())
        return str(int(value)) if is_whole else repr(float(value))  # type: ignore[call-overload]

    def words(self, value: object) -> list[str]:
        if self.kind != "flag":
            return [self.text(item) for item in self.items(value)]
        if value is not None and not isinstance(value, bool | np.bool_):
            raise Error(f"{self.keyword} must be True or False")
        return ["on"] if value else []


def arguments_of(**values: object) -> dict[str, list[str]]:
    """Spell the options of a call that is no command. Each may be one value or a list."""
    fields = [Field(name.replace("_", "-"), "repeated", "text") for name in values]
    return {field.name: field.words(value) for field, value in zip(fields, values.values(), strict=True)}


def plain_fields(arguments: Iterable[str]) -> list[Field]:
    """Return fields whose keywords are these names, for `errors_in_keywords`."""
    return [Field(name, "value", "text") for name in arguments]


def with_keywords(text: str, fields: Iterable[Field]) -> str:
    """Spell the options in a sentence of the engine as Python does."""
    keywords = {field.name: field.keyword for field in fields}
    return re.sub(r"(?<![\w/'-])--([a-z][a-z0-9-]*)", lambda flag: keywords.get(flag[1], flag[0]), text)


@contextmanager
def errors_in_keywords(fields: Iterable[Field]) -> Iterator[None]:
    try:
        yield
    except Error as failure:
        raise Error(with_keywords(str(failure), fields)) from None
