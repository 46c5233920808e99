"""The functions give the command line's figures, and need only NumPy."""

import inspect
import json
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import quantscope


@pytest.mark.parametrize(
    ("function", "keywords", "words"),
    [
        ("list", {"include": ["layers.0.*"]}, "list --include layers.0.*"),
        ("analyze", {"formats": ["nf4", "q4_0"], "seed": 3}, "analyze --format nf4 --format q4_0 --seed 3"),
        ("analyze", {"format": "nf4", "group_by": "role"}, "analyze --format nf4 --group-by role"),
        ("analyze", {"axes": {"embed.*": 1}, "no_presets": True}, "analyze --axis embed.*=1 --no-presets"),
        (
            "inspect",
            {"tensor": "embed.weight", "view": "codes"},
            "inspect --tensor embed.weight --view codes",
        ),
        ("plan", {"bits": 5.5}, "plan --bits 5.5"),
        ("evaluate", {"formats": ["nf4"], "windows": 1}, "evaluate --format nf4 --windows 1"),
        ("ste_curve", {"from_": -1, "to": 0.5, "points": 4}, "ste curve --from -1 --to 0.5 --points 4"),
        ("ste_probe", {"formulas": {"a": "g/2"}, "summary": True}, "ste probe --formula a=g/2 --summary"),
        ("adam", {"params": [5e3], "steps": np.int64(20)}, "adam --params 5000 --steps 20"),
        ("memory", {"params": "7B", "card_gib": 80}, "memory --params 7B --card-gib 80"),
    ],
)
def test_a_function_gives_the_table_of_its_command(function, keywords, words, cli_table, same_tables):
    same_tables(getattr(quantscope, function)(**keywords).table, cli_table(*words.split()))


def test_every_command_and_option_has_a_name_and_help(cli, root):
    commands = re.findall(r"^  ([a-z]+)  ", cli("--help").split("Subcommands:")[1].split("Sources:")[0], re.M)
    assert len(commands) > 15
    stub = Path(quantscope.__file__).with_suffix(".pyi").read_text()
    for command in {*commands, "ste curve", "ste probe", "ste learn", "ste train", "adam state"} - {"ste"}:
        function = getattr(quantscope, command.replace(" ", "_"))
        assert f"def {function.__name__}(" in stub
        keywords = inspect.signature(function).parameters
        assert all(f"\n    {keyword}: " in function.__doc__ for keyword in keywords)
        for flag in set(re.findall(r"^  --([a-z0-9-]+)", cli(*command.split(), "--help"), re.M)):
            name = flag.replace("-", "_")
            assert {name, name + "s", name + "_", name.replace("axis", "axes")} & set(keywords), flag


def test_the_stub_catches_a_wrong_call():
    pytest.importorskip("mypy")
    Path("use.py").write_text(
        "import quantscope\n"
        "quantscope.analyze('sample', formats=['nf4'], summary=True).finding.upper()\n"
        "quantscope.analyze('sample', summary='yes')\n"
    )
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "use.py"], capture_output=True, text=True, check=False
    )
    assert re.findall(r"^use.py:(\d+): error", checked.stdout, re.M) == ["3"], checked.stdout


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: quantscope.analyze("absent.safetensors"), "absent.safetensors"),
        (lambda: quantscope.analyze(Path("sample")), "No such file"),
        (lambda: quantscope.analyze(formats=["nf5"]), "nf5"),
        (lambda: quantscope.analyze(group_by="colour"), "^group_by"),
        (lambda: quantscope.analyze(summary="no"), "summary must be True or False"),
        (lambda: quantscope.analyze(threads=1.5), "^threads"),
        (lambda: quantscope.analyze(formats=[["nf4"]]), "formats cannot be a list"),
        (lambda: quantscope.analyze({"a": "b"}), "holds no arrays"),
        (lambda: quantscope.analyze("a\0b"), "NUL"),
        (lambda: quantscope.list().to_pandas("other"), "there is no table 'other'"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(quantscope.Error, match=message):
        call()


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match=r"analyze.*'fromats'"):
        quantscope.analyze(fromats=["nf4"])


def test_a_notebook_shows_the_finding_charts_and_table_as_text():
    result = quantscope.analyze(
        {"<b>$x$\udce9": np.ones((4, 64), np.float32) * np.arange(64)}, formats=["nf4"]
    )
    page = result._repr_html_()
    assert result.table["tensor"] == ["<b>$x$\udce9"]
    assert "<b>" not in page
    assert "<td>&lt;b&gt;$x$\\xe9</td>" in page
    assert page.count("<img") == len(result.figures) > 0
    assert result.figures[0].svg.rstrip().endswith("</svg>")
    assert "sqnr_db" in repr(result).encode().decode()


def test_pandas_gets_numbers():
    pytest.importorskip("pandas")
    frame = quantscope.analyze(formats=["bf16"], summary=True).to_pandas()
    assert frame["elements"].tolist() == [1_442_688]
    assert frame["sqnr_db"].dtype == np.float64


def test_results_on_arrays_are_saved_side_by_side_and_reported(cli):
    draws = np.random.default_rng(0)
    results = [quantscope.analyze(draws.standard_t(df, (64, 64)), formats=["nf4"]) for df in (2, 50)]
    for result in results:
        result.save(Path("work.quantscope"))
    assert [saved["finding"] for saved in json.loads(Path("work.quantscope").read_text())["results"]] == [
        result.finding for result in results
    ]
    cli("report", "work.quantscope", "--output", "report")
    assert len(list(Path("report").glob("02-*.svg"))) == len(results[1].figures)


def test_saving_replaces_no_other_file():
    Path("notes.txt").write_text("mine")
    with pytest.raises(quantscope.Error, match="not a workspace"):
        quantscope.list().save("notes.txt")
    assert Path("notes.txt").read_text() == "mine"


def test_a_long_call_reports_progress_lets_threads_run_and_stops_on_ctrl_c():
    shares = []

    def interrupt():
        while not any(shares):
            time.sleep(0.01)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    # This would take hours.
    with pytest.raises(KeyboardInterrupt):
        quantscope.analyze("random:normal:4000000x4000000", formats=["nf4"], progress=shares.append)
    assert 0 < shares[-1] < 1


def test_importing_needs_neither_pytorch_nor_pandas():
    code = "import quantscope, sys; quantscope.list(); print({'torch', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_daemon_thread_in_a_call_lets_python_exit():
    code = "import quantscope, threading, time\n"
    code += "source = 'random:normal:4000000x4000000'\n"
    code += "threading.Thread(target=quantscope.analyze, args=[source], daemon=True).start()\n"
    done = subprocess.run([sys.executable, "-c", code + "time.sleep(0.3)"], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


def test_an_array_does_not_take_the_place_of_a_workspaces_source():
    quantscope.analyze("random:normal:8x64", save="work.quantscope")
    quantscope.analyze(np.ones((8, 64)), save="work.quantscope")
    assert json.loads(Path("work.quantscope").read_text())["inputs"]["source"]["spec"] == "random:normal:8x64"


def test_options_that_repeat_keep_their_keywords():
    functions = [getattr(quantscope, name) for name in quantscope.__all__ if name[0].islower()]
    parameters = [each for function in functions for each in inspect.signature(function).parameters.values()]
    assert {each.name for each in parameters if str(each.annotation).startswith("Iterable")} >= {
        *("formats", "estimators", "optimizers", "formulas", "scale_formulas", "plans", "rules", "axes"),
        *("include", "exclude", "keep", "also", "at", "params", "times", "kernels", "backends", "sections"),
    }
