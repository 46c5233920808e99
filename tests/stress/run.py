"""Large, changing and failing inputs and disks, against the built programs: run.py [FOLDER].

It needs 16 GB in that folder, and root for the full disk. It exits with the number of checks that failed.
"""

import csv
import json
import math
import os
import random
import signal
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BIN = Path(__file__).parents[2] / "build/release/bin"
CLI, WINDOW = BIN / "quantscope-cli", BIN / "quantscope"
failures = []


def report(name, passed, detail=""):
    print("passed" if passed else "FAILED", name, detail, sep=" | ", flush=True)
    if not passed:
        failures.append(name)


def write_model(path, count, shape):
    """bf16 values of -1, 0 and 1, which int8 holds exactly, and one of 127 at the very end of each tensor."""
    size = 2 * math.prod(shape)
    entries = {
        f"layers.{i // 50}.w{i % 50}.weight": {
            "dtype": "BF16",
            "shape": shape,
            "data_offsets": [i * size, (i + 1) * size],
        }
        for i in range(count)
    }
    header = json.dumps(entries).encode()
    piece = b"".join(random.Random(0).choices([b"\x80\xbf", b"\0\0", b"\x80\x3f"], k=1 << 20))
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(header)) + header)
        for _ in range(count):
            for first in range(0, size - 2, len(piece)):
                file.write(piece[: size - 2 - first])
            file.write(b"\xfe\x42")
    return path


def capped(*command):
    """Under 1 GB of writable memory. Gives the outcome, and its time and peak as text."""
    timed = ["prlimit", f"--data={10**9}", "/usr/bin/time", "-f", "%e s, %M kB", *command]
    done = subprocess.run(timed, capture_output=True, text=True, check=False)
    return done, done.stderr.splitlines()[-1]


def rows_of(done):
    return list(csv.DictReader(done.stdout.splitlines()))


def check_model(name, path, count, folder):
    saved = folder / f"{count}.quantscope"
    done, cost = capped(CLI, "analyze", path, "--csv", "-", "--save", saved)
    errors = [row["max_abs_error"] for row in rows_of(done) if row["format"] == "int8"]
    report(
        f"{name}: analyze --save",
        done.returncode == 0 and errors == ["0"] * count,
        f"{cost}, {saved.stat().st_size} bytes",
    )
    for page in ("model", "tensor"):
        done, cost = capped(WINDOW, saved, "--page", page, "--screenshot", folder / "window.png")
        report(f"{name}: the window's {page} page", done.returncode == 0, cost)
    packed = folder / "packed"
    done, cost = capped(CLI, "export", path, "--format", "int8", "--packed", "--output", packed)
    compared = rows_of(capped(CLI, "compare", path, packed, "--summary", "--csv", "-")[0])
    report(f"{name}: a packed export", done.returncode == 0 and compared[0]["sqnr_db"] == "inf", cost)
    packed.unlink()


def peak_bytes(cost):
    return int(cost.split()[-2]) * 1000


def check_mixed_export(path, count, folder):
    """The formats of the plan take turns at random, so that the reads have many sizes."""
    formats = ["nf4", "int8:block=row", "int4:block=32", "q8_0", "mxfp4", "int3:block=64", "q4_0", "fp8-e4m3"]
    chosen = random.Random(0).choices(formats, k=count)
    tensors = [
        {"name": f"layers.{i // 50}.w{i % 50}.weight", "shape": [16, 64], "axis": 0, "format": spec}
        for i, spec in enumerate(chosen)
    ]
    plan, packed = folder / "mixed.json", folder / "mixed.safetensors"
    plan.write_text(json.dumps({"quantscope_plan": 1, "tensors": tensors}))
    capped(CLI, "export", path, "--plan", plan, "--packed", "--output", packed)
    for threads in ("1", "16"):
        done, cost = capped(CLI, "compare", path, packed, "--threads", threads, "--csv", "-")
        is_whole = [row["status"] for row in rows_of(done)] == ["ok"] * count
        report(f"compare with a mixed export, {threads} threads", is_whole and peak_bytes(cost) < 400e6, cost)


def check_large_workspace(saved):
    size = saved.stat().st_size
    before = json.loads(saved.read_bytes())["results"]
    done, cost = capped(CLI, "memory", "--params", "7B", "--save", saved)
    is_whole = done.returncode == 0 and json.loads(saved.read_bytes())["results"][:-1] == before
    report(f"adding to a workspace of {size} bytes", is_whole and peak_bytes(cost) < 3 * size, cost)


def check_last_value(path):
    done, cost = capped(CLI, "inspect", path, "--view", "largest", "--csv", "-")
    top = rows_of(done)[0]
    report(
        "over 2^31 values: the last is found",
        (top["row"], top["column"], top["value"]) == ("32768", "65535", "127"),
        cost,
    )


def check_changes(path, folder):
    def replace():
        write_model(folder / "other", 1, [4, 4]).rename(path)

    changes = {
        "rewritten": path.touch,
        "cut": lambda: os.truncate(path, path.stat().st_size // 2),
        "replaced": replace,
    }
    for name, change in changes.items():
        write_model(path, 32, [4096, 4096])
        command = [CLI, "analyze", path, "--format", "q4_k", "--csv", folder / "changed.csv"]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        time.sleep(0.3)
        change()
        message = process.communicate()[1]
        is_refused = process.returncode == 1 and "changed while it was open" in message
        report(
            f"a file {name} while it is read",
            is_refused and not (folder / "changed.csv").exists(),
            message.strip(),
        )


def writes_of(path):
    return {
        "CSV": ["analyze", path, "--csv"],
        "workspace": ["analyze", path, "--save"],
        "plan": ["plan", path, "--bits", "9", "--format", "int8", "--output"],
        "restored export": ["export", path, "--format", "nf4", "--output"],
        "packed export": ["export", path, "--format", "nf4", "--packed", "--output"],
        "parameters": ["adam", "random:normal:2000000", "--steps", "1", "--optimizer", "adam8", "--output"],
    }


def check_writes(path, folder):
    disk = folder / "disk"
    disk.mkdir()
    is_small = (
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk], check=False).returncode == 0
    )
    for name, arguments in writes_of(path).items():
        command = [CLI, *arguments, disk / "out"]
        start = time.monotonic()
        subprocess.run(command, check=True, capture_output=True)
        seconds, size = time.monotonic() - start, (disk / "out").stat().st_size
        is_whole = True
        for share in range(1, 21):
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            time.sleep(seconds * share / 20)
            process.send_signal(signal.SIGKILL)
            process.wait()
            is_whole = is_whole and [file.stat().st_size for file in disk.iterdir()] == [size]
        report(f"{name}: 20 kills", is_whole)
        if is_small:
            before = (disk / "out").read_bytes()
            (disk / "filler").write_bytes(bytes(os.statvfs(disk).f_bavail * 4096 - 8192))
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            is_kept = (disk / "out").read_bytes() == before and len(list(disk.iterdir())) == 2
            report(
                f"{name}: a full disk", done.returncode == 1 and "No space left" in done.stderr and is_kept
            )
        else:
            print(f"not run | {name}: a full disk")
        for file in disk.iterdir():
            file.unlink()
    if is_small:
        subprocess.run(["umount", disk], check=True)


def main():
    with tempfile.TemporaryDirectory(dir=sys.argv[1] if len(sys.argv) > 1 else None) as name:
        folder = Path(name)
        path = folder / "model.safetensors"
        check_model("10 GB", write_model(path, 300, [4096, 4096]), 300, folder)
        check_model("over 2^31 values", write_model(path, 1, [32769, 65536]), 1, folder)
        check_last_value(path)
        check_model("50,000 tensors", write_model(path, 50_000, [16, 64]), 50_000, folder)
        check_mixed_export(path, 50_000, folder)
        check_large_workspace(folder / "50000.quantscope")
        check_changes(path, folder)
        check_writes(write_model(path, 2000, [64, 64]), folder)
    return len(failures)


if __name__ == "__main__":
    sys.exit(main())
