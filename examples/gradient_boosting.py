"""Tunes scikit-learn's gradient boosting on one data set after another, beside Optuna's TPE.

    pip install './python[optuna,sklearn,pandas]'
    python examples/gradient_boosting.py [FOLDER]

FOLDER holds ARFF or CSV files with the class in the last column. Without it, the sets are those
that scikit-learn ships. Both samplers get the same objective, the cross-validated log loss.
"""

import argparse
import random
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import optuna
import pandas as pd
from scipy.io import arff
from sklearn import datasets
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score

from scot_tuner import History
from scot_tuner.optuna import ScotSampler

TRIALS = 30
FOLDS = 3
SHOWN_TRIALS = (1, 3, 5, 10, 20, 30)
#: A name, the features and the classes.
DataSet = tuple[str, Any, Any]


def objective(features: Any, classes: Any) -> Callable[[optuna.Trial], float]:
    def log_loss(trial: optuna.Trial) -> float:
        model = GradientBoostingClassifier(
            n_estimators=25,
            learning_rate=trial.suggest_float("learning_rate", 0.01, 1, log=True),
            max_depth=trial.suggest_int("max_depth", 1, 8),
            min_samples_leaf=trial.suggest_int("min_samples_leaf", 1, 64, log=True),
            subsample=trial.suggest_float("subsample", 0.3, 1),
            max_features=trial.suggest_float("max_features", 0.1, 1),
            random_state=0,
        )
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
        return -float(
            cross_val_score(model, features, classes, cv=folds, scoring="neg_log_loss").mean()
        )

    return log_loss


def shipped_sets() -> Iterator[DataSet]:
    for name in ("iris", "wine", "breast_cancer"):
        shipped = getattr(datasets, f"load_{name}")()
        yield name, shipped.data, shipped.target
    features, progress = datasets.load_diabetes(return_X_y=True)
    yield "diabetes", features, progress > progress.mean()
    pixels, digits = datasets.load_digits(return_X_y=True)
    for one, other in ((0, 6), (1, 8), (2, 7), (3, 9), (4, 5)):
        rows = (digits == one) | (digits == other)
        yield f"digits-{one}-{other}", pixels[rows], digits[rows]


def read_sets(folder: Path) -> Iterator[DataSet]:
    for file in sorted(folder.iterdir()):
        if file.suffix.lower() not in (".arff", ".csv"):
            continue
        try:
            is_csv = file.suffix.lower() == ".csv"
            table = pd.read_csv(file) if is_csv else pd.DataFrame(arff.loadarff(file)[0])
        except (ValueError, OSError, NotImplementedError) as cause:
            raise SystemExit(f"{file}: {cause}") from cause
        classes = table.pop(table.columns[-1]).map(repr)
        # Every fold must see every class.
        rows = classes.map(classes.value_counts()) >= FOLDS
        features = pd.get_dummies(table[rows], dtype=float)
        yield (
            file.stem,
            features.fillna(features.median()).fillna(0).to_numpy(),
            classes[rows].to_numpy(),
        )


def best_so_far(sampler: optuna.samplers.BaseSampler, features: Any, classes: Any) -> list[float]:
    study = optuna.create_study(sampler=sampler)
    study.optimize(objective(features, classes), TRIALS)
    return list(accumulate((trial.values[0] for trial in study.trials), min))


def summarise(curves: list[tuple[list[float], list[float]]]) -> None:
    print(f"\nLog loss above the best that either found, mean of {len(curves)} sets")
    print(f"{'trials':<8}" + "".join(f"{trials:>8}" for trials in SHOWN_TRIALS))
    for side, name in enumerate(("scot", "TPE")):
        gaps = (
            mean(pair[side][trials - 1] - min(pair[0][-1], pair[1][-1]) for pair in curves)
            for trials in SHOWN_TRIALS
        )
        print(f"{name:<8}" + "".join(f"{gap:8.4f}" for gap in gaps))
    differences = [scot[9] - tpe[-1] for scot, tpe in curves]
    error = stdev(differences) / len(curves) ** 0.5
    wins = sum(difference <= 0 for difference in differences)
    print(f"\nscot at 10 less TPE at {TRIALS}: {mean(differences):+.4f} ± {error:.4f}", end="")
    print(f" (standard error); no worse on {wins} of {len(curves)} sets")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--sets", type=int, default=30, help="use this many, in a random order")
    parser.add_argument("--most-classes", type=int, default=3, help="each class costs a tree")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.folder and not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")
    found = read_sets(options.folder) if options.folder else shipped_sets()
    sets = [data for data in found if 2 <= len(set(data[2])) <= options.most_classes]
    random.Random(options.seed).shuffle(sets)
    sets = sets[: options.sets]
    if len(sets) < 3:
        parser.error(f"only {len(sets)} sets are usable, and a comparison needs 3")
    remembered_first = min(10, len(sets) // 2)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    history, curves = History(), []
    print(f"{'data set':<36}{'scot, 10':>10}{'scot, 30':>10}{'TPE, 10':>10}{'TPE, 30':>10}")
    for index, (name, features, classes) in enumerate(sets):
        seed = options.seed + index
        sampler = ScotSampler(history, "boosting-log-loss", name, seed, data=(features, classes))
        scot = best_so_far(sampler, features, classes)
        losses = [scot[9], scot[-1]]
        if index >= remembered_first:
            tpe = best_so_far(optuna.samplers.TPESampler(seed=seed), features, classes)
            curves.append((scot, tpe))
            losses += [tpe[9], tpe[-1]]
        print(f"{name:<36}" + "".join(f"{loss:10.4f}" for loss in losses), flush=True)
    summarise(curves)


if __name__ == "__main__":
    main()
