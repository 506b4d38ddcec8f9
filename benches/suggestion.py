"""The processor time of one ask and tell with no history, beside Optuna's GP and TPE.

    OMP_NUM_THREADS=1 python benches/suggestion.py

Each figure is the mean over the last fifth of the trials up to that count.
Needs optuna, scipy, torch and greenlet.
"""

import time
import warnings
from statistics import fmean

import hard_problems
import numpy as np
import optuna
from tuners import Scot, sampler, suggest

CASES = [(hard_problems.numbers, 8, (30, 100), "gp"), (hard_problems.mixed, 100, (300,), "tpe")]


def seconds(kind: str, problem: hard_problems.Problem, trials: int) -> list[float]:
    (space, loss), times = problem, []
    study, tuner = optuna.create_study(sampler=sampler(kind, 0)), Scot(space, 0)
    for _ in range(trials):
        began = time.process_time()
        if kind == "scot":
            own, params = tuner.ask()
            tuner.tell(own, loss(params))
        else:
            trial = study.ask()
            study.tell(trial, loss(suggest(trial, space)))
        times.append(time.process_time() - began)
    return times


def main() -> None:
    warnings.simplefilter("ignore")
    optuna.logging.disable_default_handler()
    print("| Parameters | Trial | scot | Optuna |\n|---|---|---|---|")
    for make, width, counts, peer in CASES:
        problem = make(width, np.random.default_rng(0))
        both = [seconds(kind, problem, counts[-1]) for kind in ("scot", peer)]
        for n in counts:
            own, other = (1000 * fmean(times[n - n // 5 : n]) for times in both)
            print(f"| {width} | {n} | {own:.1f} ms | {other:.0f} ms with its {peer.upper()} |")


if __name__ == "__main__":
    main()
