"""Regret after 50 trials on Branin and Hartmann-6 with no history: scot, Optuna's GP and TPE.

Needs optuna, scipy and torch. Usage: python benches/functions.py [SEEDS]
"""

import math
import statistics
import sys
from collections.abc import Callable

import cargo_bench
import optuna
import torch

TRIALS = 50
WELLS = [
    (1.0, [10, 3, 17, 3.5, 1.7, 8], [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886]),
    (1.2, [0.05, 10, 17, 0.1, 8, 14], [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991]),
    (3.0, [3, 3.5, 1.7, 10, 17, 8], [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650]),
    (3.2, [17, 8, 0.05, 10, 0.1, 14], [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381]),
]


def branin(trial: optuna.Trial) -> float:
    x, y = trial.suggest_float("x", -5, 10), trial.suggest_float("y", 0, 15)
    valley = y - 5.1 / (4 * math.pi**2) * x * x + 5 / math.pi * x - 6
    return valley**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x) + 10 - 5 / (4 * math.pi)


def hartmann(trial: optuna.Trial) -> float:
    x = [trial.suggest_float(f"x{axis}", 0, 1) for axis in range(6)]
    return 3.322368011415515 - sum(
        depth * math.exp(-sum(rates[i] * (x[i] - centre[i]) ** 2 for i in range(6)))
        for depth, rates, centre in WELLS
    )


def optuna_regrets(
    objective: Callable[[optuna.Trial], float], sampler: optuna.samplers.BaseSampler
) -> list[float]:
    study = optuna.create_study(sampler=sampler)
    study.optimize(objective, n_trials=TRIALS)
    return [trial.value for trial in study.trials if trial.value is not None]


def show(function: str, tuner: str, runs: list[list[float]]) -> None:
    best = [min(run) for run in runs]
    error = statistics.stdev(best) / math.sqrt(len(best))
    halfway = statistics.median(min(run[: TRIALS // 2]) for run in runs)
    print(
        f"{function:9}{tuner:11} median {statistics.median(best):<9.2g}"
        f" mean {statistics.mean(best):.2g} ± {error:<9.1g} median halfway {halfway:.2g}",
        flush=True,
    )


def main() -> None:
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    torch.set_num_threads(1)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    ours = cargo_bench.run("functions", seeds)
    peers = {"Optuna GP": optuna.samplers.GPSampler, "Optuna TPE": optuna.samplers.TPESampler}
    for objective in (branin, hartmann):
        name = objective.__name__
        show(name, "scot", ours[name])
        for peer, sampler in peers.items():
            show(name, peer, [optuna_regrets(objective, sampler(seed=s)) for s in range(seeds)])


if __name__ == "__main__":
    main()
