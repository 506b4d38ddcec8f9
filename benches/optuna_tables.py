"""Optuna's set-ups on the replay tables, by the protocols of `scot replay`.

    python benches/optuna_tables.py ../shared/data/tables benches/results/optuna.jsonl [SEEDS]

Each suggestion is snapped to the nearest row that has not been picked. "Winners" first enqueues
the best of 50 random rows of five other tasks. A run goes on from its journal.
"""

import json
import sys
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import pandas as pd
import tomllib
from numpy.typing import NDArray
from optuna._hypervolume import compute_hypervolume
from tables import SECOND_OBJECTIVE
from tuners import sampler, suggest

TRIALS, UNITS, MOST_TRIALS = 30, 20, 200
#: The protocol, the table and the set-up.
RUNS = [
    *(
        ("steps", t, s)
        for t in ("taskset", "lcbench-curves")
        for s in ("halving", "winners halving")
    ),
    *(("seconds", t, s) for t in ("lightgbm", "growing") for s in ("tpe", "winners")),
    *(("objectives", t, s) for t in ("lcbench", "lightgbm") for s in ("tpe", "nsga-ii")),
]

Array = NDArray[np.float64]


class Table:
    def __init__(self, folder: Path) -> None:
        self.name, self.space = folder.name, tomllib.loads((folder / "space.toml").read_text())
        rows = pd.read_csv(folder / "trials.csv")
        self.tasks = {name: own.reset_index(drop=True) for name, own in rows.groupby("task")}
        if (folder / "curves.csv.gz").exists():
            curves = pd.read_csv(folder / "curves.csv.gz").groupby("task")
            self.curves = {
                name: own.pivot(index="row", columns="step", values="loss").to_numpy()
                for name, own in curves
            }

    def place(self, settings: Any) -> Array:
        columns = []
        for name, own in self.space.items():
            if own["type"] == "choice":
                columns += [np.asarray(settings[name]) == value for value in own["values"]]
                continue
            scale = np.log if own.get("log") else np.asarray
            width = scale(own.get("high", 1)) - scale(own.get("low", 0))
            columns.append(scale(np.asarray(settings.get(name), float)) / width)
        return np.column_stack(columns)


def start(protocol: str, kind: str, past: list[pd.DataFrame], seed: int) -> optuna.Study:
    """`past` has the settings of some past tasks, each best first."""
    study = optuna.create_study(
        directions=["minimize"] * (2 if protocol == "objectives" else 1),
        sampler=sampler(kind, seed),
        pruner=optuna.pruners.SuccessiveHalvingPruner(),
    )
    for settings in past:
        winner = settings.head(1).dropna(axis=1).to_dict("records")[0]
        study.enqueue_trial({str(name): value for name, value in winner.items()})
    return study


def mean_regrets(folder: Path, protocol: str, kind: str, history: str, seeds: range) -> list[float]:
    """`history` is random, own or none. The first two enqueue the winners of five other tasks."""
    table, curves = Table(folder), []
    for seed in seeds:
        names, tuned = list(table.tasks), list[pd.DataFrame]()
        shuffled = history == "own" and table.name != "growing"
        order = np.random.default_rng(seed).permutation(len(names)).tolist()
        for index in order if shuffled else sorted(order):
            chance = np.random.default_rng(seed * 1000 + index)
            others = [rows for name, rows in table.tasks.items() if name != names[index]]
            drawn = chance.permutation(len(others))[: 5 if history == "random" else 0]
            past = [others[other].sample(50, random_state=chance) for other in drawn]
            past += tuned[-5:] if history == "own" else []
            ranked = [rows.sort_values("loss")[list(table.space)] for rows in past]
            study, picked = start(protocol, kind, ranked, seed * 1000 + index), list[int]()
            curves.append(regrets(table, names[index], protocol, study, picked))
            tuned.append(table.tasks[names[index]].iloc[picked])
    return list(np.mean(curves, axis=0))


def regrets(
    table: Table, task: str, protocol: str, study: optuna.Study, picked: list[int]
) -> list[float]:
    rows = table.tasks[task]
    places = table.place(rows)

    def pick() -> tuple[optuna.Trial, int]:
        trial = study.ask()
        # An inactive parameter is NaN.
        distances = np.nansum((places - table.place(suggest(trial, table.space))) ** 2, axis=1)
        distances[picked] = np.inf
        picked.append(int(distances.argmin()))
        return trial, picked[-1]

    if protocol == "objectives":
        losses = rows[["loss", SECOND_OBJECTIVE[table.name].removesuffix(":min")]]
        ranks = (losses.rank(method="min").to_numpy() - 1) / len(rows)
        for _ in range(100):
            trial, row = pick()
            study.tell(trial, list(losses.iloc[row]))
        volumes = [compute_hypervolume(ranks[picked[: n + 1]], np.ones(2)) for n in range(100)]
        return list(100 * (1 - np.array(volumes) / compute_hypervolume(ranks, np.ones(2))))

    low, high, usual = rows.loss.min(), rows.loss.max(), rows.loss.mean()
    if protocol == "trials":
        for _ in range(TRIALS):
            trial, row = pick()
            study.tell(trial, rows.loss[row])
        return list(100 * (rows.loss[picked].cummin() - low) / (high - low))

    unit = table.curves[task].shape[1] if protocol == "steps" else rows.seconds.mean()
    spent, seen = 0.0, []
    while spent < UNITS * unit and len(picked) < min(MOST_TRIALS, len(rows)):
        trial, row = pick()
        if protocol == "seconds":
            spent += rows.seconds[row]
            seen.append((spent, rows.loss[row]))
        for step, loss in enumerate(table.curves[task][row] if protocol == "steps" else [], 1):
            spent += 1
            seen.append((spent, loss))
            trial.report(loss, step)
            if trial.should_prune():
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                break
        else:
            study.tell(trial, rows.loss[row])
    bests = (
        min((loss for when, loss in seen if when <= units * unit), default=usual)
        for units in range(1, UNITS + 1)
    )
    return [100 * (min(best, high) - low) / (high - low) for best in bests]


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    folder, journal, seeds = Path(sys.argv[1]), Path(sys.argv[2]), int([*sys.argv, "3"][3])
    journal.touch()
    done = {tuple(own["run"]): own for own in map(json.loads, journal.read_text().splitlines())}
    for run in ((*run, seed) for seed in range(seeds) for run in RUNS):
        if run not in done:
            protocol, name, setup, seed = run
            history = "random" if "winners" in setup else "none"
            mean = mean_regrets(folder / name, protocol, setup, history, range(seed, seed + 1))
            done[run] = {"run": run, "regret": np.round(mean, 2).tolist()}
            with journal.open("a") as file:
                print(json.dumps(done[run]), file=file)
    by_setup = defaultdict(list)
    for run, record in done.items():
        by_setup[run[:3]].append(record["regret"])
    for names, curves in by_setup.items():
        mean = np.mean(curves, axis=0)
        at_30 = f"at trial 30 {mean[29]:.2f}, " if len(mean) > 30 else ""
        figures = f"area {mean[:30].mean():.2f}, {at_30}at the end {mean[-1]:.2f}"
        print(f"{' '.join(names):38} {len(curves)} seeds: {figures}")


if __name__ == "__main__":
    main()
