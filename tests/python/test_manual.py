"""Runs the examples of docs/python.md in order. A text block after one holds lines that it must print."""

import re

import pytest


def test_the_examples_print_what_the_manual_shows(root, capsys):
    pytest.importorskip("torch")
    page = (root / "docs/python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```(?:\s*```text\n(.*?)```)?", page, re.S)
    assert len(examples) >= 5
    names = {}
    for code, shown in examples:
        exec(code, names)
        assert capsys.readouterr().out.splitlines() == shown.splitlines(), code
