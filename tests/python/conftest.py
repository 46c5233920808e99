"""These tests need the package, and quantscope-cli in the build folder or where QUANTSCOPE_CLI says."""

import csv
import io
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def cell_of(text):
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text or None


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def cli():
    program = os.environ.get("QUANTSCOPE_CLI", ROOT / "build/release/bin/quantscope-cli")

    def run(*words):
        done = subprocess.run([program, *map(str, words)], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def cli_table(cli):
    def run(*words):
        heads, *rows = csv.reader(io.StringIO(cli(*words, "--csv", "-")))
        return {head: [cell_of(row[i]) for row in rows] for i, head in enumerate(heads)}

    return run


@pytest.fixture
def same_tables():
    """CSV does not tell the text "64" from the number."""

    def check(table, printed, but=()):
        assert list(table) == list(printed)
        for name in table.keys() - set(but):
            assert [cell_of(cell) if isinstance(cell, str) else cell for cell in table[name]] == printed[
                name
            ], name

    return check


@pytest.fixture
def gpt2():
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    torch.manual_seed(0)
    config = transformers.GPT2Config(n_layer=2, n_embd=64, n_head=2, vocab_size=256, n_positions=32)
    return transformers.GPT2LMHeadModel(config).eval()
