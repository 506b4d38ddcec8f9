"""Retrains LightGBM for ten customers over three months, with `ScotSampler` and one history.

    python examples/retraining.py FOLDER [--seeds N] [--results FILE]

FOLDER has a file NAME.csv.gz for each of `CUSTOMERS`, with the label last. A customer's rows grow
by the month. Results are added to FILE as they come, so a run that is stopped goes on from there.
"""

import argparse
import json
import logging
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import optuna
import pandas as pd

from scot_tuner import History
from scot_tuner.optuna import ScotSampler

#: Regression and binary sets, none of which is in the built-in memory.
CUSTOMERS = [
    *("bng_echomonths", "campaign", "chem97", "fried", "insteval"),
    *("mammography", "rwm5yr", "star", "weather", "celeba"),
]
ROWS = [1500, 2000, 2500]
VALIDATION_ROWS, TRIALS = 3000, 10
FIXED = {"n_estimators": 100}

Setting = dict[str, Any]
Row = dict[str, Any]


def setting_of(trial: optuna.trial.BaseTrial) -> Setting:
    return {
        "learning_rate": trial.suggest_float("learning_rate", 0.005, 0.5, log=True),
        "num_leaves": trial.suggest_int("num_leaves", 2, 128, log=True),
        "min_child_samples": trial.suggest_int("min_child_samples", 2, 200, log=True),
        "colsample_bytree": trial.suggest_float("colsample_bytree", 0.3, 1.0),
        "reg_lambda": trial.suggest_float("reg_lambda", 1e-3, 100.0, log=True),
    }


def month_of(table: pd.DataFrame, month: int) -> tuple[Any, Callable[[Setting], float]]:
    """The month's training rows, and the loss of a setting on rows of that month's own."""
    features, labels = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy(float)
    start = ROWS[-1] + month * VALIDATION_ROWS
    train, unseen = slice(ROWS[month]), slice(start, start + VALIDATION_ROWS)
    is_binary = len(set(labels)) == 2

    def loss(setting: Setting) -> float:
        params = {**setting, "objective": "binary" if is_binary else "l2", "verbose": -1}
        rows = lightgbm.Dataset(features[train], labels[train])
        model = lightgbm.train({**params, "n_jobs": 1}, rows, FIXED["n_estimators"])
        guess, truth = np.asarray(model.predict(features[unseen])), labels[unseen]
        if is_binary:
            return float(-np.mean(np.log(np.where(truth == 1, guess, 1 - guess).clip(1e-9))))
        return float(np.sqrt(np.mean((guess - truth) ** 2)))

    return (features[train], labels[train].astype(int if is_binary else float)), loss


def tune(
    history: History, customer: str, data: Any, loss: Callable[[Setting], float], seed: int
) -> optuna.Study:
    sampler = ScotSampler(
        history=history, study="loss", task=customer, model="lightgbm", data=data, fixed=FIXED,
        seed=seed,
    )  # fmt: skip
    study = optuna.create_study(sampler=sampler)
    study.optimize(lambda trial: loss(setting_of(trial)), n_trials=TRIALS)
    return study


def measure(folder: Path, seed: int) -> list[Row]:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        history, last_best = History(Path(scratch, "team.db")), dict[str, Setting]()
        tables = {name: read(folder / f"{name}.csv.gz", seed) for name in CUSTOMERS}
        for month in range(len(ROWS)):
            for customer, table in tables.items():
                data, loss = month_of(table, month)
                study = tune(history, customer, data, loss, seed)
                if month > 0:
                    alone = tune(History(), customer, data, loss, seed)
                    losses = {
                        "history": [trial.value for trial in study.trials],
                        "memory alone": [trial.value for trial in alone.trials],
                        "last best": [loss(last_best[customer])],
                    }
                    rows.append({"seed": seed, "customer": customer, "month": month, **losses})
                best = history.best("loss", customer)
                assert best is not None and best["value"] == study.best_value
                last_best[customer] = dict(best["params"])
        assert len(history.tasks("loss")) == len(CUSTOMERS) * len(ROWS)
    return rows


def read(path: Path, seed: int) -> pd.DataFrame:
    table = pd.read_csv(path)
    table = table[table.iloc[:, -1].notna()].sample(frac=1, random_state=seed)
    for name in table.select_dtypes(exclude="number"):
        table[name] = pd.factorize(table[name], sort=True)[0]
    return table


def summarise(rows: list[Row]) -> None:
    """Each way's best loss so far, in percent above the least that any way found that month."""
    ways = ["history", "memory alone", "last best"]
    least = np.array([min(min(row[way]) for way in ways) for row in rows])
    print(f"| Start | First trial | After {TRIALS} |\n|---|---|---|")
    for way in ways:
        cells = []
        for trials in (1, TRIALS):
            excess = 100 * (np.array([min(row[way][:trials]) for row in rows]) / least - 1)
            error = excess.std(ddof=1) / len(rows) ** 0.5
            cells.append(f"{excess.mean():.2f} ± {error:.2f} |")
        print(f"| {way} |", *cells)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("folder", type=Path)
    flags.add_argument("--seeds", type=int, default=2)
    flags.add_argument("--results", type=Path, default=Path("retraining.jsonl"))
    args = flags.parse_args()
    warnings.simplefilter("error")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    logging.getLogger("scot_tuner").setLevel(logging.WARNING)

    args.results.touch()
    rows = [json.loads(line) for line in args.results.read_text().splitlines()]
    for seed in sorted(set(range(args.seeds)) - {row["seed"] for row in rows}):
        rows += measure(args.folder, seed)
        args.results.write_text("".join(json.dumps(row) + "\n" for row in rows))
    summarise(rows)


if __name__ == "__main__":
    main()
