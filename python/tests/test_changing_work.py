"""Random sequences of tuning, editing, new data, kills and resumes, through every front end."""

import json
import random
import subprocess
import sys
from pathlib import Path

import optuna
import pytest

from scot_tuner import History, Tuner
from scot_tuner.optuna import ScotSampler

SCOT = [sys.executable, "-m", "scot_tuner"]
SPACE = {"x": {"type": "float", "low": 0.0, "high": 1.0}}
SCRIPT = """# {comment}
if [ -e fuse ] && [ $(wc -c < calls) -ge $(cat fuse) ]; then kill -KILL $PPID; sleep 60; fi
echo >> calls
awk "BEGIN {{ printf \\"%.17g\\", ($1 - {centre}) ^ 2 + {offset} + $(wc -l < acme.csv) / 100 }}"
"""


class Killed(KeyboardInterrupt):
    pass


class World:
    """An objective and its data, which change."""

    def __init__(self, seed):
        self.random, self.rows, self.comment = random.Random(seed), 20, 0
        self.centre, self.offset = 0.5, 0.0
        Path("space.toml").write_text('[x]\ntype = "float"\nlow = 0.0\nhigh = 1.0\n')
        Path("calls").touch()
        self.write()

    def write(self):
        Path("train.sh").write_text(SCRIPT.format(**vars(self)))
        rows = (f"{row},{row * row % 7 + 0.5},{row % 2}\n" for row in range(self.rows - 1))
        Path("acme.csv").write_text("a,b,y\n" + "".join(f"0.{row}" for row in rows))

    def value(self, x):
        return (x - self.centre) ** 2 + self.offset + self.rows / 100

    def change(self):
        """True if results change with it."""
        kind = self.random.choice(["shift", "move", "data", "comment", "nothing", "nothing"])
        if kind == "shift":
            self.offset += self.random.choice([-1, 1]) * 10 ** self.random.uniform(-5, 0)
        elif kind == "move":
            self.centre = self.random.random()
        elif kind == "data":
            self.rows += 1
        self.comment += kind == "comment"
        self.write()
        return kind in ("shift", "move", "data")

    def by_command(self, fuse):
        Path("fuse").unlink(missing_ok=True)
        if fuse is not None:
            Path("fuse").write_text(str(Path("calls").stat().st_size + fuse))
        flags = f"--space space.toml --study s --task acme --history h.db --json --jobs {self.jobs}"
        flags += f" --trials {self.random.choice([6, 8])} --data acme.csv"
        # The script finds its fuse by itself, so scot does not watch that file.
        done = subprocess.run(
            [*SCOT, "tune", *flags.split(), "--", "sh", "train.sh", "{x}"], capture_output=True
        )
        assert done.returncode in ((0,) if fuse is None else (0, -9)), done.stderr.decode()
        if done.returncode == 0:
            task = json.loads(done.stdout)["tasks"][0]
            return task["best_params"], task["best_value"]

    def objective(self, fuse):
        calls = iter(range(99))

        def evaluate(x):
            if next(calls) == fuse:
                raise Killed
            return self.value(x)

        return evaluate

    def by_optuna(self, fuse):
        evaluate = self.objective(fuse)
        study = optuna.create_study(sampler=ScotSampler(history="h.db", study="s", task="acme"))
        try:
            study.optimize(lambda trial: evaluate(trial.suggest_float("x", 0, 1)), n_trials=5)
        except Killed:
            return None
        return study.best_params, study.best_value

    def by_tuner(self, fuse):
        # As a user's edit would, this changes the function's own code.
        code = f"lambda p: evaluate(p['x']) + 0 * {hash((self.centre, self.offset, self.rows))}"
        tuner = Tuner("s", SPACE, "minimize", task="acme", history="h.db")
        try:
            tuner.optimize(eval(code, {"evaluate": self.objective(fuse)}), 5)
        except Killed:
            return None
        return tuner.best()["params"], tuner.best()["value"]


@pytest.mark.filterwarnings("error::scot_tuner.ScotWarning")
@pytest.mark.parametrize("seed", range(12))
def test_the_best_is_always_todays_and_an_unchanged_task_is_never_split(
    seed, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    world, changes = World(seed), 1
    ways = [[world.by_command], [world.by_optuna], [world.by_tuner]]
    ways = [*ways, [way for (way,) in ways]][seed % 4]
    history, versions, rows = History("h.db"), 0, world.rows
    for _ in range(12):
        changes += world.change()
        world.jobs = world.random.choice([1, 3])
        way = world.random.choice(ways)
        if way == world.by_command:
            # Only the command is given the data, so to it new rows are still news.
            changes, rows = max(changes, world.rows != rows), world.rows
        reported = way(world.random.choice([None, None, 0, 1, 3]))
        added, versions = len(history.tasks("s")) - versions, len(history.tasks("s"))
        assert added <= changes
        if reported:
            stored = history.best("s", "acme")
            for params, value in (reported, (stored["params"], stored["value"])):
                assert value == pytest.approx(world.value(params["x"]), rel=1e-9)
            changes = 0
        else:
            changes -= added
