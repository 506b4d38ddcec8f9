"""Checks that asks and tells across many tuners leave nothing behind. Linux only.

    pip install './python[optuna]'
    python benches/sampler_leaks.py

After a warm-up come 10,000 asks and tells: 400 tuners and 100 Optuna studies of 20 trials each.
"""

import gc
import os
import sys
import tempfile
from pathlib import Path

import optuna

from scot_tuner import History, Tuner
from scot_tuner.optuna import ScotSampler

SPACE = {"x": {"type": "float", "low": 0, "high": 1}, "n": {"type": "int", "low": 1, "high": 9}}
TRIALS = 20
#: Under 50 bytes a trial, which is less than one lost dict or setting.
ALLOWED_GROWTH = {"resident kB": 480, "Python objects": 200, "open files": 0}


def objective(trial: optuna.Trial) -> float:
    return trial.suggest_float("x", 0, 1) * trial.suggest_int("n", 1, 9)


def five_tasks(history: History) -> None:
    for task in "abcd":
        tuner = Tuner("study", SPACE, task=task, history=history)
        for _ in range(TRIALS):
            if trial := tuner.ask():
                tuner.tell(trial, trial["params"]["x"] * trial["params"]["n"])
    optuna.create_study(sampler=ScotSampler(history, "study", "e")).optimize(objective, TRIALS)


def held_after(histories: int) -> dict[str, int]:
    for index in range(histories):
        with tempfile.TemporaryDirectory() as folder:
            five_tasks(History(Path(folder, "history.db") if index % 10 == 0 else None))
        gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {
        "resident kB": pages * os.sysconf("SC_PAGE_SIZE") // 1024,
        "Python objects": sys.getallocatedblocks(),
        "open files": len(os.listdir("/proc/self/fd")),
    }


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    before, after = held_after(20), held_after(100)
    for name in before:
        print(f"{name:<16}{before[name]:>10} before{after[name] - before[name]:>+8} after")
    if any(after[name] - before[name] > allowed for name, allowed in ALLOWED_GROWTH.items()):
        raise SystemExit("something leaks")


if __name__ == "__main__":
    main()
