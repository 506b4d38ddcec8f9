"""Two adapters read their framework's stack frames. These fail when what they read there moves."""

import json
import subprocess
import sys
from pathlib import Path

import optuna
import pytest

from scot_tuner.optuna import ScotSampler


def test_optuna_still_holds_the_objectives_exception():
    def raising(error):
        def objective(trial):
            trial.suggest_float("x", 0, 1)
            raise error

        return objective

    study = optuna.create_study(sampler=ScotSampler(task="t"))
    study.optimize(raising(OSError("full")), 1, catch=OSError)
    with pytest.raises(KeyboardInterrupt):
        study.optimize(raising(KeyboardInterrupt), 1)
    trial = study.ask()
    try:
        raising(MemoryError())(trial)
    except MemoryError:
        study.tell(trial, state=optuna.trial.TrialState.FAIL)
    stored = study.sampler.history.trials("default", "t")
    assert [own["failure"] for own in stored] == ["OSError('full')", "MemoryError()"]
    assert study.trials[2].params == study.trials[1].params


def test_ray_still_shows_which_trials_its_scheduler_stopped(tmp_path):
    command = [sys.executable, Path(__file__).with_name("ray_scheduler.py"), tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "ends.json").read_text()) == {
        "whole": ["complete", 8],
        "laggard": ["stopped", 2],
        "meets-stop": ["complete", 1],
        "done": ["complete", 1],
    }
