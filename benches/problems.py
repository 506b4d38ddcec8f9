"""Problems with no history, through Optuna: scot beside Optuna's own samplers.

    python benches/problems.py [--seeds 20] [NAME...]

It prints the median over the seeds of the best value, or of the share of a box that the front
leaves undominated. Lower is better.
"""

import argparse
import math
import random
import statistics
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import optuna
from optuna import Trial, pruners, samplers
from optuna._hypervolume import compute_hypervolume
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from scot_tuner.optuna import ScotSampler

DIGITS, LABELS = load_digits(return_X_y=True)
EPOCHS = 16


@dataclass
class Problem:
    objective: Callable[[Trial, int], Any]
    #: The numbers of trials after which it is scored.
    trials: Sequence[int]
    pruner: Callable[[], pruners.BasePruner] = pruners.NopPruner
    #: For several objectives, the far corner of the box.
    corner: list[float] = field(default_factory=list)


def bowl(trial: Trial, seed: int, dimensions: int) -> float:
    centre = np.random.default_rng(seed).uniform(0.15, 0.85, dimensions)
    return float(sum((trial.suggest_float(f"x{i}", 0, 1) - c) ** 2 for i, c in enumerate(centre)))


def capped(dimensions: int, cap: float, beyond: float, trial: Trial, seed: int) -> float:
    share = bowl(trial, seed, dimensions) / cap
    return share if share < 1 else beyond


def flaky(dimensions: int, trial: Trial, seed: int) -> float:
    value = bowl(trial, seed, dimensions)
    return math.nan if random.Random(1000 * seed + trial.number).random() < 0.3 else value


def stepwise(dimensions: int, trial: Trial, seed: int) -> float:
    value = bowl(trial, seed, dimensions)
    for step in range(1, 6):
        trial.report(value + 1 / step - 0.2, step)
        if trial.should_prune():
            raise optuna.TrialPruned
    return value


def perceptron(trial: Trial, seed: int) -> float:
    model = MLPClassifier(
        (trial.suggest_int("units", 4, 128, log=True),) * trial.suggest_int("layers", 1, 2),
        alpha=trial.suggest_float("alpha", 1e-6, 10, log=True),
        learning_rate_init=trial.suggest_float("rate", 1e-4, 0.3, log=True),
        batch_size=trial.suggest_int("batch", 64, 512, log=True),
        random_state=seed,
    )
    for epoch in range(1, EPOCHS + 1):
        model.partial_fit(DIGITS[::2] / 16, LABELS[::2], classes=range(10))
        loss = float(log_loss(LABELS[1::2], model.predict_proba(DIGITS[1::2] / 16)))
        trial.report(loss, epoch)
        if trial.should_prune():
            raise optuna.TrialPruned
    return loss


def bounded(trial: Trial, seed: int) -> float:
    """The free optimum has a sum of 2.8. The best with a sum of at most 1 scores 0."""
    x = [trial.suggest_float(f"x{i}", 0, 1) for i in range(4)]
    trial.set_constraint("sum", sum(x) - 1)
    return sum((own - 0.7) ** 2 for own in x) - 0.81


def zdt1(trial: Trial, seed: int) -> tuple[float, float]:
    first, *rest = (trial.suggest_float(f"x{i}", 0, 1) for i in range(4))
    height = 1 + 3 * sum(rest)
    return first, height * (1 - math.sqrt(first / height))


def dtlz2(objectives: int, trial: Trial, seed: int) -> list[float]:
    radius, values = 1 + bowl(trial, seed, 3), []
    for index in range(objectives - 1):
        angle = trial.suggest_float(f"angle{index}", 0, math.pi / 2)
        values.append(radius * math.sin(angle))
        radius *= math.cos(angle)
    return [*values, radius]


PRUNERS: dict[str, Callable[[], pruners.BasePruner]] = {
    "median": pruners.MedianPruner,
    "halving": partial(pruners.SuccessiveHalvingPruner, min_resource=1),
    "hyperband": pruners.HyperbandPruner,
}
PROBLEMS = {
    "capped-3d": Problem(partial(capped, 3, 0.03, 1), [100]),
    "capped-4d": Problem(partial(capped, 4, 0.08, 1), [100]),
    "capped-6d": Problem(partial(capped, 6, 0.2, 1), [100]),
    "crashing-4d": Problem(partial(capped, 4, 0.08, math.nan), [100]),
    "flaky-5d": Problem(partial(flaky, 5), [60]),
    "flaky-8d": Problem(partial(flaky, 8), [60]),
    **{f"{name}-5d": Problem(partial(stepwise, 5), [60], it) for name, it in PRUNERS.items()},
    "halving-8d": Problem(partial(stepwise, 8), [60], PRUNERS["halving"]),
    **{f"{name}-mlp": Problem(perceptron, [40], it) for name, it in PRUNERS.items()},
    "bounded": Problem(bounded, [40]),
    "zdt1": Problem(zdt1, [30, 100], corner=[1.1, 2]),
    "dtlz2-2": Problem(partial(dtlz2, 2), [30, 100], corner=[1.2] * 2),
    "dtlz2-3": Problem(partial(dtlz2, 3), [30, 100], corner=[1.2] * 3),
}


def scores(problem: Problem, sampler: samplers.BaseSampler, seed: int) -> list[float]:
    directions = [optuna.study.StudyDirection.MINIMIZE] * max(1, len(problem.corner))
    study = optuna.create_study(
        study_name=str(seed), directions=directions, sampler=sampler, pruner=problem.pruner()
    )
    study.optimize(lambda trial: problem.objective(trial, seed), max(problem.trials))

    def score(count: int) -> float:
        values = [
            trial.values
            for trial in study.trials[:count]
            if trial.state.name == "COMPLETE" and max(trial.constraints.values(), default=0) <= 0
        ]
        if not problem.corner:
            return float(min(values, default=[math.inf])[0])
        points = np.minimum(np.array(values) / problem.corner, 1)
        return 1 - compute_hypervolume(points, np.ones(len(problem.corner)))

    return list(map(score, problem.trials))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(PROBLEMS))
    parser.add_argument("--seeds", type=int, default=20)
    args = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    for name in args.names:
        problem, cells = PROBLEMS[name], []
        rivals = [samplers.TPESampler, *([samplers.NSGAIISampler] if problem.corner else [])]
        for sampler in [ScotSampler, *rivals]:
            runs = [scores(problem, sampler(seed=seed), seed) for seed in range(args.seeds)]
            medians = (f"{statistics.median(at):.3g}" for at in zip(*runs, strict=True))
            cells.append(f"{sampler.__name__.removesuffix('Sampler')} {' / '.join(medians):16}")
        print(f"{name:14}", *cells, flush=True)


if __name__ == "__main__":
    main()
