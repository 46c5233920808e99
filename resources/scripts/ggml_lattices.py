"""Print engine/formats/gguf/lattice_tables.h from the tables of the gguf package."""

import textwrap

from gguf import quants

TABLES = {
    "kIq1Points": quants.IQ1_S,
    "kIq2XxsPoints": quants.IQ2_XXS,
    "kIq2XsPoints": quants.IQ2_XS,
    "kIq2SPoints": quants.IQ2_S,
    "kIq3XxsPoints": quants.IQ3_XXS,
    "kIq3SPoints": quants.IQ3_S,
}
HEAD = """\
// The points that GGUF's IQ1, IQ2 and IQ3 types choose from. These tables are ggml's, under the MIT licence
// in resources/data/README.md. resources/scripts/ggml_lattices.py writes this file.
//
// A point is a 16-bit number in four hexadecimal digits. It has eight fields of two bits or, in IQ3, four
// fields of four bits, with the first coordinate lowest. A field is an index into the type's levels.
#pragma once

#include <string_view>

namespace quantscope::gguf {
"""


def digits_of(levels: tuple[int, ...], point: list[float]) -> str:
    bits = 16 // len(point)
    return f"{sum(levels.index(int(value)) << (bits * i) for i, value in enumerate(point)):04x}"


def main() -> None:
    print(HEAD)
    for name, kind in TABLES.items():
        kind.init_grid()
        digits = "".join(digits_of(kind.grid_map, point) for point in kind.grid[0, 0].tolist())
        lines = "\n".join(f'    "{line}"' for line in textwrap.wrap(digits, 100))
        print(f"inline constexpr std::string_view {name} =\n{lines};\n")
    print("}  // namespace quantscope::gguf")


if __name__ == "__main__":
    main()
