"""Times the first suggestion from the largest memories on 10,000 × 50, each in a new process.

It includes the profile, reading the memory and fitting it. Needs scot_tuner, Optuna and NumPy:

    python benches/first_suggestion.py
"""

import logging
import subprocess
import sys
import time
from statistics import median

import numpy as np
import optuna

from scot_tuner.optuna import ScotSampler

RUNS = 3
#: A parameter of each model, and its range.
MODELS = {
    "lightgbm": ("learning_rate", 1e-3, 0.3),
    "xgboost": ("learning_rate", 1e-3, 0.3),
    "catboost": ("learning_rate", 1e-3, 0.3),
    "random-forest": ("max_features", 0.1, 1.0),
}


def seconds(model: str, kind: str) -> float:
    logging.disable(logging.WARNING)
    chance = np.random.default_rng(0)
    features = chance.normal(size=(10_000, 50))
    target = features[:, 0] * features[:, 1] + chance.normal(size=len(features))
    data = (features, target > 0 if kind == "classification" else target)
    start = time.perf_counter()
    study = optuna.create_study(sampler=ScotSampler(model=model, data=data))
    study.ask().suggest_float(*MODELS[model], log=True)
    return time.perf_counter() - start


def main() -> None:
    print("| Model | Classification | Regression |\n|---|---|---|")
    for model in MODELS:
        cells = []
        for kind in ("classification", "regression"):
            command = [sys.executable, __file__, model, kind]
            cells.append(median(float(subprocess.check_output(command)) for _ in range(RUNS)))
        print(f"| `{model}` | {cells[0]:.2f} s | {cells[1]:.2f} s |")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(seconds(*sys.argv[1:]))
    else:
        main()
