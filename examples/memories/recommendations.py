"""Trains with `recommend`'s arguments and with the library's defaults, on sets that are left out.

    python examples/memories/recommendations.py DATA [MODEL ...]

It prints the loss on a fifth of each set, over that of the defaults: log loss, or RMSE.
"""

import argparse
import dataclasses
import importlib
import tempfile
import warnings
from pathlib import Path
from statistics import median

import datasets
from evaluate import memory_without, sets_of
from objectives import OBJECTIVES

from scot_tuner import recommend

#: One training is cheap, so this has more large sets than `evaluate.py`.
MORE = ["aloi", "celeba", "chem97", "insteval"]


def ratio(model: str, folder: Path, name: str) -> float:
    objective = dataclasses.replace(OBJECTIVES[model], metrics=("log_loss", "rmse"), fixed={})
    data = datasets.load(folder, name, 10, 60)
    rows = len(data.target) if objective.is_large else min(len(data.target), 5_000)
    train, test = data.rows(slice(rows * 4 // 5)), data.rows(slice(rows * 4 // 5, rows))
    with tempfile.TemporaryDirectory() as scratch:
        memory = memory_without(model, name, scratch)
        setting = recommend(None, train.features, train.target, kind=train.kind, memory=memory)
    library = importlib.import_module(objective.module)
    own, usual = (objective.values(library, given, train, test)[0] for given in (setting, {}))
    return own / usual


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with large/ and medium/")
    parser.add_argument("models", nargs="*", default=["lightgbm", "xgboost", "catboost"])
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Model | Median | Worst | Each set |\n|---|---|---|---|")
    for model in args.models:
        names = sets_of(model, args.data) + (MORE if OBJECTIVES[model].is_large else [])
        ratios = {name: ratio(model, args.data, name) for name in names}
        each = ", ".join(f"{name} {own:.2f}" for name, own in ratios.items())
        print(f"| {model} | {median(ratios.values()):.2f} | {max(ratios.values()):.2f} | {each} |")


if __name__ == "__main__":
    main()
