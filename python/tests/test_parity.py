"""Python beside the command that the wheel carries. tests/command/parity.rs adds Rust."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from scot_tuner import History, Tuner

pytestmark = pytest.mark.filterwarnings("ignore::scot_tuner.ScotWarning")

CALLS = [("acme", 200, 5), ("acme", 400, 5), ("globex", 300, 4), ("acme", 200, 7), ("acme", 400, 5)]


def scot(*arguments):
    command = [sys.executable, "-m", "scot_tuner", *arguments, "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def by_command(history, task, budget):
    flags = ["--study", "s", "--task", task, "--trials", str(budget), "--data", "data.csv"]
    command = [sys.executable, "-m", "scot_tuner", "tune", "--space", "space.toml", *flags]
    subprocess.run([*command, "--history", history, "--", "echo", "scot: {x}"], check=True)


def by_python(history, task, budget):
    frame = pd.read_csv("data.csv")
    data = (frame.iloc[:, :-1], frame.iloc[:, -1])
    tuner = Tuner("s", "space.toml", task=task, history=history, data=data, budget=budget)
    tuner.optimize(lambda params: params["x"], 99)


def test_the_same_calls_give_the_same_tasks_and_trials_as_the_data_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "space.toml").write_text("x = { type = 'float', low = 0.0, high = 1.0 }")
    for turn, (task, rows, budget) in enumerate(CALLS):
        lines = [
            f"{row % 17},{row * row % 31 / 7},{'uvw'[row % 5 % 3]},{row % 3}" for row in range(rows)
        ]
        (tmp_path / "data.csv").write_text("\n".join(["a,b,c,class", *lines]))
        by_command("command.db", task, budget)
        by_python("python.db", task, budget)
        [by_command, by_python][turn % 2]("both.db", task, budget)

    def contents(history):
        tasks = [task["name"] for task in history.tasks("s")]
        return {
            task: [(t["params"], t["value"]) for t in history.trials("s", task)] for task in tasks
        }

    expected = contents(History("command.db"))
    assert {task: len(trials) for task, trials in expected.items()} == {
        "acme@1": 7,
        "acme@2": 5,
        "globex": 4,
    }
    assert contents(History("python.db")) == expected
    # Code that is new to a task is checked, which takes a trial and splits nothing.
    both = History("both.db")
    assert list(contents(both)) == list(expected)
    for task, trials in expected.items():
        origins = [trial["origin"] for trial in both.trials("s", task)]
        before = [*origins, "rerun"].index("rerun")
        assert before >= 4 and contents(both)[task][:before] == trials[:before]


def test_the_wheel_tunes_a_learner_in_worker_processes_and_exports_and_reports(tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("a,class\n" + "".join(f"{row},{row // 30}\n" for row in range(60)))
    flags = ["--learner", "tree", "--trials", "3", "--trial-timeout", "60"]
    done = scot("tune", str(data), *flags, "--history", str(tmp_path / "h.db"))
    assert done["tasks"][0]["best_value"] > 0.9

    history, copy = History(tmp_path / "h.db"), History()
    assert history.export(tmp_path / "all.csv") == 3
    assert copy.import_file(tmp_path / "all.csv")["tasks"][0]["added"] == 3
    page = copy.report(done["study"], "data", output=tmp_path / "page.html")
    assert "<svg" in page and (tmp_path / "page.html").read_text() == page
    with pytest.raises(ValueError, match="the history itself"):
        history.export(tmp_path / "h.db")
