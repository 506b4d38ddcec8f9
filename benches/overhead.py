"""The cost of one ask and tell in a continuous 8-D space: scot beside Optuna, on one thread.

Needs optuna, scipy, torch and greenlet, without which Optuna's GP is slower.
Usage: OMP_NUM_THREADS=1 python benches/overhead.py
"""

import math
import random
import time
from statistics import mean, median

import cargo_bench
import optuna
import torch

NAMES = [f"x{axis}" for axis in range(8)]
SPACE: dict[str, optuna.distributions.BaseDistribution] = {
    name: optuna.distributions.FloatDistribution(0, 1) for name in NAMES
}


def loss(params: dict[str, float]) -> float:
    """The target of overhead.rs."""
    gaps = [params[name] - 0.4 - 0.15 * math.sin(axis) for axis, name in enumerate(NAMES)]
    return sum((gap**2 - 0.02 * math.cos(12 * gap)) / (1 + axis) for axis, gap in enumerate(gaps))


def time_optuna(sampler: optuna.samplers.BaseSampler, earlier: int, timed: int) -> list[float]:
    study = optuna.create_study(sampler=sampler)
    draw = random.Random(0)
    for _ in range(earlier):
        params = {name: draw.random() for name in NAMES}
        study.add_trial(optuna.create_trial(params=params, distributions=SPACE, value=loss(params)))
    milliseconds = []
    for _ in range(timed):
        start = time.perf_counter()
        trial = study.ask(SPACE)
        study.tell(trial, loss(trial.params))
        milliseconds.append(1e3 * (time.perf_counter() - start))
    return milliseconds


def time_scot(tasks: int, earlier: int, timed: int) -> list[float]:
    """Each trial's median over five new processes."""
    runs = [cargo_bench.run("overhead", tasks, 50, earlier, timed) for _ in range(5)]
    return [median(times) for times in zip(*(run["milliseconds"] for run in runs), strict=True)]


def compare(what: str, ours: float, theirs: float, peer: str = "Optuna GP") -> None:
    print(f"{what:34} scot {ours:7.2f} ms   {peer} {theirs:8.2f} ms   {theirs / ours:6.2f}x")


def main() -> None:
    torch.set_num_threads(1)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    ours, many = time_scot(49, 0, 105), time_scot(490, 0, 105)
    gp = time_optuna(optuna.samplers.GPSampler(seed=0), 0, 105)
    tpe = time_optuna(optuna.samplers.TPESampler(seed=0), 0, 105)
    for trial in (30, 100):
        # The mean for scot, whose cost varies with its turns and refits; the median for Optuna.
        near = slice(trial - 5, trial + 5)
        compare(f"at trial {trial}", mean(ours[near]), median(gp[near]))
        compare(f"at trial {trial}", mean(ours[near]), median(tpe[near]), "Optuna TPE")
        compare(f"490 tasks, at trial {trial}", mean(many[near]), mean(ours[near]), "49 tasks")
    compare("first ask, all fitting included", ours[0], median(gp[26:35]))
    compare("490 tasks, first ask", many[0], ours[0], "49 tasks")
    compare("490 tasks, mean of 105 trials", mean(many), mean(ours), "49 tasks")
    long_gp = time_optuna(optuna.samplers.GPSampler(seed=0), 1000, 4)
    compare("at trial 1,000", mean(time_scot(49, 1000, 5)[1:]), median(long_gp[1:]))
    largest = cargo_bench.run("overhead", 1000, 100, 0, 30)
    print(f"1,000 tasks of 100 trials: {largest['megabytes']:.0f} MB at the peak")


if __name__ == "__main__":
    main()
