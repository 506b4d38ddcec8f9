"""The CPU time that scot needs to match 100 trials of TPE with the median pruner, on LightGBM.

    python examples/memories/time_to_match.py DATA

scot has the built-in memory without the set and its twins, `ScotPruner`, and TPE's time as its
budget. Both times include the tuner's own. Finished runs are kept in time_to_match.jsonl.
"""

import argparse
import json
import logging
import statistics
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import datasets
import evaluate
import lightgbm
import objectives
import optuna

from scot_tuner.optuna import ScotPruner, ScotSampler

TPE_TRIALS = 100
#: The trees between two reports.
STRIDE = 10
TIMES = [0.1, 1 / 3]


def tune(
    study: optuna.Study, rows: tuple[datasets.Data, ...], trials: int | None, enough: float = 0
) -> list[tuple[float, float]]:
    """The CPU time and the loss of each new low, and of the end. Every checkpoint counts."""
    train, validation, _ = rows
    began, lows = time.process_time(), [(0.0, float("inf"))]
    task: dict[str, Any] = {"objective": "binary" if train.classes else "regression"}
    if train.classes > 2:
        task = {"objective": "multiclass", "num_class": train.classes}

    def objective(trial: optuna.Trial) -> float:
        setting = objectives.lightgbm(trial)
        trees, lowest = setting.pop("n_estimators"), float("inf")
        data = lightgbm.Dataset(train.features, train.target)
        model = lightgbm.Booster({**setting, **task, "num_threads": 1, "verbose": -1}, data)
        model.add_valid(data.create_valid(validation.features, validation.target), "validation")
        for tree in range(1, trees + 1):
            model.update()
            if tree % STRIDE == 0 or tree == trees:
                loss = model.eval_valid()[0][2]
                lowest = min(lowest, loss)
                if loss < lows[-1][1]:
                    lows.append((time.process_time() - began, loss))
                trial.report(loss, tree)
                if tree < trees and trial.should_prune():
                    raise optuna.TrialPruned
        return lowest

    study.optimize(
        objective, trials, callbacks=[lambda *_: study.stop() if lows[-1][1] <= enough else None]
    )
    lows.append((time.process_time() - began, lows[-1][1]))
    return [(round(when, 2), float(f"{loss:.5g}")) for when, loss in lows[1:]]


def race(name: str, folder: Path) -> dict[str, Any]:
    """Both tuners run back to back, since times from different machines cannot be compared."""
    rows = evaluate.split(folder, name)
    sampler, pruner = optuna.samplers.TPESampler(seed=0), optuna.pruners.MedianPruner()
    tpe = tune(optuna.create_study(sampler=sampler, pruner=pruner), rows, TPE_TRIALS)
    with tempfile.TemporaryDirectory() as scratch:
        ours = ScotSampler(
            memory=evaluate.memory_without("lightgbm", name, scratch),
            data=(rows[0].features, rows[0].target),
            kind=rows[0].kind,
            time_budget=tpe[-1][0],
        )
        study = optuna.create_study(sampler=ours, pruner=ScotPruner(ours))
        scot = tune(study, rows, 10 * TPE_TRIALS, tpe[-1][1])
    return {"data": name, "tpe": tpe, "scot": scot}


def reaches(lows: list[Any], loss: float) -> float:
    return next((float(when) for when, low in lows if low <= loss), float("inf"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with medium/")
    parser.add_argument("--again", action="store_true", help="forget the finished runs")
    parser.add_argument("--results", type=Path, default=evaluate.HERE / "time_to_match.jsonl")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    args.results.touch()
    lines = [] if args.again else args.results.read_text().splitlines()
    done = {own["data"]: own for own in map(json.loads, lines)}
    shares, gaps = [], []
    for name in datasets.medium(args.data).index:
        if name not in done:
            done[name] = race(name, args.data)
            args.results.write_text("".join(json.dumps(own) + "\n" for own in done.values()))
        scot, (seconds, loss) = done[name]["scot"], done[name]["tpe"][-1]
        shares.append(reaches(scot, loss) / seconds)
        by_then = ([low for when, low in scot if when <= share * seconds] for share in TIMES)
        gaps.append([100 * (min(lows, default=float("inf")) / loss - 1) for lows in by_then])
        print(f"{name:28} TPE {seconds:5.1f} s, scot {shares[-1]:.2f} of that", flush=True)
    print(f"The median is {statistics.median(shares):.2f}.")
    for share in [*TIMES, float("inf")]:
        print(f"{sum(own < share for own in shares)} of {len(shares)} are under {share:.2f}.")
    for share, own in zip(TIMES, zip(*gaps, strict=True), strict=True):
        print(
            f"After {share:.2f} of TPE's time, scot's loss is {statistics.median(own):+.1f}% off."
        )


if __name__ == "__main__":
    main()
