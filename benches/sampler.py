"""Times a whole Optuna trial through ScotSampler and through Optuna's own samplers.

    pip install './python[optuna]' scipy torch greenlet
    python benches/sampler.py

The space is continuous with 8 dimensions. scot also has 49 past tasks of 50 trials to draw on.
"""

import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import optuna
import torch
from optuna.distributions import BaseDistribution, FloatDistribution
from optuna.samplers import BaseSampler, GPSampler, TPESampler

from scot_tuner import History
from scot_tuner.optuna import ScotSampler

NAMES = [f"x{index}" for index in range(8)]
TIMED_TRIALS = 10


def loss(params: dict[str, float], centre: float = 0.4) -> float:
    return sum((rank + 1) * (params[name] - centre) ** 2 for rank, name in enumerate(NAMES))


def random_results(count: int, seed: int, centre: float) -> list[tuple[dict[str, float], float]]:
    generator = random.Random(seed)
    settings = [{name: generator.random() for name in NAMES} for _ in range(count)]
    return [(params, loss(params, centre)) for params in settings]


def remembering(path: Path | None) -> ScotSampler:
    history = History(path)
    for task in range(49):
        history.add_task(
            "bowl", "minimize", f"old{task}", random_results(50, task, 0.3 + task / 250)
        )
    return ScotSampler(history, "bowl", "new")


def milliseconds_per_trial(sampler: BaseSampler, done: int) -> float:
    def objective(trial: optuna.Trial) -> float:
        return loss({name: trial.suggest_float(name, 0, 1) for name in NAMES})

    study = optuna.create_study(sampler=sampler)
    space: dict[str, BaseDistribution] = dict.fromkeys(NAMES, FloatDistribution(0, 1))
    for params, value in random_results(done - 1, 99, 0.4):
        study.add_trial(optuna.create_trial(params=params, distributions=space, value=value))
    # The first trial pays for imports and first fits, on either side.
    study.optimize(objective, 1)
    start = time.perf_counter()
    study.optimize(objective, TIMED_TRIALS)
    return (time.perf_counter() - start) * 1000 / TIMED_TRIALS


def milliseconds_with_two_objectives(sampler: BaseSampler) -> float:
    def objective(trial: optuna.Trial) -> tuple[float, float]:
        params = {name: trial.suggest_float(name, 0, 1) for name in NAMES}
        return loss(params), loss(params, 0.7)

    study = optuna.create_study(sampler=sampler, directions=["minimize"] * 2)
    study.optimize(objective, 30)
    start = time.perf_counter()
    study.optimize(objective, TIMED_TRIALS)
    return (time.perf_counter() - start) * 1000 / TIMED_TRIALS


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        samplers: dict[str, Callable[[int], BaseSampler]] = {
            "Optuna GP": lambda _: GPSampler(seed=0),
            "Optuna TPE": lambda _: TPESampler(seed=0),
            "scot, in memory": lambda _: remembering(None),
            "scot, in a file": lambda done: remembering(Path(folder, f"{done}.db")),
        }
        for done in (30, 100):
            times = {
                name: milliseconds_per_trial(make(done), done) for name, make in samplers.items()
            }
            print(f"after {done} trials")
            for name, spent in times.items():
                print(
                    f"  {name:<16}{spent:8.1f} ms{times['Optuna GP'] / spent:8.1f} times GP's speed"
                )
    ours, gp = map(milliseconds_with_two_objectives, [ScotSampler(seed=0), GPSampler(seed=0)])
    print(f"two objectives, no history, after 30 trials: scot {ours:.1f} ms, GP {gp:.1f} ms")


if __name__ == "__main__":
    main()
