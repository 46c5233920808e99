"""Run clang-tidy on every C++ file of a built tree: tidy.py BUILD_FOLDER [SOURCE_FOLDER...].

Nearly all of its time goes into Qt's and the standard library's headers, so many files are checked as one
translation unit: each unity batch of the build, the window's tests, and the other tests. The price is that a
file's private names must be unique within its unit.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Highway includes these files again for each vector target.
CHECKED_ALONE = "vector_"


@dataclass
class Unit:
    sources: dict[Path, None] = field(default_factory=dict)
    flags: dict[str, None] = field(default_factory=dict)


def preprocessor_flags(command: str) -> list[str]:
    words = shlex.split(command.replace("-isystem ", "-isystem"))
    return [word for word in words if word.startswith(("-I", "-D", "-isystem", "-std", "-fPIC"))]


def sources_in(file: Path, build: Path) -> list[Path]:
    """Return the project's own C++ files that compiling this one compiles."""
    if file.parent.name == "Unity":
        return [Path(path) for path in re.findall(r'#include "(.+)"', file.read_text())]
    return [file] if file.suffix == ".cpp" and not file.is_relative_to(build) else []


def unit_name(source: Path, entry: dict[str, str]) -> str:
    # The stand-in compiles a file of the engine a second time, against other headers.
    if "stand_in/include" in entry["command"]:
        return "tests/stand_in/gpu"
    if source.name.startswith(CHECKED_ALONE):
        return str(source.relative_to(ROOT))
    folder = source.parent.relative_to(ROOT)
    if folder.parts[0] == "tests":
        return "tests/ui" if folder.parts[1] == "ui" else "tests"
    compiled = Path(entry["file"])
    return f"{compiled.parents[1].stem}/{compiled.stem}" if compiled != source else str(folder)


def find_units(build: Path, folders: list[Path]) -> dict[str, Unit]:
    units: dict[str, Unit] = defaultdict(Unit)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        for source in sources_in(Path(entry["file"]), build):
            if any(source.is_relative_to(folder) for folder in folders):
                unit = units[unit_name(source, entry)]
                unit.sources[source] = None
                unit.flags |= dict.fromkeys(preprocessor_flags(entry["command"]))
    return units


def check(build: Path, name: str, unit: Unit) -> bool:
    joined = build / "tidy" / f"{name.replace('/', '-')}.cpp"
    joined.parent.mkdir(exist_ok=True)
    joined.write_text(
        "".join(
            f'#undef main\n#define main main_{number}\n#include "{source}"  // NOLINT\n'
            for number, source in enumerate(unit.sources)
        )
    )
    command = [
        "clang-tidy-19",
        "--quiet",
        f"--config-file={ROOT}/.clang-tidy",
        str(joined),
        "--",
        *unit.flags,
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    units = find_units(build, [ROOT / folder for folder in sys.argv[2:]] or [ROOT])
    largest_first = sorted(units, key=lambda name: -len(units[name].sources))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda name: check(build, name, units[name]), largest_first))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} units are clean")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
