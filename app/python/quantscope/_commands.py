"""Makes a function of each command, from its table of fields."""

import inspect
import os
import textwrap
from collections.abc import Callable
from typing import Any

from . import _engine
from ._options import Field, errors_in_keywords, with_keywords
from ._progress import progress_display
from ._result import Result
from ._sources import Source, describe

_ANNOTATIONS = {
    "text": "str | float",
    "whole": "int",
    "quantity": "float | str",
    "real": "float",
    "path": "str | PathLike[str]",
    "tensors": "object",
}
_NEED_PLAIN_MODELS = {"activations", "calibrate", "compare", "evaluate", "export"}
# These belong to the call and not to the command. Each has an annotation, a default and its help.
_OF_THE_CALL = {
    "figures": ("bool", True, "False leaves out the figures and the further tables, which may save time"),
    "progress": (
        "bool | Callable[[float], object] | None",
        None,
        "Whether to show progress, or a function that takes the share that is done. "
        "Default: shown in a terminal or a notebook",
    ),
}


def _annotation(field: Field) -> str:
    if field.kind == "flag":
        return "bool"
    item = _ANNOTATIONS[field.type]
    return (
        item
        if item == "object"
        else f"Iterable[{item}] | None"
        if field.kind == "repeated"
        else f"{item} | None"
    )


def _signature(fields: list[Field]) -> inspect.Signature:
    kinds = {True: inspect.Parameter.POSITIONAL_OR_KEYWORD, False: inspect.Parameter.KEYWORD_ONLY}
    parameters = [
        inspect.Parameter(
            field.keyword,
            kinds[field.kind == "positional"],
            default=False if field.kind == "flag" else None,
            annotation=_annotation(field),
        )
        for field in sorted(fields, key=lambda field: field.kind != "positional")
    ]
    parameters += [
        inspect.Parameter(name, kinds[False], default=default, annotation=annotation)
        for name, (annotation, default, _) in _OF_THE_CALL.items()
    ]
    return inspect.Signature(parameters, return_annotation="Result")


def _docstring(summary: str, fields: list[Field]) -> str:
    in_memory = ". An array, a module or a state dict may take the place of a file"
    helps = {
        field.keyword: with_keywords(field.help, fields) + (in_memory if field.type == "tensors" else "")
        for field in fields
    }
    helps |= {name: text for name, (_, _, text) in _OF_THE_CALL.items()}
    lines = [
        textwrap.fill(f"{name}: {text}.", 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, text in helps.items()
    ]
    return "\n".join([summary + ".", "", "Args:", *lines])


def _lend(value: object, field: Field, sources: list[Source]) -> str:
    """Return the spec of a source. One in memory is named after its class, and is added to `sources`."""
    if isinstance(value, str | bytes | os.PathLike):
        return field.text(value)
    name = type(value).__name__
    is_taken = any(source.label == f"memory:{name}" for source in sources)
    sources.append(describe(value, f"{name}-{len(sources) + 1}" if is_taken else name))
    return sources[-1].label


def _has_adapters(value: Any) -> bool:
    return hasattr(value, "peft_config") and any(".base_layer." in name for name in value.state_dict())


def _make_function(command: str, summary: str, fields: list[Field]) -> Callable[..., Result]:
    signature = _signature(fields)
    aliases = {alias: field.keyword for field in fields for alias in field.spellings[1:]}
    name = command.replace(" ", "_")

    def function(*given: object, **keywords: Any) -> Result:
        for alias in [alias for alias in keywords if alias not in signature.parameters and alias in aliases]:
            if aliases[alias] not in keywords:
                keywords[aliases[alias]] = keywords.pop(alias)
        try:
            values = signature.bind(*given, **keywords).arguments
        except TypeError as failure:
            raise TypeError(f"{name}() {failure}") from None
        if name in _NEED_PLAIN_MODELS and any(_has_adapters(value) for value in values.values()):
            raise _engine.Error(f"{name} does not apply adapters; pass the result of merge_and_unload()")
        sources: list[Source] = []
        arguments = {
            field.name: [_lend(item, field, sources) for item in field.items(values.get(field.keyword))]
            if field.type == "tensors"
            else field.words(values.get(field.keyword))
            for field in fields
        }
        with errors_in_keywords(fields), progress_display(name, values.get("progress")) as progress:
            return Result(
                _engine.run(command, arguments, sources, bool(values.get("figures", True)), progress)
            )

    function.__name__ = function.__qualname__ = name
    function.__module__ = "quantscope"
    function.__doc__ = _docstring(summary, fields)
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


FUNCTIONS = {
    command.replace(" ", "_"): _make_function(command, summary, [Field(*field) for field in fields])
    for command, summary, fields in _engine.commands()
}
