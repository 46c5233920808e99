"""Hold the KV cache of `memory --scenario serve` to that of llama.cpp, whose programs must be on the path."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import GPT2, PROGRAM, SMOL, Verdicts, folder_of, table


def their_mebibytes(model, context, kind):
    command = [
        "llama-completion",
        "-m",
        model,
        "-c",
        context,
        "-ctk",
        kind,
        "-ctv",
        kind,
        "-fa",
        "on",
        "-n",
        1,
        "-p",
        "a",
        "-no-cnv",
        "-v",
    ]
    log = subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True, stdin=subprocess.DEVNULL
    ).stderr
    return float(re.findall(r"llama_kv_cache: size = +([\d.]+) MiB", log)[-1])


def main():
    verdicts = Verdicts()
    with tempfile.TemporaryDirectory() as folder:
        for name, contexts in ((SMOL, (256, 8192)), (GPT2, (1024,))):
            model = Path(folder) / f"{Path(name).name}.gguf"
            subprocess.run(
                [
                    PROGRAM,
                    "export",
                    folder_of(name),
                    "--runtime",
                    "llama.cpp",
                    "--format",
                    "f16",
                    "--output",
                    model,
                ],
                check=True,
            )
            for context in contexts:
                for kind in ("f16", "q8_0", "q4_0"):
                    ours = (
                        int(
                            table("memory", model, "--scenario", "serve", "--context", context, "--kv", kind)[
                                0
                            ]["kv_bytes"]
                        )
                        / 2**20
                    )
                    theirs = their_mebibytes(model, context, kind)
                    # llama.cpp prints two decimals.
                    verdicts.at_most(
                        f"{name}, {context} tokens of {kind}, gap in MiB",
                        abs(ours - theirs),
                        0.00501,
                        f"{theirs} MiB",
                    )
    sys.exit(verdicts.missed)


if __name__ == "__main__":
    main()
