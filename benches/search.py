"""How well the default strategy searches, beside a release and Optuna, on the same seeds.

    python benches/search.py ../shared/data --release FOLDER --tuners scot,release,tpe,gp

FOLDER is where `pip install --target FOLDER` put the release's wheel. It prints the first
tuner's areas over the second's, or with `--each` every area and its last regret. Constants are
chosen on one half of the problems, and the other half only confirms. It goes on from its journal.

Needs onnxruntime, optuna and pandas, and torch for `gp`.
"""

import argparse
import hashlib
import json
import logging
import os
import re
import subprocess
import sys
import time
import warnings
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import NamedTuple

import hard_problems
import open_families
import optuna
import tables

from scot_tuner import _native

HALVES = {
    "choosing": {
        "open": ["bowl-4", "valley-8", "xgboost"],
        "table": ["svm", "xgboost", "lightgbm", "lcbench", "ppo"],
        "many": ["mixed-60", "flags-60"],
        "default": ["good-10", "poor-10"],
    },
    "confirming": {
        "open": ["bowl-7", "valley-5", "lcbench"],
        "table": ["adaboost", "taskset", "growing", "fcnet", "boosted-trees"],
        "many": ["mixed-100", "numbers-50"],
        "default": ["good-20", "poor-20"],
    },
}
#: A history of random trials, of the tuner's own, or none; as the protocols of `tables.py`.
HISTORIES = {"random": "history", "own": "in-order", "none": "none"}
#: So many runs make one unit of effort.
RUNS = {"open": 24, "table": 30, "many": 30, "default": 20}


class Problem(NamedTuple):
    half: str
    group: str
    history: str
    name: str


PROBLEMS = [
    Problem(half, group, history, name)
    for half, groups in HALVES.items()
    for group, names in groups.items()
    for history in (HISTORIES if group in ("open", "table") else ["none"])
    for name in names
]


def measure(problem: Problem, tuner: str, args: argparse.Namespace) -> list[float]:
    """The mean regret after each trial, or only at the end."""
    _, group, history, name = problem
    runs = args.effort * RUNS[group]
    if group == "open":
        tasks = open_families.family(name, args.data, args.scratch)
        return open_families.regrets(tasks, tuner, history, runs // open_families.TARGETS)
    if group != "table":
        run = hard_problems.many if group == "many" else hard_problems.from_default
        return [fmean(run(name, tuner, seed) for seed in range(runs))]
    folder = args.data / "tables" / name
    if tuner not in ("tpe", "gp"):
        return list(tables.replay(folder, HISTORIES[history], runs)["regret"])
    import optuna_tables

    seeds = range(tables.count_seeds(folder, runs))
    return optuna_tables.mean_regrets(folder, "trials", tuner, history, seeds)


@cache
def label(tuner: str) -> str:
    """What stands for a tuner in the journal, so that a new build is measured again."""
    if tuner != "scot":
        return tuner
    build = hashlib.sha256(Path(_native.__file__).read_bytes()).hexdigest()[:12]
    return build + os.environ.get("SCOT_CONSTANTS", "")


def results(tuner: str, args: argparse.Namespace) -> dict[Problem, list[float]]:
    """Measures whatever the journal lacks."""
    journal = args.scratch / "journal.jsonl"
    journal.touch()

    def read() -> dict[Problem, list[float]]:
        lines = map(json.loads, journal.read_text().splitlines())
        key = [label(tuner), args.effort]
        return {Problem(*own["problem"]): own["regret"] for own in lines if own["key"] == key}

    wanted = [own for own in PROBLEMS if re.search(args.only, " ".join(own))]
    known = read()
    missing = [own for own in wanted if own not in known]
    if missing and tuner == "release" and args.release not in Path(_native.__file__).parents:
        environment = os.environ | {"PYTHONPATH": str(args.release)}
        command = [sys.executable, *sys.argv, "--tuners", tuner]
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
        missing = []
    for problem in missing:
        began = time.process_time() + os.times().children_user
        regret = [round(own, 4) for own in measure(problem, tuner, args)]
        seconds = round(time.process_time() + os.times().children_user - began, 1)
        line = {"key": [label(tuner), args.effort], "problem": problem, "seconds": seconds}
        with journal.open("a") as file:
            print(json.dumps(line | {"regret": regret}), file=file)
    known = read()
    return {own: known[own] for own in wanted}


def show_each(by_tuner: dict[str, dict[Problem, list[float]]]) -> None:
    print("| Problem | History |", *(f"{tuner} |" for tuner in by_tuner))
    print("|---" * (len(by_tuner) + 2) + "|")
    for own in next(iter(by_tuner.values())):
        curves = (column[own] for column in by_tuner.values())
        cells = (f"{fmean(curve):.3g} ({curve[-1]:.2g}) |" for curve in curves)
        print(f"| {own.group} {own.name} | {own.history} |", *cells)


def show_ratios(own: dict[Problem, list[float]], other: dict[Problem, list[float]]) -> None:
    ratios: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for problem, curve in own.items():
        for half in (problem.half, "all"):
            ratios[problem[1:3]][half].append(fmean(curve) / fmean(other[problem]))
    print("| Problems | History | Choosing half | Confirming half | All |\n" + "|---" * 5 + "|")
    for (group, history), halves in ratios.items():
        means = (halves[half] and geometric_mean(halves[half]) for half in [*HALVES, "all"])
        print(f"| {group} | {history} |", *(f"{mean:.2f} |" if mean else "|" for mean in means))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with tables/ and surrogates/")
    parser.add_argument("--tuners", default="scot,tpe", help="of scot, release, tpe and gp")
    parser.add_argument("--release", type=lambda path: Path(path).absolute())
    parser.add_argument("--only", default="", help="a pattern for 'HALF GROUP HISTORY NAME'")
    parser.add_argument("--each", action="store_true")
    parser.add_argument("--effort", type=int, default=3, help="multiplies the seeds")
    parser.add_argument("--scratch", type=Path, default=Path("target/search"))
    args = parser.parse_args()
    if "release" in args.tuners and not args.release:
        parser.error("the tuner `release` needs --release")
    args.scratch.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    optuna.logging.disable_default_handler()
    logging.getLogger("scot_tuner").setLevel(logging.ERROR)
    by_tuner = {tuner: results(tuner, args) for tuner in args.tuners.split(",")}
    if args.each or len(by_tuner) != 2:
        show_each(by_tuner)
    else:
        show_ratios(*by_tuner.values())


if __name__ == "__main__":
    main()
