"""What a command returns, and how a notebook shows it."""

import base64
import os
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

from . import _engine

if TYPE_CHECKING:
    import pandas

_SHOWN_ROWS = 20
_SHOWN_FIGURES = 2


@dataclass(frozen=True, repr=False)
class Figure:
    """One chart of a result. `svg` is a whole SVG file."""

    name: str
    title: str
    svg: str

    def __repr__(self) -> str:
        return f"<Figure {self.name!r}: {self.title}>"

    def _repr_html_(self) -> str:
        # As an image, its ids cannot clash with those of another chart on the page.
        data = base64.b64encode(self.svg.encode()).decode()
        return f'<img alt="{escape(self.title)}" width="640" src="data:image/svg+xml;base64,{data}">'


class Result:
    """The answer of a command.

    Attributes:
        finding: The answer, in sentences.
        warnings: What should make you doubt that answer.
        notes: What it rests on.
        backend: What computed it, such as `cpu`.
    """

    def __init__(self, made: _engine.Result) -> None:
        self._made = made
        self.finding = made.finding()
        self.warnings = made.warnings()
        self.notes = made.notes()
        self.backend = made.backend()

    @cached_property
    def table(self) -> dict[str, list[Any]]:
        """The table that the command line prints, as a list for each column. An empty cell is None."""
        return self._made.columns(0)

    @cached_property
    def tables(self) -> dict[str, dict[str, list[Any]]]:
        """That table and any further ones, such as the totals, by name."""
        return {name: self._made.columns(place) for place, (name, _) in enumerate(self._made.tables())}

    @cached_property
    def figures(self) -> list[Figure]:
        """The charts of the command's page."""
        return [Figure(*figure) for figure in self._made.figures()]

    def to_pandas(self, table: str | None = None) -> "pandas.DataFrame":
        """Return the main table, or the one of this name, as a DataFrame."""
        if table is not None and table not in self.tables:
            raise _engine.Error(f"there is no table {table!r}; the tables are {', '.join(self.tables)}")
        import pandas

        return pandas.DataFrame(self.table if table is None else self.tables[table])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Add the result to a new or existing workspace, which the window opens."""
        self._made.save(os.fsdecode(path))

    def _shown(self) -> tuple[list[list[str]], str]:
        rows = self._made.tables()[0][1]
        lines = [line for line in self._made.shown_rows(_SHOWN_ROWS) if line]
        return lines, f"The first {_SHOWN_ROWS} of {rows:,} rows." if rows > _SHOWN_ROWS else ""

    def __repr__(self) -> str:
        lines, extent = self._shown()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        warnings = [f"Warning: {text}" for text in self.warnings]
        return _readable(
            "\n\n".join(filter(None, [self.finding, *warnings, table, extent, " ".join(self.notes)]))
        )

    def _repr_html_(self) -> str:
        def paragraph(text: str, style: str) -> str:
            return f'<p style="white-space:pre-line;{style}">{escape(text)}</p>' if text else ""

        lines, extent = self._shown()
        rows = [
            "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in line) + "</tr>"
            for tag, line in zip(["th"] + ["td"] * len(lines), lines, strict=False)
        ]
        charts = [figure._repr_html_() for figure in self.figures]
        if more := charts[_SHOWN_FIGURES:]:
            charts[_SHOWN_FIGURES:] = [f"<details><summary>More charts</summary>{''.join(more)}</details>"]
        parts = [
            paragraph(self.finding, "font-size:1.1em"),
            *(paragraph(text, "border-left:3px solid #e69f00;padding-left:8px") for text in self.warnings),
            *charts,
            f"<table>{''.join(rows)}</table>",
            paragraph(" ".join([extent, *self.notes]).strip(), "opacity:0.7"),
        ]
        # These classes keep a notebook from reading the dollar signs in a name as mathematics.
        return _readable(f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>')


def _readable(text: str) -> str:
    """Spell out the bytes of a name that are not UTF-8, which could not be printed."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
