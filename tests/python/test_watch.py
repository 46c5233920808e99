"""The log of a training run."""

import copy
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import quantscope

torch = pytest.importorskip("torch")


def new_run(kind=torch.optim.AdamW):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(128, 64), torch.nn.Tanh(), torch.nn.Linear(64, 128))
    return model, kind(model.parameters(), lr=0.01)


def train(model, optimizer, steps):
    for _ in range(steps):
        x = torch.randn(16, 128)
        optimizer.zero_grad()
        (model(x) - x).square().mean().backward()
        optimizer.step()


def steps_in(log):
    return sorted(set(quantscope.watch(log).table["step"]))


def test_a_record_has_the_figures_of_the_three_commands():
    model, optimizer = new_run()
    with quantscope.torch.watch(model, optimizer, "run.jsonl", every=5, formats=["nf4"], bits=2):
        assert quantscope.watch("run.jsonl").finding == "The log has no record yet."
        train(model, optimizer, 10)
    table = quantscope.watch("run.jsonl", tensor="2.weight").table
    assert table["step"] == [5, 5, 5, 10, 10, 10]
    weight = model[2].weight
    assert table["sqnr_db"][3] == quantscope.analyze(weight, formats=["nf4"]).table["sqnr_db"][0]
    step = 2 * weight.abs().mean()
    assert table["dead_share"][4] == pytest.approx(
        ((weight <= -2 * step) | (weight >= step)).float().mean().item()
    )
    state = quantscope.adam_state({"w": optimizer.state[weight]}, optimizers=["adam8-bnb"]).table
    assert table["update_error"][5] == state["update_error"][0] > 0
    train(model, optimizer, 5)
    assert steps_in("run.jsonl") == [5, 10]


def test_watching_changes_no_weight():
    plain = new_run()
    train(*plain, 4)
    watched = new_run()
    quantscope.torch.watch(*watched, "run.jsonl", every=1)
    train(*watched, 4)
    torch.testing.assert_close(watched[0].state_dict(), plain[0].state_dict(), rtol=0, atol=0)


def test_a_killed_run_leaves_its_records_and_a_resumed_one_goes_on():
    code = "from test_watch import *\nrun = new_run()\nquantscope.torch.watch(*run, 'run.jsonl', every=2)\n"
    code += "train(*run, 7)\nos.kill(os.getpid(), signal.SIGKILL)"
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    killed = subprocess.run(
        [sys.executable, "-B", "-c", code], env=os.environ | {"PYTHONPATH": path}, check=False
    )
    assert killed.returncode == -signal.SIGKILL
    assert steps_in("run.jsonl") == [2, 4, 6]
    os.truncate("run.jsonl", os.path.getsize("run.jsonl") - 20)
    assert steps_in("run.jsonl") == [2, 4]

    earlier = new_run()
    train(*earlier, 3)
    model, optimizer = new_run()
    quantscope.torch.watch(model, optimizer, "run.jsonl", every=5)
    optimizer.load_state_dict(copy.deepcopy(earlier[1].state_dict()))
    train(model, optimizer, 7)
    assert steps_in("run.jsonl") == [2, 5, 10]


def test_an_optimizer_without_moments_is_named():
    model, optimizer = new_run(torch.optim.SGD)
    quantscope.torch.watch(model, optimizer, "run.jsonl", every=1)
    train(model, optimizer, 1)
    result = quantscope.watch("run.jsonl")
    assert result.table["variant"] == ["nf4", "int8:block=row", "lsq-paper"]
    assert "no moments" in result.warnings[0]


def test_another_file_is_refused_and_a_lost_log_does_not_end_the_training():
    Path("notes.jsonl").write_text('{"loss": 1}\n')
    with pytest.raises(quantscope.Error, match="is not the log"):
        quantscope.torch.watch(*new_run(), "notes.jsonl")
    assert Path("notes.jsonl").read_text() == '{"loss": 1}\n'
    run = new_run()
    quantscope.torch.watch(*run, "run.jsonl", every=1)
    os.remove("run.jsonl")
    os.mkdir("run.jsonl")
    with pytest.warns(UserWarning, match="no record of step 1"):
        train(*run, 1)
    os.rmdir("run.jsonl")
    train(*run, 1)
    assert steps_in("run.jsonl") == [2]


def test_a_second_watcher_replaces_the_first_and_sgd_resumes_from_a_given_step():
    model, optimizer = new_run(torch.optim.SGD)
    quantscope.torch.watch(model, optimizer, "run.jsonl", every=1, include=["0.*"])
    train(model, optimizer, 2)
    quantscope.torch.watch(model, optimizer, "run.jsonl", every=2, step=2, include=["2.*"])
    train(model, optimizer, 2)
    table = quantscope.watch("run.jsonl", by="tensor").table
    assert set(zip(table["step"], table["tensor"], strict=True)) == {
        (1, "0.weight"),
        (2, "0.weight"),
        (4, "2.weight"),
    }


def test_a_diverged_run_says_since_when():
    model, optimizer = new_run()
    quantscope.torch.watch(model, optimizer, "run.jsonl", every=1)
    train(model, optimizer, 1)
    model[0].weight.data[0, 0] = float("nan")
    train(model, optimizer, 2)
    assert any(
        text.startswith("Since step 2: Some weights") for text in quantscope.watch("run.jsonl").warnings
    )
