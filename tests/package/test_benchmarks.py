"""The benchmarks still run, and time what they say. No test here looks at a speed."""

import sys

import pytest

from microgpt import api
from microgpt.cli import flags
from microgpt.config import Config
from microgpt.data import embedded_names
from microgpt.text.modes import LINES
from scripts.benchmarks import inference, interfaces, runs, steps, timing

LIST = "\n".join(embedded_names()[:150])


def test_contenders_take_turns_and_get_their_own_times(monkeypatch):
    clock, order = [0.0], []
    monkeypatch.setattr(timing.time, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(timing.time, "sleep", lambda seconds: order.append("pause"))
    monkeypatch.setattr(timing.gc, "freeze", lambda: None)

    def taking(seconds):
        def work():
            clock[0] += seconds
            if order[-1] != seconds:
                order.append(seconds)

        return work

    times = timing.interleaved({"slow": taking(2), "quick": taking(0.01)}, rounds=2)
    assert times == pytest.approx({"slow": 2, "quick": 0.01})
    assert order == ["pause", 2, "pause", 0.01] * 2


def test_every_installed_engine_is_measured(monkeypatch, capsys):
    def once(contenders, rounds):
        return {name: (work(), 1.0)[1] for name, work in contenders.items()}

    monkeypatch.setattr(steps, "interleaved", once)
    if "torch" in steps.FAST:
        monkeypatch.setattr("torch.compile", lambda model: model)  # takes a minute
    steps.at_shape(LINES, LINES.split(LIST), Config(1, 1, 8, 2, 16), 4, rounds=1)
    out = capsys.readouterr().out
    assert all(f"  {name} " in out for name in steps.FAST)
    assert all(f"  {name}, llama, muon " in out for name in steps.FAST)
    assert ("padded PyTorch" in out) == ("torch" in steps.FAST)


def test_a_whole_run_on_a_grown_file(tmp_path, file, monkeypatch, capsys):
    grown = runs.grown(tmp_path / file(LIST), 1, tmp_path).read_text().split()
    assert len(set(grown)) == len(grown) > 100_000
    argv = ["runs", str(tmp_path / "data.txt"), "--curves", "--steps=2"]
    monkeypatch.setattr(sys, "argv", argv)
    runs.main()
    out = capsys.readouterr().out
    assert "data.txt: held out" in out and "2 steps [[" in out


def test_the_table_of_inference_holds_medians_of_turns(monkeypatch):
    order = []

    def run(job, name):
        if job == "bandwidth":
            return 1000
        order.append(name)
        rate = [1, 9, 2][order.count(name) - 1]
        return {"first_token": 7, "decode": rate, "weight_bytes": 100}

    monkeypatch.setattr(inference.time, "time", lambda: 5)
    table = inference.all_speeds(run, rounds=3)["programs"]
    assert order == inference.PROGRAMS * 3
    row = {"first_token": 2, "decode": 2, "weight_bytes": 100, "bandwidth_share": 0.2}
    assert table == dict.fromkeys(inference.PROGRAMS, row)


def test_every_command_and_every_public_call_is_timed():
    commands = {job.command.split()[0] for job in interfaces.JOBS if job.command}
    assert commands == {"--help", "--data", *flags.COMMANDS}
    called = {
        n for job in interfaces.JOBS if job.call for n in job.call.__code__.co_names
    }
    functions = {name for name in api.__all__ if name.islower()}
    methods = {
        name
        for kind in (api.Model, api.Conversation)
        for name, member in vars(kind).items()
        if callable(member) and not name.startswith("_")
    }
    assert {"train", "sample", "say"} <= functions | methods <= called


def test_a_job_is_timed_as_a_command_and_as_a_call(tmp_path, monkeypatch):
    monkeypatch.setattr(interfaces, "ENOUGH", 0)
    for size, n in interfaces.SIZES.items():
        interfaces.write_inputs(tmp_path / size, embedded_names()[:1000], LIST, n)
    api.train(tmp_path / "large/list", tmp_path / "words", steps=2, quiet=True)
    jobs = [job for job in interfaces.JOBS if job.name == "`eval --answers`"]
    *_, row = interfaces.table(tmp_path, jobs)
    name, size, *measured = row.strip("| ").split(" | ")
    assert name == jobs[0].name and 80 < int(size[1:]) < 120
    assert len(measured) == 3 and all(" to " in cell for cell in measured)
